"""Resources that came together, and what is known to be missing from them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from ..._support import keys
from ..._support.errors import InputError
from .element import Element

MAX_NESTING = 5


@dataclass
class Bundle:
    """The content of a file, or of a search's pages. Each resource is in it once."""

    resources: list[Element] = field(default_factory=list)
    included: set[Element] = field(default_factory=set)
    """Those that a search added to its matches."""
    gaps: list[str] = field(default_factory=list)
    """Why there may be more than this, as sentences."""
    warnings: list[str] = field(default_factory=list)
    unread: set[str] = field(default_factory=set)
    """The types of resource that the server would not give in full."""
    _by_reference: dict[str, Element] = field(default_factory=dict)
    _full_urls: dict[Element, str] = field(default_factory=dict)

    @property
    def matches(self) -> list[Element]:
        return [resource for resource in self.resources if resource not in self.included]

    def add(self, content: Element, depth: int = 0) -> None:
        """Take in a resource, or each entry of a bundle."""
        if depth > MAX_NESTING:
            raise InputError(f"The FHIR bundles are nested more than {MAX_NESTING} deep.")
        is_history = str(content["type"]) == "history"
        deleted = set()
        alone = Element({"resource": content.value})
        for entry in content["entry"] if content.kind == "Bundle" else alone:
            resource = entry["resource"]
            if str(entry["request"]["method"]) == "DELETE":
                deleted.add(_tail(str(entry["request"]["url"])))
            elif resource.kind == "Bundle":
                self.add(resource, depth + 1)
            elif resource.kind == "OperationOutcome":
                for said in complaints(resource, "fatal", "error"):
                    self.gaps.append(f"The server reported an error: {said}.")
                for said in complaints(resource, "warning"):
                    self.warnings.append(f"The server warned: {said}.")
            elif resource.kind and not (is_history and resource.key in deleted):
                self._keep(resource, entry)

    def _keep(self, resource: Element, entry: Element) -> None:
        names = [resource.key] if resource["id"] else []
        names += [str(entry["fullUrl"])] if entry["fullUrl"] else []
        is_included = str(entry["search"]["mode"]) == "include"
        kept = self._by_reference.get(names[0]) if names else None
        if kept is None:
            kept = resource
            self.resources.append(kept)
            self._full_urls[kept] = str(entry["fullUrl"])
            if is_included:
                self.included.add(kept)
        elif not is_included:
            self.included.discard(kept)
        self._by_reference.update(dict.fromkeys(names, kept))

    def resolve(self, reference: Element, within: Element) -> Element:
        """What a Reference in the resource `within` points to. Empty if that is not here."""
        target = str(reference["reference"])
        if target.startswith("#"):
            inner = (each for each in within["contained"] if f"#{each['id']}" == target)
            return next(inner, Element())
        return self._by_reference.get(target) or self._by_reference.get(_tail(target), Element())

    def subject(self, resource: Element) -> str:
        """Whom it is about, spelt one way however it refers to them. Empty if it does not say."""
        if resource.kind == "Patient":
            return f"Patient/{self.identity(resource)}"
        reference = resource["subject"] or resource["patient"] or resource["beneficiary"]
        if (patient := self.resolve(reference, Element())).kind == "Patient":
            return self.subject(patient)
        other = reference["identifier"]["value"] or reference["display"]
        return _tail(str(reference["reference"])) or str(other)

    def identity(self, resource: Element) -> str:
        """Its id or, in a transaction that has none yet, the end of its `fullUrl`."""
        if resource["id"]:
            return str(resource["id"])
        return re.split("[:/]", self._full_urls.get(resource, ""))[-1]


def _tail(reference: str) -> str:
    """Patient/12, from https://example.org/fhir/Patient/12/_history/3."""
    return "/".join(reference.partition("/_history/")[0].split("/")[-2:])


def next_link(bundle: Element) -> str:
    links = (str(link["url"]) for link in bundle["link"] if str(link["relation"]) == "next")
    return next(links, "")


def shortfall(*pages: Element) -> list[str]:
    """A server may count more matches than it gives, and link to no further page."""
    modes = [str(entry["search"]["mode"]) for page in pages for entry in page["entry"]]
    given = len(modes) - modes.count("include") - modes.count("outcome")
    total = pages[0]["total"].value
    if isinstance(total, int) and total > given:
        return [f"The server counts {total} matches, and gave {given}."]
    return []


def complaints(outcome: Element, *severities: str) -> Iterator[str]:
    """What an OperationOutcome says."""
    for issue in outcome["issue"]:
        if str(issue["severity"]) in severities:
            said = issue["details"]["text"] or issue["diagnostics"] or issue["code"]
            yield keys.redact_message(str(said))[:300].rstrip(".")
