"""The user's agent as a batch uses it: with the same models, on the batch's store and budget."""

from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from typing import Any

from pydantic_ai.models import Model

from .._support.errors import InputError
from ..agent import ContextAgent, RunOptions
from ..bootstrap.build_program import bootstrap
from ..core.journal import Journal, MemoryJournal
from ..core.material import Source
from ..core.state import ProgramResult
from ..engine.policy import Input
from ..engine.run import Run
from ..events import Watcher
from ..models.resolve import default_model
from ..refine.program import ContextProgram
from ..store import Store
from .ledger import BatchLedger
from .request import BatchRequest

_ROLES = ("model", "judge_model", "mutator_model", "fallback_model")
CHOICES = (*_ROLES, "settings", "careful", "prices", "rpm", "context_window")
"""What a batch decides of a worker's agent. Addresses and keys are the worker's own."""


class Member(ContextAgent):
    last: Run
    """Its latest run, which knows why it paused."""

    def __init__(self, agent: ContextAgent, ledger: BatchLedger | None = None) -> None:
        """With a ledger it is for that ledger's run, which the caller has open."""
        vars(self).update(vars(agent))
        self.models, self.budget = agent._models, agent._budget
        self.store = agent._store if isinstance(agent._store, Store) else None
        if ledger:
            self._budget, self._store = ledger, _Opened(ledger.journal)

    @property
    def scorers(self) -> list[object]:
        """What a result depends on, beside the program and the input."""
        models = self.models
        try:
            writer = models.model or default_model(models.base_url)
        except InputError:  # Checks need no model, and workers may have their own.
            writer = None
        chosen = writer, models.judge_model, models.mutator_model
        return [*(m.model_id if isinstance(m, Model) else m for m in chosen), models.careful]

    @property
    def is_small(self) -> bool:
        """Whether a model runs on this machine."""
        return any(str(name).startswith("local:") for name in self.scorers)

    @property
    def for_workers(self) -> dict[str, Any]:
        """The arguments for an agent like this one, without its server's address."""
        choice = {name: getattr(self.models, name) for name in CHOICES}
        if any(isinstance(choice[role], Model) for role in _ROLES):
            raise InputError("Workers cannot be sent a model object. Give its name.")
        return choice

    @asynccontextmanager
    async def ready_for(
        self, program: ContextProgram, run_id: str, watcher: Watcher
    ) -> AsyncIterator[None]:
        """Raise what would fail every item, and keep the models open from one to the next."""
        run = self._run(MemoryJournal(run_id), {"on_event": watcher})
        async with run.resources:
            await program.start(run, Input(text="A text."))
            yield

    async def propose(
        self, request: BatchRequest, sample: Input, sources: Sequence[Source], options: RunOptions
    ) -> ContextProgram:
        """The program for inputs like this one. Raises `RunPaused`."""
        outcome = await self._sit(
            lambda run: bootstrap(
                run,
                request.prompt or "",
                sample,
                input_role=request.input_role or ("draft" if request.in_place else None),
                eval_only=request.eval_only,
                sources=sources,
                for_many=True,
            ),
            options,
        )
        if isinstance(outcome, ProgramResult):
            assert self.last.pause
            raise self.last.pause
        return outcome.replace(sources=())

    def _run(self, journal: Journal, options: RunOptions) -> Run:
        self.last = super()._run(journal, options)
        return self.last


@dataclass
class _Opened:
    journal: Journal

    @contextmanager
    def open(self, run_id: str) -> Iterator[Journal]:
        yield self.journal
