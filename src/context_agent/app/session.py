"""What every command that calls a model shares: its store, its agent and its display."""

import asyncio
import os
import shlex
from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, Generic, Protocol, Self, TypeVar

from pydantic import Field

from .._support.errors import InputError, RunPaused, StoreFault
from .._support.frozen import Frozen
from ..agent import RunOptions
from ..cli.display import Display
from ..cli.options import ModelFlags, StoreFlags
from ..cli.screen import say
from ..core.journal import CHARGES, MemoryJournals, new_run_id
from ..core.state import ProgramResult, StopReason, Usage
from ..store import PART, Store
from ..store.address import name_of, url_of
from ..store.database import default_path
from .connections import Connections
from .output import Output
from .settings import Settings
from .tracing import start_tracing

JobT = TypeVar("JobT")
COMMAND = "command"
# What to offer in place of a limit that was too low: double, and at least this.
_ROOMY = {
    "max_calls": 10,
    "max_tokens": 20_000,
    "max_cost": 0.1,
    "max_time": 60,
    "max_tool_calls": 10,
}


class Stopped(Protocol):
    """The result of a run or of a batch."""

    @property
    def stop_reason(self) -> StopReason: ...

    @property
    def error(self) -> str | None: ...


class StoredJob(Frozen, Generic[JobT]):
    """What the store keeps of a command line, so that resuming needs no flags. It holds no key."""

    job: JobT
    settings: dict[str, Any]
    folder: Path = Field(default_factory=Path.cwd)
    """Relative paths and command checks depend on it."""


class Session:
    def __init__(
        self, settings: Settings, store: Store | None, flags: Output, run_id: str | None = None
    ) -> None:
        if settings.trace:
            start_tracing()
        self.settings, self.store, self.run_id = settings, store, run_id or new_run_id()
        self.resumes = run_id is not None
        self.connections = Connections()
        self.agent = settings.agent(store or MemoryJournals(), self.connections)
        self.display = Display(quiet=flags.quiet, verbose=flags.verbose)
        self.options = RunOptions(
            run_id=self.run_id, on_event=self.display, consent=self.display.confirm
        )
        self._flags = flags
        self._undo: Callable[[], None] | None = None
        self._store_fault: StoreFault | None = None

    @classmethod
    def of(cls, models: ModelFlags, storing: StoreFlags, flags: Output) -> Self:
        settings = Settings.of(**asdict(models))
        try:
            return cls(settings, None if storing.no_store else storing.open(), flags)
        except StoreFault as fault:
            session = cls(settings, None, flags)
            session._store_fault = fault
            say(f"{fault} The run goes on, unrecorded.", "yellow")
            return session

    def watch(self, job: Frozen | None, work: Coroutine[Any, Any, object]) -> ProgramResult | None:
        """Record the job, and do its work under the display. Returns the result, if it has one."""
        try:
            if job:
                self.record(job)
            with self.display:
                asyncio.run(work)
        except (RunPaused, KeyboardInterrupt):
            if self.display.result is None:
                raise
        except InputError:
            work.close()
            self.take_back()
            raise
        result = self.display.result
        if result and self._store_fault:
            error = f"{result.error or ''} {self._store_fault}".strip()
            return result.model_copy(update={"error": error})
        return result

    def record(self, job: Frozen) -> None:
        if self.store is None:
            return
        earlier = self.store.entries(self.run_id, COMMAND).get(COMMAND)
        self._write(self.store, self.command_for(job))
        self._undo = partial(self._write, self.store, earlier) if earlier else self._forget

    def command_for(self, job: Frozen) -> str:
        return StoredJob[Any](job=job, settings=self.settings.to_keep()).model_dump_json()

    def take_back(self) -> None:
        """Leave the store as it was before `record`, unless a new run has paid for something."""
        if self._undo:
            self._undo()

    def keep(self, result: ProgramResult) -> None:
        """Store a result that the command put together from more than one run."""
        if self.store:
            with suppress(StoreFault), self.store.open(self.run_id) as journal:
                journal.keep(result)

    def part(self, name: str, spent: Usage) -> "Session":
        """For one of a command's several runs, with what the earlier ones left of its budget."""
        part = Session(
            self.settings.less(spent), self.store, self._flags, self.run_id + PART + name
        )
        part._store_fault = self._store_fault
        return part

    def offer_next_step(self, result: Stopped) -> None:
        if self.store is None:
            return
        if result.stop_reason == "diverged":
            say(f'Start again from its best text with: {self.command_line("revise")} "FEEDBACK"')
        elif result.stop_reason == "budget":
            say(f"Resume it with: {self.command_line('resume')} {self._higher_budget(result)}")
        elif result.stop_reason in ("fault", "interrupted"):
            say(f"Resume it with: {self.command_line('resume')}")

    def command_line(self, verb: str) -> str:
        words = ["context-agent", "runs", verb, self.run_id]
        usual = os.environ.get("CONTEXT_AGENT_STORE") or str(default_path())
        # The name has no password, so the variable that has one must be left to apply.
        if self.store and self.store.database.name != name_of(url_of(usual)):
            words += ["--store", self.store.database.name]
        return shlex.join(words)

    def _write(self, store: Store, command: str) -> None:
        # The run's own first entry meets the same fault, and reports it.
        with suppress(StoreFault), store.open(self.run_id) as journal:
            journal.write(COMMAND, command)

    def _forget(self) -> None:
        if self.store and not self.store.entries(self.run_id, CHARGES):
            with suppress(StoreFault, InputError):
                self.store.delete(self.run_id)
            self.store = None

    def _higher_budget(self, result: Stopped) -> str:
        raised = {
            f"--{name.replace('_', '-')}": max(2 * limit, roomy)
            for name, roomy in _ROOMY.items()
            if (limit := getattr(self.settings, name)) is not None
        }
        reached = [flag for flag in raised if flag in (result.error or "")]
        return " ".join(f"{flag} {raised[flag]:.10g}" for flag in reached or raised)
