"""Writing a result to the files that its job names."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from .. import reports
from .._support.errors import InputError
from .._support.problems import Problem
from ..core.state import ProgramResult
from ..files.text import TextFile, read_text
from ..files.writing import check_writable, replace_in_place, write_atomically
from .exit_codes import ExitCode
from .output import Output
from .verdict_text import verdicts_text


def check_destinations(output: Output, file: TextFile | None, *others: Path | None) -> None:
    """Refuse now what could not be written after the run is paid for."""
    source = file and file.path
    if output.in_place and not source:
        raise InputError("There is no file to replace.", "{in_place} needs a file as the input.")
    if output.diff and not file:
        raise InputError("There is nothing to compare with.", "{diff} needs a draft as the input.")
    if output.in_place and output.output:
        raise InputError(
            "The result has two destinations.", "Give {in_place} or {output}, not both."
        )
    if output.diff and output.json:
        raise InputError("Standard output carries one thing.", "Give {diff} or {json}, not both.")
    if output.report:
        reports.check_name(output.report)
    taken = {source.resolve()} if source else set()
    for path in filter(None, (output.output, output.report, *others)):
        if path.resolve() in taken:
            raise InputError(
                f"{path} is named twice, and would be overwritten.",
                "To replace the input, use {in_place}.",
            )
        taken.add(path.resolve())
        check_writable(path)
    if output.in_place and source:
        check_writable(source)


@dataclass
class Delivery:
    """A result, and what became of its files."""

    result: ProgramResult
    output: Output
    file: TextFile | None
    eval_only: bool
    text: str
    """The best text, or the verdicts of a run that only scored."""
    code: ExitCode
    saved: bool = False
    """Whether `text` is in a file. If not, the front must hand it over."""
    written: list[str] = field(default_factory=list)
    """A sentence for each file."""
    warnings: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    """Why a file could not be written."""

    def attempt(self, write: Callable[[], str]) -> bool:
        try:
            self.written.append(write())
        except InputError as error:
            self.problems.append(error.problem)
            self.code = max(self.code, ExitCode.UNFINISHED)
            return False
        return True


def deliver(
    result: ProgramResult,
    output: Output,
    file: TextFile | None,
    *,
    eval_only: bool,
    code: ExitCode | None = None,
) -> Delivery:
    """Write the text and the report. A run that did not finish overwrites no text.

    `code` is for a job whose verdicts do not decide how it exits.
    """
    verdicts = verdicts_text(result.verdicts, every_claim=output.verbose)
    text = verdicts if eval_only else result.best_output
    code = ExitCode.of_result(result, output.fail_on) if code is None else code
    finished = code <= ExitCode.FAILED
    delivery = Delivery(result, output, file, eval_only, text, code)
    if output.in_place and file and finished:
        delivery.saved = delivery.attempt(lambda: _replace(file, text))
    elif output.in_place:
        delivery.warnings.append("The input was left as it is, because the run did not finish.")
    if (path := output.output) and text and (finished or not path.exists()):
        like = file if result.draft and not eval_only else None
        delivery.saved = delivery.attempt(lambda: _write(path, text, like))
    elif path and text:
        delivery.warnings.append(f"{path} was left as it is, because the run did not finish.")
    if report := output.report:
        delivery.attempt(lambda: _write(report, reports.render(result, report)))
    return delivery


def _write(path: Path, text: str, draft: TextFile | None = None) -> str:
    """A draft's new version is saved in the draft's encoding and line ends."""
    write_atomically(path, draft.encode(text) if draft else text.removesuffix("\n") + "\n")
    return f"Wrote {path}."


def _replace(file: TextFile, text: str) -> str:
    assert file.path
    with suppress(InputError):
        if text in (file.text, read_text(file.path).text):
            return f"{file.path} needs no change."
    return f"Wrote {file.path}. The original is in {replace_in_place(file, text)}."
