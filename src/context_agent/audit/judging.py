"""Testing the judge: can a program's judged criteria be trusted with this model?"""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from pydantic import computed_field

from .._support.concurrency import side_by_side
from .._support.errors import InputError
from .._support.frozen import Frozen
from ..core.criteria import Criterion, Status, Verdict
from ..core.state import Usage
from ..engine.ledgers import Ledgers
from ..engine.policy import Rubric
from ..engine.run import Run
from ..files.tables import Record, read_table
from ..models.endpoint import estimate_tokens
from ..refine.program import ContextProgram

UNRELATED = (
    "Basalt forms when lava cools quickly at the surface. Its crystals are too small to see, and "
    "thick flows often crack into six-sided columns as they shrink.",
    "To keep a sourdough starter alive, discard half of it each morning and stir in equal "
    "weights of flour and water. It should double within a few hours.",
)
REMOVALS = 3
"""A text may have a thing more than once, so up to this many quoted passages are taken out."""
_LABELS: dict[str, Status] = {
    **dict.fromkeys(("pass", "passed", "true", "yes", "y", "1"), "PASS"),
    **dict.fromkeys(("fail", "failed", "false", "no", "n", "0"), "FAIL"),
}


class LabelledText(Frozen):
    """A text, and the verdicts that it deserves."""

    line: int
    text: str
    reference: str = ""
    labels: dict[str, Status]


class LabelAgreement(Frozen):
    """How the judge did on one criterion's labelled texts. The lists hold their lines."""

    criterion: str
    should_pass: int
    should_fail: int
    false_passes: tuple[int, ...]
    false_fails: tuple[int, ...]
    errors: tuple[int, ...]

    @property
    def outcome(self) -> Status:
        wrong = self.false_passes or self.false_fails
        return "ERROR" if self.errors else "FAIL" if wrong else "PASS"

    def __str__(self) -> str:
        if not self.should_pass + self.should_fail:
            return "no labelled texts"
        said = (
            f"false passes {len(self.false_passes)} of {self.should_fail}{_at(self.false_passes)}, "
            f"false fails {len(self.false_fails)} of {self.should_pass}{_at(self.false_fails)}"
        )
        return said + (f", errors {len(self.errors)}{_at(self.errors)}" if self.errors else "")


Probe = Literal["without its quotations", "an empty text", "an unrelated text"]


class ProbeResult(Frozen):
    """What one criterion got on texts that lack what it asks for. None of them should pass."""

    criterion: str
    on_input: Status
    probes: dict[Probe, Status]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def cannot_fail(self) -> bool:
        return "PASS" in self.probes.values()

    @property
    def outcome(self) -> Status:
        if "ERROR" in (self.on_input, *self.probes.values()):
            return "ERROR"
        return "FAIL" if self.cannot_fail else "PASS"

    def __str__(self) -> str:
        if not self.probes:
            return (
                "not probed: it is not about something that the text has; test it on labelled cases"
            )
        probes = ", ".join(f"{probe} {status}" for probe, status in self.probes.items())
        return f"{'cannot fail: ' * self.cannot_fail}the input {self.on_input}, {probes}"


class Audit(Frozen):
    criteria: Sequence[LabelAgreement | ProbeResult]
    usage: Usage


def read_cases(path: Path, program: ContextProgram) -> list[LabelledText]:
    """A table has `text` and a column for each criterion, or `text`, `criterion` and `label`."""
    names = [criterion.name for criterion in judged_criteria(program)]
    long_forms = [("text", "criterion", label) for label in ("label", "expected", "verdict")]
    table = read_table(path, [*long_forms, *(("text", name) for name in names)])
    cases = []
    for record in table.records:
        cells = {name: record.get(name) for name in names}
        if tuple(table.columns) in long_forms:
            cells = {record.get("criterion").strip(): record.get(table.columns[2]) or "?"}
        labels = {
            n: _label(path, record, n, cell, program) for n, cell in cells.items() if cell.strip()
        }
        if labels := {name: label for name, label in labels.items() if name in names}:
            text, reference = record.get("text"), record.get("reference")
            cases.append(
                LabelledText(line=record.line, text=text, reference=reference, labels=labels)
            )
    if not cases:
        raise InputError(f"{path} labels no text on any of: {', '.join(names)}.")
    return cases


