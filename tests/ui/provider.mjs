// An OpenID Connect provider on loopback. It prints its address, reads its one client and its
// accounts as a line of JSON, and serves until its input is closed. Any password is right.
import { once } from "node:events";
import { createServer } from "node:http";
import { createInterface } from "node:readline";
import Provider from "oidc-provider";

const server = createServer().listen(0, "127.0.0.1");
await once(server, "listening");
const issuer = `http://localhost:${server.address().port}`;
console.log(issuer);

const input = createInterface(process.stdin).on("close", () => process.exit());
const { client, accounts } = JSON.parse((await once(input, "line"))[0]);
const provider = new Provider(issuer, {
  clients: [client],
  claims: { email: ["email", "email_verified"], profile: ["groups"] },
  pkce: { required: () => true },
  findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...accounts[sub] }) }),
});
server.on("request", provider.callback());
console.log("ready");
