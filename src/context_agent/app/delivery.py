"""Handing over a result: the streams, the files, and the exit code."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel
from pydantic_core import to_json

from .. import reports
from .._support.errors import InputError
from ..cli.display import outcome, verdict_lines
from ..cli.flag_names import as_flag
from ..cli.screen import console, put, say
from ..core.state import ProgramResult, why_undecided
from ..files.text import TextFile, read_text
from ..files.writing import check_writable, replace_in_place, write_atomically
from ..reports.diff import unified_diff
from .output import FailOn, Output


def check_destinations(flags: Output, file: TextFile | None, *others: Path | None) -> None:
    """Refuse now what could not be written after the run is paid for."""
    source = file and file.path
    if flags.in_place and not source:
        raise InputError("--in-place needs a file as the input.")
    if flags.diff and not file:
        raise InputError("--diff needs a draft as the input.")
    if flags.in_place and flags.output:
        raise InputError("Give --in-place or --output, not both.")
    if flags.diff and flags.json:
        raise InputError("Give --diff or --json, not both: each takes standard output.")
    if flags.report:
        reports.check_name(flags.report)
    taken = {source.resolve()} if source else set()
    for path in filter(None, (flags.output, flags.report, *others)):
        if path.resolve() in taken:
            raise InputError(
                f"{path} is named twice, and would be overwritten. "
                "To replace the input, use --in-place."
            )
        taken.add(path.resolve())
        check_writable(path)
    if flags.in_place and source:
        check_writable(source)


def exit_code(result: ProgramResult, fail_on: FailOn | None) -> int:
    if result.stop_reason == "interrupted":
        return 130
    if result.error or why_undecided(result):
        return 3
    counted = {c.name for c in result.criteria if c.required or fail_on != FailOn.required}
    return int(any(v.status == "FAIL" and v.criterion in counted for v in result.verdicts))


def deliver(
    result: ProgramResult,
    flags: Output,
    file: TextFile | None,
    *,
    eval_only: bool,
    proof: BaseModel | None = None,
    prints: bool = True,
) -> int:
    """Returns the exit code. Whatever cannot be written to a file goes to standard output."""
    code = exit_code(result, flags.fail_on)
    verdicts = verdict_lines(result.verdicts)
    text = verdicts.plain if eval_only else result.best_output
    if verdicts and not flags.quiet and not eval_only:
        console.print(verdicts, soft_wrap=True)
    if not flags.quiet:
        say(outcome(result))

    problems: list[InputError] = []

    def wrote(write: Callable[[], str]) -> bool:
        try:
            said = write()
        except InputError as problem:
            problems.append(problem)
            return False
        if not flags.quiet:
            say(said)
        return True

    saved = False
    if flags.in_place and file and code in (0, 1):
        saved = wrote(lambda: _replace(file, text))
    elif flags.in_place:
        say("The input was left as it is, because the run did not finish.", "yellow")
    if (output := flags.output) and text and (code in (0, 1) or not output.exists()):
        like = file if result.draft and not eval_only else None
        saved = wrote(lambda: _write(output, text, like))
    elif output and text:
        say(f"{output} was left as it is, because the run did not finish.", "yellow")
    if report := flags.report:
        wrote(lambda: _write(report, reports.render(result, report)))

    if flags.json:
        more = {"tasks": proof} if proof else {}
        put(to_json(result.model_dump() | more, indent=2).decode())
    elif flags.diff and file and result.best_output and not problems:
        put(unified_diff(file.text, text, file.path.name if file.path else "input"))
    elif not saved and (prints or problems):
        put(text)
    for message in filter(None, [result.error, *(p.problem.worded(as_flag) for p in problems)]):
        say(f"Error: {message}" if code != 130 else message, "red")
    if not result.error and (undecided := why_undecided(result)):
        say(f"Error: {undecided.worded(as_flag)}", "red")
    return 3 if problems and code in (0, 1) else code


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
