"""One patient's record, the most important first. Only history is ever cut short."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from . import wording
from .bundle import Bundle
from .element import Element

MAX_TESTS = 60
EARLIER_RESULTS = 3
_MEDICINES = (
    "MedicationRequest",
    "MedicationStatement",
    "MedicationDispense",
    "MedicationAdministration",
)
_BILLING = ("Claim", "ClaimResponse", "ExplanationOfBenefit", "Coverage", "Account", "Invoice")
_OVER = {
    *("inactive", "resolved", "remission", "refuted", "stopped", "completed", "cancelled"),
    *("not-taken", "not-done", "declined", "revoked", "rejected"),
}


def _is_current(resource: Element) -> bool:
    """In doubt it is, so that it is shown in full."""
    statuses = wording.statuses(resource)
    has_ended = resource.either("abatement") and not resource["clinicalStatus"]
    return not (_OVER.intersection(statuses) or has_ended)


@dataclass
class Chart:
    """Each section takes its resources from `rest`, and what stays there is left out."""

    bundle: Bundle
    rest: list[Element]
    nothing: str
    """What to say of an empty section that was read in full."""
    ids: dict[Element, str]
    left_out: Counter[str] = field(default_factory=Counter)

    def lines(self) -> Iterator[str]:
        self.rest = sorted(self.rest, key=wording.moment, reverse=True)
        yield from self._in_full("Allergies", ("AllergyIntolerance",), lambda _: True)
        if any(resource.kind == "Flag" and _is_current(resource) for resource in self.rest):
            yield from self._in_full("Alerts", ("Flag",), _is_current)
        yield from self._in_full("Current conditions", ("Condition",), _is_current)
        yield from self._in_full("Current medicines", _MEDICINES, _is_current)
        yield from self._results()
        reports = self._take(("DiagnosticReport",), self._says_more_than_its_results)
        self.left_out["reports that only group results"] += len(self._take(("DiagnosticReport",)))
        yield from self._latest("Reports", reports, 10)
        plans = self._take(("CarePlan", "Goal", "ServiceRequest"), _is_current)
        yield from self._latest("Open plans, goals and orders", plans, 15)
        yield from self._latest("Past or refuted conditions", self._take(("Condition",)), 15)
        yield from self._latest("Medicines stopped, finished or given", self._take(_MEDICINES), 10)
        yield from self._latest("Immunizations", self._take(("Immunization",)), 20)
        yield from self._latest("Procedures", self._take(("Procedure",)), 15)
        stays = self._take(("Encounter",), lambda each: bool(wording.hospital_care(each)))
        yield from self._latest("Admissions and emergencies", stays, 10)
        yield from self._latest("Encounters", self._take(("Encounter",)), 3)
        others = {resource.kind for resource in self.rest} - {*_BILLING}
        yield from self._latest("Other entries", self._take(tuple(others)), 10, typed=True)
        self.left_out.update(resource.kind for resource in self.rest)

    def _says_more_than_its_results(self, report: Element) -> bool:
        results = [self.bundle.resolve(each, Element()) for each in report["result"]]
        has_own = any(report[field] for field in ("conclusion", "conclusionCode", "presentedForm"))
        return has_own or not results or not all(results)

    def _take(
        self, kinds: tuple[str, ...], wanted: Callable[[Element], bool] = lambda _: True
    ) -> list[Element]:
        taken = [resource for resource in self.rest if resource.kind in kinds and wanted(resource)]
        gone = set(taken)
        self.rest = [resource for resource in self.rest if resource not in gone]
        return taken

    def _heading(self, title: str, kinds: tuple[str, ...], *, empty: bool) -> str:
        if self.bundle.unread.intersection(kinds) or (self.bundle.gaps and not self.bundle.unread):
            return f"\n{title}: {'NOT READ, so unknown' if empty else 'NOT READ IN FULL'}"
        if not empty:
            return f"\n{title}:"
        # "No known allergy" is an entry of its own, so an empty list means that nobody said.
        doubt = ", which does not rule one out" if "AllergyIntolerance" in kinds else ""
        return f"\n{title}: {self.nothing}{doubt}"

    def _in_full(
        self, title: str, kinds: tuple[str, ...], wanted: Callable[[Element], bool]
    ) -> Iterator[str]:
        taken = self._take(kinds, wanted)
        yield self._heading(title, kinds, empty=not taken)
        yield from map(self._line, taken)

    def _latest(
        self, title: str, resources: list[Element], limit: int, *, typed: bool = False
    ) -> Iterator[str]:
        """The latest of each thing, with how often it is recorded."""
        alike = defaultdict(list)
        for resource in resources:
            alike[resource.kind, wording.described(resource, self.bundle)].append(resource)
        if alike:
            cut = f" (only the {limit} most recent of {len(alike)} kinds)"
            yield f"\n{title}{cut if len(alike) > limit else ''}:"
        for rank, (latest, *earlier) in enumerate(alike.values()):
            if rank < limit:
                count = f" (and {len(earlier)} earlier)" if earlier else ""
                yield self._line(latest, f"{latest.kind} " if typed else "", count)
            else:
                self.left_out[latest.kind] += 1 + len(earlier)

    def _line(self, resource: Element, before: str = "", after: str = "") -> str:
        what = wording.described(resource, self.bundle)
        return f"- {before}{what}; {wording.dated(resource)}{after}{self.ids[resource]}"

    def _results(self) -> Iterator[str]:
        """Tests that were done on the same days share a heading, since dates cost many tokens."""
        tests = defaultdict(list)
        for observation in self._take(("Observation",)):
            tests[_test(observation)].append(observation)
        which = f"only {MAX_TESTS} of {len(tests)} tests" if len(tests) > MAX_TESTS else "each test"
        yield self._heading(f"Results, the latest of {which}", ("Observation",), empty=not tests)
        by_dates = defaultdict(list)
        for rank, series in enumerate(tests.values()):
            shown = series[: 1 + EARLIER_RESULTS] if rank < MAX_TESTS else []
            self.left_out["earlier results" if shown else "Observation"] += len(series) - len(shown)
            if shown:
                same_day = len({wording.dated(each) for each in shown}) < len(shown)
                dates = tuple(wording.dated(each, to_the_second=same_day) for each in shown)
                by_dates[dates].append(shown)
        for (date, *earlier), group in by_dates.items():
            yield f"{date}" + (f" (before that: {', '.join(earlier)}):" if earlier else ":")
            yield from (self._trend(*series) for series in group)

    def _trend(self, latest: Element, *earlier: Element) -> str:
        unit = wording.result_unit(latest)
        values = [_earlier(each, unit) for each in earlier]
        if len(values) > 1 and set(values) == {_earlier(latest, unit)}:
            values = ["the same"]
        between = " | " if any("," in value for value in values) else ", "
        trend = f" (before: {between.join(values)})" if values else ""
        return f"- {wording.described(latest, self.bundle)}{trend}{self.ids[latest]}"


def _earlier(observation: Element, latest_unit: str) -> str:
    """With its unit only if that is not the latest result's."""
    value, unit = wording.result(observation), wording.result_unit(observation)
    if unit == latest_unit:
        value = value.removesuffix(f" {unit}")
    elif not unit and observation["valueQuantity"]:
        value += " (no unit)"
    flag = wording.words(observation["interpretation"])
    remarks = wording.joined([*wording.remarks(observation), flag and f"flagged {flag}"])
    return value + (remarks and f" ({remarks})")


def _test(observation: Element) -> tuple[object, ...]:
    """What makes two observations results of one test. An undated one is before no other."""
    codings = [each for each in observation["code"]["coding"] if each["code"]]
    loinc = [each for each in codings if "loinc" in str(each["system"])]
    codes = frozenset((str(each["system"]), str(each["code"])) for each in loinc or codings)
    return (
        codes or wording.words(observation["code"]),
        wording.words(observation["bodySite"]),
        wording.moment(observation) == wording.UNDATED and observation,
    )
