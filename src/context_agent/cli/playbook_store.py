"""`context-agent playbook`: the commands that call no chat model."""

import os
import subprocess
import tempfile
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from .._support.errors import InputError
from .options import StoreFlag, with_groups
from .playbook import PlaybookFlags, Question, existing
from .playbook import app as app
from .runs import AsJson


class Format(StrEnum):
    skill = "skill"
    json = "json"
    text = "text"


@app.command()
@with_groups
def retrieve(
    where: PlaybookFlags,
    question: Question,
    top_k: Annotated[int | None, typer.Option(min=1, help="How many bullets (5).")] = None,
    json: AsJson = False,
) -> None:
    """Show the bullets that a question gets, with the parts of each score."""
    import asyncio

    from pydantic_core import to_json

    from ..playbook.open_playbook import OpenPlaybook
    from ..playbook.tuning import Tuning
    from .screen import put, say

    playbook = existing(store := where.open(), where.playbook).head()
    shelf = OpenPlaybook(where.playbook, store, Tuning.of(top_k=top_k), say)
    [hits] = asyncio.run(shelf.search(playbook, [question]))
    if json:
        return put(to_json(hits, indent=2).decode())
    for hit in hits:
        parts = hit.model_dump(exclude={"bullet", "score", "matched"})
        put(f"{hit.score:.3f}  {hit.bullet}")
        put("       " + ", ".join(f"{name} {value:.2f}" for name, value in parts.items()))
        if hit.matched != hit.bullet.text:
            put(f'       matched the question "{hit.matched}"')
    return None


@app.command()
@with_groups
def show(
    where: PlaybookFlags,
    revision: Annotated[int | None, typer.Option(min=0, help="If not the head.")] = None,
    json: AsJson = False,
) -> None:
    """Print the playbook."""
    from ..playbook.formats import as_json, as_text
    from .screen import put, say

    chain = existing(where.open(), where.playbook)
    playbook = chain.head() if revision is None else chain.at(revision)
    put(as_json(playbook) if json else as_text(playbook))
    say(f"{playbook.name}, revision {playbook.revision}: {len(playbook.bullets):,} bullets")


@app.command("list")
@with_groups
def list_playbooks(storing: StoreFlag, json: AsJson = False) -> None:
    """List the playbooks in the store."""
    from pydantic_core import to_json

    from ..playbook.history import PlaybookHistory, names
    from .screen import put

    database = storing.open().database
    heads = (PlaybookHistory(database, name).head() for name in names(database))
    listed = [{"name": p.name, "revision": p.revision, "bullets": len(p.bullets)} for p in heads]
    lines = ["{name}, revision {revision}: {bullets:,} bullets".format_map(p) for p in listed]
    put(to_json(listed, indent=2).decode() if json else "\n".join(lines))


@app.command()
@with_groups
def history(where: PlaybookFlags, json: AsJson = False) -> None:
    """List the revisions, oldest first, each with its delta."""
    from pydantic_core import to_json

    from ..playbook.merge import in_words
    from .screen import put

    chain = existing(where.open(), where.playbook)
    if json:
        return put(to_json(chain.history(), indent=2).decode())
    head = chain.head().revision
    for revision in chain.history():
        origin = f"run {revision.run_id}" if revision.run_id else "imported or edited"
        put(
            f"Revision {revision.number}{' (head)' * (revision.number == head)}, from "
            f"{revision.parent}, {revision.made.astimezone():%Y-%m-%d %H:%M}, {origin}"
        )
        put("\n".join(f"  {change}" for change in in_words(revision.delta)))
    return None


@app.command()
@with_groups
def rollback(
    where: PlaybookFlags,
    revision: Annotated[
        int | None, typer.Argument(min=0, help="By default, the head's parent.")
    ] = None,
) -> None:
    """Make another revision the head. No revision is ever removed."""
    from .screen import say

    chain = existing(where.open(), where.playbook)
    head = chain.head().revision
    if revision is None:
        revision = next((r.parent for r in chain.history() if r.number == head), 0)
    chain.move(revision)
    say(f"The head of {chain.name} is now revision {revision}. It was {head}.")


@app.command()
@with_groups
def edit(where: PlaybookFlags) -> None:
    """Edit the playbook as text, in $VISUAL or $EDITOR."""
    from .._support.processes import split
    from ..files.text import read_text
    from ..playbook.formats import as_text, edited
    from ..playbook.merge import in_words
    from .screen import say

    chain = existing(where.open(), where.playbook)
    before = chain.head()
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR")
    descriptor, name = tempfile.mkstemp(prefix="playbook-", suffix=".txt")
    with os.fdopen(descriptor, "w", encoding="utf-8") as file:
        file.write(as_text(before) or "## OTHERS\n")
    try:
        command = split(editor or ("notepad" if os.name == "nt" else "vi"))
        subprocess.run([*command, name], check=True)
        delta = edited(before, read_text(Path(name)).text)
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        raise InputError(
            f"{error}\nThe playbook is unchanged, and your text is in {name}."
        ) from None
    if delta.changes:
        say(
            "\n".join(
                [*in_words(delta), f"That is revision {chain.append(lambda _: delta)[0].revision}."]
            )
        )
    else:
        say("Nothing changed.")
    Path(name).unlink()


@app.command("import")
@with_groups
def import_playbook(
    where: PlaybookFlags, file: Annotated[Path, typer.Argument(show_default=False)]
) -> None:
    """Add the bullets of a file: our JSON or text, or ace-framework's JSON. Repeats are merged."""
    from ..playbook.formats import absorb, read_playbook
    from ..playbook.history import PlaybookHistory
    from ..playbook.tuning import Tuning
    from .screen import say, warn

    imported, chain = read_playbook(file), PlaybookHistory(where.open().database, where.playbook)
    before = chain.head()
    if not chain.begin_with(imported) and absorb(before, imported).changes:
        chain.append(lambda head: absorb(head, imported))
    after = chain.head()
    say(
        f"{after.name}, revision {after.revision}: {len(after.bullets):,} bullets, "
        f"{len(after.bullets) - len(before.bullets):,} of them new."
    )
    if loss := Tuning.of().unasked_loss(after):
        warn(loss)


@app.command()
@with_groups
def export(
    where: PlaybookFlags,
    format: Annotated[Format, typer.Option(help="What to write.")] = Format.skill,
    output: Annotated[
        Path | None,
        typer.Option("--output", "--output-path", "-o", help="Such as finance/SKILL.md."),
    ] = None,
) -> None:
    """Write the playbook as an agent skill, as JSON or as text."""
    from ..playbook import formats
    from .screen import put, say

    playbook = existing(where.open(), where.playbook).head()
    if output:
        return say(
            "\n".join(f"Wrote {path}." for path in formats.export(playbook, format.value, output))
        )
    writers = {"skill": formats.skill_text, "json": formats.as_json, "text": formats.as_text}
    return put(writers[format](playbook))
