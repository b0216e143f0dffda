"""Before the work: the one program for all inputs, which of them it has yet to do, and the cost."""

import asyncio
import random
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import TypeVar

from pydantic import TypeAdapter

from .._support import keys
from .._support.errors import InputError, ModelFault
from ..agent import ContextAgent, RunOptions
from ..core.material import Source
from ..core.program import with_unique_names
from ..core.state import Usage
from ..engine.policy import Input
from ..models.budget import Budget
from ..refine.program import ContextProgram
from ..sources.reading import read_source
from ..store.runs import ITEM, StoredJournal
from .inputs import Inputs, ListedInput
from .item import Item
from .item_runner import ItemRunner
from .ledger import BatchLedger
from .model_choice import Member
from .records import PAGE, BatchRecords
from .request import BatchRequest
from .spec import digest

T = TypeVar("T")

PROPOSED, SOURCES = "proposed", "sources"
SAMPLES = 9
_SOURCES = TypeAdapter(list[Source])


@dataclass
class Plan:
    program: ContextProgram
    total: int = 0
    to_do: int = 0
    estimate: Usage | None = None
    """If every cycle runs. It is `None` where only the workers can reach the model."""
    samples: list[ListedInput] = field(default_factory=list)


def sample_of(inputs: Inputs, among: int) -> Input:
    """Of middling length among the first that can be read. Raises `InputError` if none can."""
    texts: list[Input] = []
    problem = "There are no inputs. Hidden files and backups are left out."
    for number, listed in enumerate(inputs):
        try:
            keys.refuse_in(text := listed.read().text)
            texts.append(Input(text=text, name=listed.input_name))
        except InputError as error:
            problem = problem if number else f"No input can be read. {listed.name}: {error}"
        if len(texts) == among:
            break
    if not texts:
        raise InputError(problem)
    return sorted(texts, key=lambda given: len(given.text))[(len(texts) - 1) // 2]


async def read_sources(order: BatchRequest, journal: StoredJournal, resumes: bool) -> list[Source]:
    """Once for all items. A resumed batch relies on them as they were."""
    if resumes and (kept := journal.entries().get(SOURCES)):
        return _SOURCES.validate_json(kept)
    named = dict.fromkeys([*(order.program.sources if order.program else ()), *order.sources])
    read = [s if isinstance(s, Source) else await read_source(s) for s in named]
    keys.refuse_in(*(source.text for source in read))
    journal.write(SOURCES, keys.redact(_SOURCES.dump_json(read).decode()))
    return read


async def program_for(
    agent: ContextAgent,
    order: BatchRequest,
    inputs: Inputs,
    sources: Sequence[Source],
    book: BatchRecords,
    budget: Budget,
    options: RunOptions,
) -> ContextProgram:
    """A prompt is bootstrapped once in a batch's life, so that all results are comparable."""
    if order.program:
        return order.applied_to(order.program)
    if order.prompt is None:
        own = ContextProgram(name="evaluation", criteria=with_unique_names(order.criteria))
        return order.model_copy(update={"criteria": ()}).applied_to(own)
    if proposed := book.store.entries(book.id, PROPOSED).get(PROPOSED):
        return order.applied_to(ContextProgram.model_validate_json(proposed))
    sample = sample_of(inputs, among=5)
    run_id = f"{book.id}{ITEM}bootstrap-{digest(sample, sources, order.in_place)}"
    with book.store.alone(run_id) as journal:
        member = Member(agent, BatchLedger(book, budget, journal))
        try:
            program = await member.propose(order, sample, sources, options | {"run_id": run_id})
        except ModelFault:
            if member.last.meter.answered_by.total() > 1:  # Unusable twice, and so on any replay.
                journal.clear()
            raise
    StoredJournal(book.store, book.id).write(PROPOSED, keys.redact(program.model_dump_json()))
    return order.applied_to(program)


async def survey(plan: Plan, inputs: Inputs, work: ItemRunner) -> None:
    """Enlist the inputs. Only one that has a result is read, to see whether it has changed."""
    chance = random.Random(0)
    for page in pages(inputs):
        earlier = work.book.named([listed.name for listed in page])
        items = [_as_it_stands(*pair, work) for pair in zip(page, earlier, strict=True)]
        work.book.enlist(plan.total, items)
        plan.total += len(page)
        for listed, item in zip(page, items, strict=True):
            if not item.is_scored:
                plan.to_do += 1
                if len(plan.samples) < SAMPLES:
                    plan.samples.append(listed)
                elif (place := chance.randrange(plan.to_do)) < SAMPLES:
                    plan.samples[place] = listed
        await asyncio.sleep(0)  # For Ctrl-C.


async def estimate(agent: ContextAgent, plan: Plan, program: ContextProgram) -> Usage | None:
    each: list[Usage] = []
    for listed in plan.samples:
        with suppress(InputError):
            text = listed.read().text
            each.append(await agent.estimate(program, text, input_name=listed.input_name))
    if not each:
        return None
    some, times = sum(each, Usage()), plan.to_do / len(each)
    return Usage(
        calls=round(some.calls * times),
        input_tokens=round(some.input_tokens * times),
        output_tokens=round(some.output_tokens * times),
        cost=some.cost and some.cost * times,
    )


def enlisted(inputs: Inputs, book: BatchRecords) -> Iterator[tuple[ListedInput, Item]]:
    """The inputs with their items. A file that has appeared since the survey has none."""
    for page in pages(inputs):
        items = book.named([listed.name for listed in page])
        yield from ((listed, item) for listed, item in zip(page, items, strict=True) if item)


def pages(things: Iterable[T], size: int = PAGE) -> Iterator[list[T]]:
    rest = iter(things)
    while page := list(islice(rest, size)):
        yield page


def _as_it_stands(listed: ListedInput, earlier: Item | None, work: ItemRunner) -> Item:
    if earlier and earlier.is_scored:
        with suppress(InputError):
            now = work.run_id_of(Input(text=listed.read().text, name=listed.input_name))
            if now == earlier.rewritten_id:
                return earlier
            if now == earlier.run_id:  # Perhaps put back from its backup.
                return earlier.model_copy(update={"output": None} if earlier.rewritten_id else {})
    return Item(name=listed.name)
