"""Reading from a FHIR server. Nothing here writes, and no request leaves the server's origin."""

import os
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from urllib.parse import quote

import anyio
import httpx2

from ..._support import keys
from ..._support.arguments import checks_arguments
from ..._support.errors import ConnectionFault, InputError
from ...files.documents import Malformed
from .. import web
from .bundle import Bundle, complaints, next_link, shortfall
from .element import Element, Resource, parse

URL_VARIABLE = "CONTEXT_AGENT_FHIR_URL"
TOKEN_VARIABLE = "CONTEXT_AGENT_FHIR_TOKEN"
MAX_PAGES = 200
MAX_RESOURCES = 10_000
MAX_BYTES = 50_000_000
MAX_SECONDS = 120.0
MAX_MEDICINES = 100
MAX_QUERY = 4000
CHART = (
    "AllergyIntolerance",
    "Condition",
    "MedicationRequest",
    "MedicationStatement",
    "Observation",
    "DiagnosticReport",
    "Immunization",
    "Procedure",
    "Encounter",
    "CarePlan",
    "Goal",
    "ServiceRequest",
    "Flag",
)
ID = r"(?!\.+(?:[/?]|\Z))[A-Za-z0-9._-]{1,128}"
_QUERY = re.compile(rf"[A-Z][A-Za-z]+(/{ID})?(\?[^\x00-\x1f\x7f]*)?")


class FhirRequestRefused(ConnectionFault):
    """The server is there, and will not or cannot answer this request."""


@checks_arguments
class FhirClient:
    """Raises `InputError` for a bad request, and `ConnectionFault` when the server is at fault."""

    def __init__(self, url: str, token: str = "") -> None:
        token = token.strip().removeprefix("Bearer ")
        keys.remember(token, *keys.in_url(url))
        if not re.fullmatch(r"[ -~]*", token):
            raise InputError(f"{TOKEN_VARIABLE} must be one line of ASCII. Copy the token again.")
        base = web.address(url, URL_VARIABLE)
        if base.query:
            raise InputError(f"{URL_VARIABLE} must be the server's base address, with no `?`.")
        self.base = httpx2.URL(str(base.copy_with(query=None, fragment=None)).rstrip("/") + "/")
        self._headers = {"Accept": "application/fhir+json", "Prefer": "handling=strict"}
        if token:
            self._headers["Authorization"] = f"Bearer {token}"

    @classmethod
    def from_environment(cls) -> "FhirClient":
        if not (url := os.environ.get("CONTEXT_AGENT_FHIR_URL", "").strip()):
            raise InputError(f"No FHIR server is named. Set {URL_VARIABLE} to its base address.")
        return cls(url, os.environ.get("CONTEXT_AGENT_FHIR_TOKEN", ""))

    async def search(self, query: str) -> list[Resource]:
        """Every match of a query like `Observation?patient=Patient/12`, in the server's order.

        It raises rather than return a part, so that a caller who polls never skips a resource.
        """
        found = await self.find(query)
        if found.gaps:
            raise ConnectionFault(f"The FHIR search is incomplete. {found.gaps[0]}")
        return [match.value for match in found.matches if isinstance(match.value, dict)]

    async def find(self, query: str, most: int = MAX_RESOURCES) -> Bundle:
        """One resource such as `Observation/7`, or a search's pages until they hold `most`."""
        if len(query) > MAX_QUERY or not _QUERY.fullmatch(query):
            raise InputError(
                f"{query[:80]!r} is not a FHIR query. "
                "Give TYPE/ID or TYPE?NAME=VALUE, such as Observation?patient=Patient/12."
            )
        found = Bundle()
        async with self._visit() as visit:
            await visit.pages(query, found, most)
            await visit.add_medicines(found)
        return found

    async def record(self, patient_id: str) -> Bundle:
        """One patient's record, by `$everything` or else by a search for each type."""
        if not re.fullmatch(ID, patient_id):
            raise InputError(f"{patient_id[:80]!r} is not a FHIR id, such as 12 or a-3f.")
        async with self._visit() as visit:
            _, patient = await visit.get(visit.url(f"Patient/{patient_id}"))
            if patient.kind != "Patient":
                raise InputError(f"The FHIR server has no Patient/{patient_id}. Check the id.")
            record = await visit.everything(patient) or await visit.type_by_type(patient)
            await visit.add_medicines(record)
        return record

    @asynccontextmanager
    async def _visit(self) -> AsyncIterator["_Visit"]:
        try:
            with anyio.fail_after(MAX_SECONDS):
                async with web.client_for(self.base, self._headers) as http:
                    yield _Visit(http, self.base)
        except TimeoutError:
            raise ConnectionFault(
                f"{web.shown(self.base)} did not finish within {MAX_SECONDS:g} s. "
                "Narrow the search, or try again later."
            ) from None


