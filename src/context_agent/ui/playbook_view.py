"""The card that lists a user's playbooks, and shows or searches one of them."""

import logging

from .._support.errors import InputError
from ..playbook.bullets import Playbook
from ..playbook.history import PlaybookHistory, names
from ..playbook.open_playbook import OpenPlaybook
from ..playbook.tuning import Tuning
from .rendering import render
from .workspace import Workspace

BULLETS_SHOWN = 100


def revisions_of(workspace: Workspace, name: str) -> PlaybookHistory:
    if name not in names(workspace.store.database):
        raise InputError(f"There is no playbook {name!r}.")
    return PlaybookHistory(workspace.store.database, name)


def current_playbook(workspace: Workspace, name: str) -> Playbook:
    return revisions_of(workspace, name).head()


async def playbook_view(workspace: Workspace, name: str = "", question: str = "") -> str:
    """Draw the named playbook, or else the first. A question narrows it to the bullets found."""
    known = names(workspace.store.database)
    playbook = current_playbook(workspace, name if name in known else known[0]) if known else None
    bullets = playbook.bullets[:BULLETS_SHOWN] if playbook else ()
    if playbook and (question := question.strip()):
        opened = OpenPlaybook(
            playbook.name, workspace.store, Tuning.of(), logging.getLogger(__package__).info
        )
        [hits] = await opened.search(playbook, [question])
        bullets = tuple(hit.bullet for hit in hits)
    return render(
        "playbooks.html.jinja", names=known, playbook=playbook, bullets=bullets, question=question
    )