def judged_criteria(program: ContextProgram) -> list[Criterion]:
    if judged := [criterion for criterion in program.criteria if criterion.check is None]:
        return judged
    raise InputError(
        f"Code decides every criterion of {program.name!r}: there is no judge to audit."
    )


async def audit_cases(run: Run, program: ContextProgram, cases: Sequence[LabelledText]) -> Audit:
    criteria = judged_criteria(program)
    for case in cases:
        if not case.reference and any(c.against and c.name in case.labels for c in criteria):
            raise InputError(f"Line {case.line} needs a `reference` to compare its text with.")
    await _open(run, max((case.reference + case.text for case in cases), key=len))
    # Every criterion is asked each time, as in a real run, since company can sway a verdict.
    found = await side_by_side(
        _judge(run, f"case/{number}", program, case.text, case.reference)
        for number, case in enumerate(cases)
    )
    tallies = []
    for name in (criterion.name for criterion in criteria):
        got = [
            (case.line, case.labels[name], verdicts[name].status)
            for case, verdicts in zip(cases, found, strict=True)
            if name in case.labels
        ]
        tallies.append(
            LabelAgreement(
                criterion=name,
                should_pass=sum(label == "PASS" for _, label, _ in got),
                should_fail=sum(label == "FAIL" for _, label, _ in got),
                false_passes=tuple(at for at, *pair in got if pair == ["FAIL", "PASS"]),
                false_fails=tuple(at for at, *pair in got if pair == ["PASS", "FAIL"]),
                errors=tuple(at for at, _, status in got if status == "ERROR"),
            )
        )
    return Audit(criteria=tallies, usage=run.meter.usage)


async def audit_text(run: Run, program: ContextProgram, text: str) -> Audit:
    criteria = judged_criteria(program)
    await _open(run, text)
    # The one that shares fewer words, in case the program is about rocks or bread.
    words = set(f"{program.model_dump_json()} {text}".lower().split())
    unrelated = min(UNRELATED, key=lambda other: len(words & set(other.lower().split())))
    whole, empty, other = await side_by_side(
        _judge(run, f"probe/{number}", program, probe)
        for number, probe in enumerate((text, "", unrelated))
    )

    async def probed(number: int, criterion: Criterion) -> ProbeResult:
        name, probes = criterion.name, dict[Probe, Status]()
        if criterion.basis == "quoted":
            verdict, rest = whole[name], text
            for removal in range(REMOVALS):
                if verdict.status == "PASS" and verdict.quote:
                    rest = rest.replace(verdict.quote, "")
                    verdict = (await _judge(run, f"without/{number}/{removal}", program, rest))[
                        name
                    ]
                    probes["without its quotations"] = verdict.status
            probes["an empty text"] = empty[name].status
            probes["an unrelated text"] = other[name].status
        return ProbeResult(criterion=name, on_input=whole[name].status, probes=probes)

    probings = await side_by_side(probed(n, c) for n, c in enumerate(criteria) if not c.against)
    return Audit(criteria=probings, usage=run.meter.usage)


async def _open(run: Run, longest: str) -> None:
    await run.open_models()
    run.models.refuse_oversized("evaluator", estimate_tokens(longest))


async def _judge(
    run: Run, key: str, program: ContextProgram, text: str, reference: str = ""
) -> dict[str, Verdict]:
    criteria = [c for c in judged_criteria(program) if reference or not c.against]
    verdicts = await Ledgers(run).judge(key, Rubric.of(program, reference), criteria, text)
    return {verdict.criterion: verdict for verdict in verdicts}


def _label(path: Path, record: Record, name: str, cell: str, program: ContextProgram) -> Status:
    known = [criterion.name for criterion in program.criteria]
    if name not in known:
        raise InputError(
            f"{path}, line {record.line}: the criteria are {', '.join(known)}, not {name!r}."
        )
    if (label := _LABELS.get(cell.strip().lower())) is None:
        raise InputError(f"{path}, line {record.line}: {name} must be PASS or FAIL, not {cell!r}.")
    return label


def _at(lines: tuple[int, ...]) -> str:
    shown = ", ".join(map(str, lines[:10])) + ", …" * (len(lines) > 10)
    return f" (line{'s' * (len(lines) > 1)} {shown})" if lines else ""
