"""A batch from start to end: plan it, have its items done here or by workers, and sum it up."""

import asyncio
import shutil
import tempfile
import weakref
from collections.abc import Callable, Generator, Mapping
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from .._support import keys
from .._support.concurrency import side_by_side
from .._support.errors import InputError, RunPaused, StoreFault, missing_extra
from ..agent import ContextAgent, RunOptions
from ..core.state import ProgramResult
from ..engine.policy import Input
from ..events import Notice, Watcher, Working
from ..models.budget import Budget
from ..refine.program import ContextProgram
from ..sources.documents import is_document
from ..store import Store
from ..store.runs import StoredJournal
from . import ledger, planning, wording
from .inputs import Document, Inputs, ListedInput
from .item import Item
from .item_runner import ItemRunner
from .model_choice import Member
from .outputs import Outputs, check_destination
from .planning import Plan
from .progress import ProgressReporter
from .records import TERMS, BatchRecords, BatchState, ItemInput
from .request import BatchRequest
from .result import BatchResult
from .spec import BatchSpec, digest, fingerprint

ITEMS_PER_CALL = 2
"""Items under way for each call that may be in flight, so that one is always ready to make it."""


@dataclass
class Batch:
    agent: ContextAgent
    order: BatchRequest
    run_id: str | None = None
    """Of a batch to resume, on what is left of its budget."""
    watcher: Watcher | None = None
    consent: Callable[[str], bool] = lambda question: False
    approve: Callable[[Plan], bool] = lambda plan: True
    notes: Mapping[str, str] = field(default_factory=dict)
    """Entries for the batch's own journal."""
    result: BatchResult | None = None
    """There also after an interruption."""

    def __post_init__(self) -> None:
        self._member, self._teller = Member(self.agent), ProgressReporter(self.watcher)
        self._options = RunOptions(on_event=self._teller.overhear, consent=self.consent)
        if not self.order.temporal:  # A worker's operator says what may be used there.
            self._options["connections"] = self.order.connections

    @cached_property
    def store(self) -> Store:
        if self._member.store:
            return self._member.store
        if self.order.temporal:
            raise InputError("Workers find a batch in the store, so --temporal needs one.")
        folder = tempfile.mkdtemp(prefix="context-agent-")
        store = Store(Path(folder, "batch.db"))
        weakref.finalize(store, shutil.rmtree, folder, ignore_errors=True)
        return store

    @cached_property
    def inputs(self) -> Inputs:
        order, file = self.order, self.store.database.file
        own = [Path(f"{file}{end}") for end in ("", "-wal", "-shm", "-locks") if file]
        left_out = [*order.left_out, *own, *filter(None, [order.output_dir])]
        return Inputs(order.inputs, order.column, order.id_column, left_out)

    @cached_property
    def id(self) -> str:
        """The same question about the same place is the same batch, whatever files it has now."""
        asked = self.order.identity
        return self.run_id or digest(asked, str(self.inputs.root), self._member.scorers)[:12]

    async def run(self) -> BatchResult:
        """Raises `InputError`, and `StoreFault` if the store is lost for good."""
        self._refuse_unusable()
        if self.order.fresh and BatchRecords.latest(self.store, self.id):
            self.store.delete(self.id)
        with self.store.alone(self.id) as journal:
            earlier = journal.entries()
            journal.keep(ProgramResult(run_id=self.id, name="", stop_reason="unfinished"))
            for key, entry in self.notes.items():
                journal.write(key, entry)
            book = BatchRecords.begin(self.store, self.id)
            try:
                await self._sit(book, journal)
            except InputError as error:
                book.stop("fault", str(error))
                if not earlier and not book.standing().spent.calls:
                    journal.clear()
                    raise
                self._sum_up(book, journal)
                raise
            except asyncio.CancelledError:
                book.stop("interrupted", "The batch was interrupted.")
                self._sum_up(book, journal)
                raise
            except RunPaused as pause:
                with suppress(StoreFault):
                    book.stop(pause.stop_reason, str(pause))
                    return self._sum_up(book, journal)
                raise
            return self._sum_up(book, journal)

    def _refuse_unusable(self) -> None:
        order = self.order
        if order.program and order.program.kind != "refine":
            raise InputError("A batch refines or scores texts, and takes no playbook program.")
        if order.id_column and not order.column:
            raise InputError("--id-column needs --column, for the texts.")
        keys.refuse_in(order.model_dump_json())
        planning.sample_of(self.inputs, among=1)
        check_destination(order, self.inputs)

    async def _sit(self, book: BatchRecords, journal: StoredJournal) -> None:
        order, teller = self.order, self._teller
        ledger.write_off_the_dead(book)
        if not self.run_id:
            ledger.renew(book)
        sources = await planning.read_sources(order, journal, resumes=bool(self.run_id))
        async with AsyncExitStack() as stack:
            teller.tell(
                Working(activity="Working out the criteria" if order.prompt else "Starting")
            )
            named = await planning.program_for(
                self.agent, order, self.inputs, sources, book, self._budget, self._options
            )
            terms = self._terms(program := named.replace(sources=sources))
            if not order.temporal:
                await stack.enter_async_context(
                    self._member.ready_for(program, self.id, teller.overhear)
                )
            journal.write(TERMS, keys.redact(terms.model_dump_json()))
            journal.keep(ProgramResult(run_id=self.id, name=program.name, stop_reason="unfinished"))
            work = ItemRunner(self.agent, book, terms, self._options)
            outputs = Outputs(order, self.inputs.root, work)

            teller.tell(Working(activity="Listing the inputs"))
            await planning.survey(plan := Plan(named), self.inputs, work)
            plan.estimate = await planning.estimate(self.agent, plan, program)
            if not self.approve(plan):
                book.stop("interrupted" if plan.to_do else "completed")
                return
            outputs.mark()
            teller.begin(plan.total, plan.to_do, book.standing())
            if plan.to_do:
                await (self._by_workers if order.temporal else self._here)(work, outputs)
        if outputs.are_wanted:
            for listed, item in planning.enlisted(self.inputs, book):
                if outputs.is_due(listed, item):
                    teller.name_if_bad(await asyncio.to_thread(outputs.deliver, listed, item))
        self._close(book)

    def _terms(self, program: ContextProgram) -> BatchSpec:
        order, models = self.order, self._member.models
        if order.in_place and program.input_role == "material":
            raise InputError(
                "The inputs are material to write about, so the results must not replace them. "
                "Use --output-dir, or say --input-role draft."
            )
        if not program.max_cycles and (order.in_place or order.output_dir):
            raise InputError(f"The program {program.name!r} has no cycles, and writes no texts.")
        return BatchSpec(
            program=program,
            fingerprint=fingerprint(program),
            budget=self._budget,
            concurrency=models.concurrency,
            models=self._member.for_workers if order.temporal else {},
            needs_base_url=bool(models.base_url),
            fail_on=order.fail_on,
            has_rows=bool(order.column),
        )

    @property
    def _budget(self) -> Budget:
        assert isinstance(self._member.budget, Budget)
        return self._member.budget

    def _to_do(self, book: BatchRecords) -> Generator[ListedInput]:
        return (each for each, item in planning.enlisted(self.inputs, book) if not item.is_scored)

    async def _read(self, listed: ListedInput, outputs: Outputs) -> ItemInput | None:
        """An input that cannot be read gets its result here."""
        try:
            is_slow = not listed.row and is_document(listed.path)
            file = await asyncio.to_thread(listed.read) if is_slow else listed.read()
            outputs.check(listed, file)
            keys.refuse_in(file.text)
        except InputError as error:
            item = Item(name=listed.name, status="ERROR", error=str(error))
            self._told(item, outputs.work.book.settle(item))
            await asyncio.sleep(0)
            return None
        if left_out := file.left_out if isinstance(file, Document) else "":
            self._teller.tell(Notice(message=f"{listed.name}: {left_out}"))
        given = Input(text=file.text, name=listed.input_name)
        return ItemInput(name=listed.name, given=given, left_out=left_out)

    async def _here(self, work: ItemRunner, outputs: Outputs) -> None:
        to_do = self._to_do(work.book)

        async def lane() -> None:
            for listed in to_do:
                if (handout := await self._read(listed, outputs)) is None:
                    continue
                item, standing = await work.on(handout)
                if outputs.is_due(listed, item):
                    item = await asyncio.to_thread(outputs.deliver, listed, item)
                self._told(item, standing)
                if work.book.is_over(standing):
                    to_do.close()

        # A local model answers in turn, so more items at once would only finish later.
        width = 1 if self._member.is_small else work.terms.concurrency
        await side_by_side(lane() for _ in range(width * ITEMS_PER_CALL))

    async def _by_workers(self, work: ItemRunner, outputs: Outputs) -> None:
        try:
            from .cluster import Cluster
        except ImportError:
            raise missing_extra("cluster", "--temporal") from None
        assert self.order.temporal
        cluster = await Cluster.at(self.order.temporal, self.order.task_queue)
        book, count = work.book, 0
        for page in planning.pages(self._to_do(book), size=100):
            if texts := [text for listed in page if (text := await self._read(listed, outputs))]:
                book.hand_out(count, texts)
                count += len(texts)
            await asyncio.sleep(0)
        await cluster.work_on(book, count, work.terms.concurrency * ITEMS_PER_CALL, self._teller)
        book.take_back_handouts()

    def _told(self, item: Item, standing: BatchState) -> None:
        self._teller.name_if_bad(item)
        self._teller.tally(standing)

    def _close(self, book: BatchRecords) -> None:
        left = next((item for item in book.items() if item.status == "UNFINISHED"), None)
        if left is None:
            book.complete()
        else:
            book.stop("fault", left.error or f"{left.name} was gone when its turn came.")

    def _sum_up(self, book: BatchRecords, journal: StoredJournal) -> BatchResult:
        """The batch's own run gets a result too, for whoever lists the runs."""
        result = self.result = BatchResult.of(book)
        summary = result.model_dump(include={"run_id", "name", "stop_reason", "error", "usage"})
        counts = {"best_score": result.passed, "max_score": result.total}
        journal.keep(ProgramResult(**summary, **counts, notes=(wording.outcome(result),)))
        return result
