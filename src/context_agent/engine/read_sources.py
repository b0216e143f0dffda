"""Reading a run's sources, once: a resumed run relies on them as they were."""

import hashlib
from collections.abc import Sequence

from .._support import keys
from ..core.journal import SOURCES
from ..core.material import Source
from ..events import Working
from .run import Run


async def read_sources(run: Run, sources: Sequence[str | Source]) -> tuple[Source, ...]:
    """Raises `InputError` for one that cannot be read."""
    read = [s if isinstance(s, Source) else await _read(run, s) for s in sources]
    keys.refuse_in(*(source.text for source in read))
    return tuple(read)


async def _read(run: Run, place: str) -> Source:
    async def fetch() -> Source:
        from ..sources.reading import read_source  # Few runs have sources.

        run.emit(Working(activity="Reading the sources"))
        return await read_source(place)

    if place not in run.sources:
        key = SOURCES + hashlib.sha256(keys.redact(place).encode()).hexdigest()[:16]
        run.sources[place] = await run.record(key, "", Source, fetch)
    return run.sources[place]