@dataclass
class _Visit:
    """The requests that answer one question, on one HTTP connection."""

    http: httpx2.AsyncClient
    base: httpx2.URL
    received: int = 0

    def url(self, query: str) -> httpx2.URL:
        # A bare plus would arrive as a space, and break the offset of a time.
        query = re.sub(r"(T\d\d:\d\d(?::[\d.]+)?)\+", r"\1%2B", query)
        return httpx2.URL(f"{self.base}{quote(query, safe='/?&=%$:,+', errors='replace')}")

    async def get(self, url: httpx2.URL) -> tuple[httpx2.URL, Element]:
        answer = await web.get(self.http, url, stay=True)
        self.received += len(answer.body)
        content = Element()
        with suppress(Malformed):
            text = answer.body.decode("utf-8-sig", "replace")
            content = parse(text)
        if answer.status < 300 and content.kind not in ("", "OperationOutcome"):
            return answer.url, content
        said = next(complaints(content, "fatal", "error"), "")
        answered = f"{web.shown(url)} answered {answer.status}" + (said and f" ({said})")
        if answer.status == 401:
            raise ConnectionFault(f"{answered}. Set {TOKEN_VARIABLE} to a valid token.")
        if answer.status == 403:
            raise FhirRequestRefused(f"{answered}. Check what {TOKEN_VARIABLE} may read.")
        if answer.status >= 500 or answer.status in (408, 429):
            raise FhirRequestRefused(f"{answered}. Try again later.")
        if answer.status >= 400 or content.kind:
            raise InputError(f"{answered}. Check the type, the id and the parameters.")
        raise FhirRequestRefused(f"{answered}, but not in FHIR's JSON. Check {URL_VARIABLE}.")

    async def pages(self, query: str, into: Bundle, most: int = MAX_RESOURCES) -> None:
        url = self.url(query)
        pages: dict[httpx2.URL, Element] = {}
        resources_before, bytes_before = len(into.resources), self.received
        while True:
            at, pages[url] = await self.get(url)
            into.add(pages[url])
            if not (link := next_link(pages[url])):
                into.gaps += shortfall(*pages.values())
                return
            try:
                # A link with no user name must not lose the one in the base address.
                url = at.join(link).copy_with(userinfo=self.base.userinfo)
            except (httpx2.InvalidURL, ValueError):
                into.gaps.append("The link to the next page is not an address.")
                return
            stops = {
                "The next page is on another server": not web.same_origin(url, self.base),
                "The server's pages go round in a loop": url in pages,
                f"The limit is {most:,} resources": len(into.resources) - resources_before >= most,
                f"The limit is {MAX_PAGES} pages": len(pages) >= MAX_PAGES,
                f"The limit is {MAX_BYTES / 1e6:g} MB": self.received - bytes_before >= MAX_BYTES,
            }
            if reason := next((reason for reason, holds in stops.items() if holds), ""):
                into.gaps.append(f"{reason}, so reading stopped before the end.")
                return

    async def everything(self, patient: Element) -> Bundle | None:
        """`None` unless it is whole: the part that is missing could hold an allergy."""
        record = Bundle()
        record.add(patient)
        try:
            await self.pages(f"{patient.key}/$everything?_count=200", record)
        except (InputError, FhirRequestRefused):
            return None
        return record if record.resources[1:] and not record.gaps else None

    async def type_by_type(self, patient: Element) -> Bundle:
        record = Bundle(warnings=[f"Only these types were searched: {', '.join(CHART)}."])
        record.add(patient)
        for kind in CHART:
            known_gaps = len(record.gaps)
            try:
                # For a bare id, some servers find nothing and report no error.
                await self.pages(f"{kind}?patient={patient.key}&_count=200", record)
            except (InputError, FhirRequestRefused) as error:
                reason = re.search(r"answered \d+", str(error))
                record.gaps.append(f"The {kind} search {reason[0] if reason else 'failed'}.")
            if record.gaps[known_gaps:]:
                record.unread.add(kind)
        return record

    async def add_medicines(self, bundle: Bundle) -> None:
        """Fetch the Medication resources without which a prescription has no name."""
        wanted = {
            str(reference["reference"]).removeprefix(str(self.base)).partition("/_history/")[0]: 0
            for resource in bundle.resources
            if (reference := resource["medicationReference"])
            and not bundle.resolve(reference, resource)
        }
        for target in list(wanted)[:MAX_MEDICINES]:
            if re.fullmatch(f"Medication/{ID}", target):
                # If it cannot be read, the summary says that the medicine has no name.
                with suppress(InputError, FhirRequestRefused):
                    _, medicine = await self.get(self.url(target))
                    entry: Resource = {"resource": medicine.value, "search": {"mode": "include"}}
                    bundle.add(Element({"resourceType": "Bundle", "entry": [entry]}))
