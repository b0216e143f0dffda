"""The names of a table's columns, which people type in any case and spacing."""

import re
from collections import Counter
from collections.abc import Iterable

from .._support.errors import InputError


def column_key(name: str) -> str:
    """Equal for names that differ only in case and spacing, as `Case ID` and `case_id` do."""
    return re.sub(r"[\s_\-\ufeff\u200b]+", "", name.casefold())


def listed(names: Iterable[str]) -> str:
    """Names of columns or sheets, for a message."""
    shown = [repr(name[:40]) for name in names]
    return ", ".join(shown[:20] + ["…"] * (len(shown) > 20)) or "none"


def refuse_repeats(names: Iterable[str], where: str) -> None:
    by_key = [(column_key(name), name) for name in names]
    times = Counter(key for key, _ in by_key)
    for key, name in by_key:
        if key and times[key] > 1:
            raise InputError(f"{where}: the column {name!r} is there twice. Rename or remove one.")
