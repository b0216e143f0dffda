"""Flags that several commands share."""

import functools
import inspect
import os
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, get_type_hints

import typer

from .._support.errors import InputError
from ..app.output import FailOn, Output

if TYPE_CHECKING:
    from ..refine.program import ContextProgram
    from ..store import Store


def flag(help: str, panel: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=help, rich_help_panel=panel, show_default=False, **more)


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Spread each dataclass parameter of a command into one flag for each of its fields."""
    hints = get_type_hints(command, include_extras=True)
    groups: dict[str, Any] = {name: hint for name, hint in hints.items() if is_dataclass(hint)}
    own = [p for p in inspect.signature(command).parameters.values() if p.name not in groups]
    spread = [
        inspect.Parameter(
            f.name, inspect.Parameter.KEYWORD_ONLY, default=f.default, annotation=f.type
        )
        for group in groups.values()
        for f in fields(group)
    ]

    @functools.wraps(command)
    def gathered(**values: object) -> None:
        from .dotenv import load_dotenv

        load_dotenv({name: value for name, value in values.items() if value is not None})
        for name, group in groups.items():
            values[name] = group(**{f.name: values.pop(f.name) for f in fields(group)})
        command(**values)

    gathered.__signature__ = inspect.Signature([*own, *spread])  # type: ignore[attr-defined]
    gathered.__annotations__ = hints | {p.name: p.annotation for p in spread}
    return gathered


@dataclass(frozen=True)
class ModelFlags:
    """The fields of `Settings`."""

    model: Annotated[
        str | None,
        flag(
            "A pydantic-ai model, or local:NAME. By default it follows from your keys.",
            "Model",
            "--model",
            "-m",
        ),
    ] = None
    judge_model: Annotated[str | None, flag("The model that judges, if another.", "Model")] = None
    mutator_model: Annotated[
        str | None, flag("The model that coaches, reflects and curates, if another.", "Model")
    ] = None
    fallback_model: Annotated[str | None, flag("Takes over when a model fails.", "Model")] = None
    base_url: Annotated[str | None, flag("An OpenAI-compatible server.", "Model")] = None
    profile: Annotated[
        str | None,
        flag("How models are asked. By default, by their size.", "Model", metavar="small|large"),
    ] = None
    effort: Annotated[
        str | None, flag("How hard a model reasons.", "Model", metavar="none|low|medium|high")
    ] = None
    timeout: Annotated[
        float | None, flag("The most seconds for one call (900; 3600 on this machine).", "Model")
    ] = None
    careful: Annotated[
        bool | None, flag("Confirm every judged pass. The default for a small judge.", "Model")
    ] = None
    verifier: Annotated[
        bool | None,
        flag("Check facts with the verifier. Beside a large judge, a second opinion.", "Model"),
    ] = None
    rpm: Annotated[int | None, flag("The most requests a minute.", "Model")] = None
    concurrency: Annotated[int | None, flag("The most calls in flight (8).", "Model")] = None
    max_output_tokens: Annotated[int | None, flag("The limit on each text.", "Model")] = None
    context_window: Annotated[int | None, flag("The model's context, in tokens.", "Model")] = None
    trace: Annotated[
        str | None, flag("Send OpenTelemetry spans.", "Model", metavar="calls|texts")
    ] = None
    max_calls: Annotated[int | None, flag("The most model calls.", "Budget")] = None
    max_tokens: Annotated[int | None, flag("The most tokens, in and out.", "Budget")] = None
    max_cost: Annotated[float | None, flag("The most US dollars.", "Budget")] = None
    max_time: Annotated[float | None, flag("The most seconds.", "Budget")] = None
    max_tool_calls: Annotated[int | None, flag("The most tool calls.", "Budget")] = None
    prices: Annotated[str | None, flag("Dollars a million tokens.", "Budget", metavar="IN,OUT")] = (
        None
    )


@dataclass(frozen=True)
class RowModelFlags(ModelFlags):
    """For the commands that run rows."""

    target_model: Annotated[
        str | None, flag("The model that answers the rows, if another.", "Model")
    ] = None


@dataclass(frozen=True)
class StoreFlag:
    store: Annotated[
        str | None, flag("A file or a database URL. By default, in your data folder.", "Store")
    ] = None

    def open(self) -> "Store":
        from ..store import Store

        return Store(self.store or os.environ.get("CONTEXT_AGENT_STORE"))


@dataclass(frozen=True)
class StoreFlags(StoreFlag):
    no_store: Annotated[bool, flag("Keep nothing.", "Store", "--no-store")] = False


@dataclass(frozen=True)
class OutputFlags(Output):
    """The fields of `Output`."""

    output: Annotated[
        Path | None, flag("Write the result to this file.", "Output", "--output", "-o")
    ] = None
    in_place: Annotated[
        bool, flag("Replace the input, and keep a backup.", "Output", "--in-place")
    ] = False
    diff: Annotated[
        bool, flag("Print the change to the draft, not the text.", "Output", "--diff")
    ] = False
    json: Annotated[bool, flag("Print the whole result as JSON.", "Output", "--json")] = False
    report: Annotated[Path | None, flag("Write a .html, .md or JUnit .xml report.", "Output")] = (
        None
    )
    fail_on: Annotated[FailOn | None, flag("Which failures exit 1 (any).", "Output")] = None
    quiet: Annotated[bool, flag("Say nothing but errors.", "Output", "--quiet", "-q")] = False
    verbose: Annotated[
        bool, flag("Show candidates and strategies.", "Output", "--verbose", "-v")
    ] = False


class Mode(StrEnum):
    edit = "edit"
    rewrite = "rewrite"


@dataclass(frozen=True)
class LoopFlags:
    """For the commands that refine a text."""

    program: Annotated[Path | None, flag("Run this program file.", "Task")] = None
    cycles: Annotated[int | None, flag("The most cycles (3).", "Task", min=1, max=1000)] = None
    candidates: Annotated[int | None, flag("Texts in each cycle.", "Task", min=1, max=100)] = None
    mode: Annotated[Mode | None, flag("By default, a long draft is edited.", "Task")] = None
    eval_only: Annotated[bool, flag("Only score the input.", "Task", "--eval-only")] = False
    save_program: Annotated[Path | None, flag("Write the program to this file.", "Task")] = None
    allow_exec: Annotated[
        bool, flag("Let the program file run commands and Python.", "Task", "--allow-exec")
    ] = False

    def load(self) -> "ContextProgram | None":
        from ..app.program_files import load_program
        from .screen import confirm

        if self.program is None:
            return None
        program = load_program(self.program, allow_exec=self.allow_exec or confirm)
        if program.kind == "optimize":
            raise InputError(
                f"{self.program} optimises a prompt. "
                f"Run it with: context-agent optimize FILE --program {self.program}"
            )
        return program

    def for_job(self) -> dict[str, Any]:
        return {
            "max_cycles": self.cycles,
            "candidates": self.candidates,
            "mode": self.mode and self.mode.value,
            "eval_only": self.eval_only,
            "save_program": self.save_program and self.save_program.absolute(),
        }
