"""What changed between two texts: for `patch`, and for people."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from .alignment import Change, changes

CONTEXT = 3
MOST_MARKED = 100_000
"""A changed passage of more characters than this is shown without its words marked."""

# Only "\n" ends a line for `patch`; `str.splitlines` knows ten more ways.
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_WORD = re.compile(r"\s*(?:\w+|\S)|\s+")
_NEEDS_QUOTING = re.compile(r'[\x00-\x1f"\\]')


class Block(NamedTuple):
    """Consecutive lines that were all kept, all removed or all added."""

    sign: Literal[" ", "-", "+"]
    lines: Sequence[str]


class Hunk(NamedTuple):
    span: Change
    blocks: list[Block]


class Piece(NamedTuple):
    text: str
    changed: bool = False


class Passage(NamedTuple):
    sign: Literal[" ", "-", "+"]
    pieces: list[Piece]


def unified_diff(before: str, after: str, name: str) -> str:
    """A patch that turns the file `name` from one text into the other; empty if they are equal."""
    if before == after:
        return ""
    parts = [f"--- {_label(name)}\n+++ {_label(name)}\n"]
    for span, blocks in _hunks(before, after):
        old, new = _range(span.start, span.stop), _range(span.new_start, span.new_stop)
        parts.append(f"@@ -{old} +{new} @@\n")
        parts += (
            sign + line if line.endswith("\n") else f"{sign}{line}\n\\ No newline at end of file\n"
            for sign, lines in blocks
            for line in lines
        )
    return "".join(parts)


def word_diff(before: str, after: str) -> Iterator[tuple[int, list[Passage]]]:
    """Each hunk's first line in `before`, and its passages with the changed words marked."""
    for span, blocks in _hunks(before, after):
        texts = ["".join(block.lines) for block in blocks]
        passages = [Passage(" ", [Piece(texts[0])])]
        for old, new, same in zip(texts[1::3], texts[2::3], texts[3::3], strict=True):
            removed, added = _marked(old, new)
            passages += Passage("-", removed), Passage("+", added), Passage(" ", [Piece(same)])
        yield span.start + 1, [p for p in passages if any(piece.text for piece in p.pieces)]


def _hunks(before: str, after: str) -> Iterator[Hunk]:
    """Each has context, then (removed, added, context) for each change. A block may be empty."""
    old, new = _LINE.findall(before), _LINE.findall(after)
    groups: list[list[Change]] = []
    for change in changes(old, new):
        if not groups or change.start - groups[-1][-1].stop > 2 * CONTEXT:
            groups.append([])
        groups[-1].append(change)
    for group in groups:
        first, last = group[0], group[-1]
        lead, trail = min(CONTEXT, first.start), min(CONTEXT, len(old) - last.stop)
        span = Change(
            first.start - lead, last.stop + trail, first.new_start - lead, last.new_stop + trail
        )
        blocks = [Block(" ", old[span.start : first.start])]
        for change, until in zip(group, [*(c.start for c in group[1:]), span.stop], strict=True):
            blocks += (
                Block("-", old[change.start : change.stop]),
                Block("+", new[change.new_start : change.new_stop]),
                Block(" ", old[change.stop : until]),
            )
        yield Hunk(span, blocks)


def _marked(before: str, after: str) -> tuple[list[Piece], list[Piece]]:
    if not before or not after or len(before) + len(after) > MOST_MARKED:
        return [Piece(before)], [Piece(after)]
    old, new = _WORD.findall(before), _WORD.findall(after)
    found = changes(old, new)
    return (
        _pieces(old, [(change.start, change.stop) for change in found]),
        _pieces(new, [(change.new_start, change.new_stop) for change in found]),
    )


def _pieces(words: list[str], changed: list[tuple[int, int]]) -> list[Piece]:
    pieces: list[Piece] = []
    done = 0
    for start, stop in changed:
        text = "".join(words[start:stop])
        marked = text.lstrip() or text
        pieces += Piece("".join(words[done:start]) + text.removesuffix(marked)), Piece(marked, True)
        done = stop
    return [piece for piece in [*pieces, Piece("".join(words[done:]))] if piece.text]


def _range(start: int, stop: int) -> str:
    """A line range for a hunk's header. An empty range is named by the line before it."""
    return f"{start + (stop > start)},{stop - start}"


def _label(name: str) -> str:
    """A file's name as `patch` and `git apply` read it."""
    if _NEEDS_QUOTING.search(name):
        return '"' + _NEEDS_QUOTING.sub(lambda found: f"\\{ord(found[0]):03o}", name) + '"'
    return f"{name}\t" if " " in name else name
