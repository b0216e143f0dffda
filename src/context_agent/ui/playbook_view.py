"""A user's playbooks: finding one, searching it and showing it."""

import logging

from .._support.errors import InputError
from ..playbook.bullets import Playbook
from ..playbook.chain import Chain, names
from ..playbook.shelf import Shelf
from ..playbook.tuning import Tuning
from .rendering import filled
from .workspace import Desk

BULLETS_SHOWN = 100


def chain_of(desk: Desk, name: str) -> Chain:
    if name not in names(desk.store.database):
        raise InputError(f"There is no playbook {name!r}.")
    return Chain(desk.store.database, name)


def head_of(desk: Desk, name: str) -> Playbook:
    return chain_of(desk, name).head()


async def shelf_view(desk: Desk, name: str = "", question: str = "") -> str:
    """The named playbook or else the first; with a question, the bullets that it would get."""
    known = names(desk.store.database)
    playbook = head_of(desk, name if name in known else known[0]) if known else None
    bullets = playbook.bullets[:BULLETS_SHOWN] if playbook else ()
    if playbook and (question := question.strip()):
        shelf = Shelf(playbook.name, desk.store, Tuning.of(), logging.getLogger(__package__).info)
        [hits] = await shelf.search(playbook, [question])
        bullets = tuple(hit.bullet for hit in hits)
    return filled(
        "playbooks.html.jinja", names=known, playbook=playbook, bullets=bullets, question=question
    )
