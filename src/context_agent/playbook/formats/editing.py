"""What a person's edit of a playbook's text means."""

from ..._support.errors import InputError
from ..bullets import Bullet, Playbook, normalized, without_labels
from ..merge import Add, Delta, Patch, Retire
from .text import WrittenBullet, lines_of, parse_bullets, section_name

_NAME = "The edited playbook"


def edited(playbook: Playbook, text: str) -> Delta:
    """The changes that turn `as_text(playbook)` into `text`. The order of lines is not kept."""
    written = list(parse_bullets(text, _NAME, typed=True))
    by_id = {bullet.id: bullet for bullet in playbook.bullets}
    for entry in written:
        _check(entry, by_id.get(entry.id or ""))
    kept = _kept(playbook, written)
    kept_lines = {entry.line for entry in kept.values()}
    retired = [Retire(id=id) for id in by_id if id not in kept]
    patches = [patch for id, entry in kept.items() if (patch := _patch(by_id[id], entry))]
    added = [Add(section=e.section, text=e.text) for e in written if e.line not in kept_lines]
    return Delta(changes=(*retired, *patches, *added))


def _check(entry: WrittenBullet, bullet: Bullet | None) -> None:
    where = f"{_NAME}, line {entry.line}"
    helpful, harmful = (bullet.helpful, bullet.harmful) if bullet else (0, 0)
    if entry.counts not in (None, (helpful, harmful)):
        whose = "Put back" if bullet else f"{entry.id} is a new id, so write"
        raise InputError(
            f"{where}: counters are kept by training. {whose} helpful={helpful} harmful={harmful}."
        )
    is_unchanged = bullet and _visible(bullet.text) == _visible(entry.text)
    if not is_unchanged and not normalized(without_labels(entry.text)):
        raise InputError(f"{where}: the bullet has no text. Write some, or delete the line.")


def _kept(playbook: Playbook, written: list[WrittenBullet]) -> dict[str, WrittenBullet]:
    """The entry that stands for each bullet that is left, by its id.

    The same text counts for more than the same id, so that a line which was copied, or which lost
    its id, leaves the counts with the lesson that earned them.
    """
    texts = {bullet.id: normalized(bullet.text) for bullet in playbook.bullets}
    ids = {text: id for id, text in texts.items()}
    claims = [
        *((e.id, e) for e in written if texts.get(e.id or "") == normalized(e.text)),
        *((ids.get(normalized(e.text)), e) for e in written),
        *((e.id, e) for e in written),
    ]
    kept: dict[str, WrittenBullet] = {}
    taken = set[int]()
    for id, entry in claims:
        if id in texts and id not in kept and entry.line not in taken:
            kept[id] = entry
            taken.add(entry.line)
    return kept


def _patch(bullet: Bullet, entry: WrittenBullet) -> Patch | None:
    text = entry.text if _visible(entry.text) != _visible(bullet.text) else ""
    section = entry.section if entry.section != section_name(bullet.section) else ""
    return Patch(id=bullet.id, text=text, section=section) if text or section else None


def _visible(text: str) -> list[str]:
    """The text without what editors change unasked: line endings and trailing spaces."""
    return [line.rstrip() for line in lines_of(text.strip())]
