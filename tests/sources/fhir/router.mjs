// Medplum's FHIR router on loopback. Prints its base address, and stops when standard input closes.
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import * as core from "@medplum/core";
import { readJson } from "@medplum/definitions";
import { FhirRouter, MemoryRepository } from "@medplum/fhir-router";

core.indexStructureDefinitionBundle(readJson("fhir/r4/profiles-types.json"));
core.indexStructureDefinitionBundle(readJson("fhir/r4/profiles-resources.json"));
core.indexSearchParameterBundle(readJson("fhir/r4/search-parameters.json"));
const router = new FhirRouter();
const repository = new MemoryRepository();
const PAGE = 25;

async function answer(request) {
  if (request.headers.authorization !== `Bearer ${process.argv[2]}`) return [core.unauthorized];
  const url = new URL(request.url, `http://${request.headers.host}`);
  const query = url.searchParams;
  const isSearch = request.method === "GET" && /^\/\w+$/.test(url.pathname);
  if (isSearch) query.set("_count", Math.min(PAGE, query.get("_count") ?? PAGE));
  const [outcome, found] = await router.handleRequest(
    {
      method: request.method,
      url: url.pathname + url.search,
      pathname: "",
      params: {},
      query: {},
      body: request.method === "GET" ? undefined : await json(request),
    },
    repository,
  );
  // The router counts and skips, and leaves the links to the server around it.
  const next = Number(query.get("_offset")) + Number(query.get("_count"));
  if (isSearch && found?.total > next) {
    query.set("_offset", next);
    found.link = [{ relation: "next", url: url.href }];
  }
  return [outcome, found];
}

const server = createServer(async (request, response) => {
  const [outcome, found] = await answer(request);
  response.writeHead(core.getStatus(outcome), { "Content-Type": "application/fhir+json" });
  response.end(JSON.stringify(found ?? outcome));
});
server.listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}`));
process.stdin.on("end", () => process.exit()).resume();
