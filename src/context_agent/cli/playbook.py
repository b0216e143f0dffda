"""`context-agent playbook`: the commands that call a model."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from .options import ModelFlags, StoreFlag, flag, with_groups

app = typer.Typer(no_args_is_help=True, help="Learn a playbook from examples, use it, export it.")

Rows = Annotated[Path, typer.Argument(help="A CSV, TSV or JSONL table.", show_default=False)]
Question = Annotated[str, typer.Argument(help="In quotes.", show_default=False)]


@dataclass(frozen=True)
class PlaybookFlags(StoreFlag):
    playbook: Annotated[str, flag("Its name (default).", "Store")] = "default"


@dataclass(frozen=True)
class TaskFlags:
    instructions: Annotated[str | None, flag("What the task is.", "Task")] = None
    choices: Annotated[list[str] | None, flag("The only answers, with commas between.", "Task")] = (
        None
    )
    reasoning: Annotated[bool | None, flag("Reason before answering.", "Task")] = None
    top_k: Annotated[int | None, flag("Bullets in each prompt (5).", "Task", min=1)] = None


@dataclass(frozen=True)
class TableFlags:
    question_column: Annotated[str | None, flag("If not `question`.", "Table")] = None
    answer_column: Annotated[str | None, flag("If not `answer`.", "Table")] = None
    criterion: Annotated[
        list[str] | None, flag("What every answer must meet; then rows need no answer.", "Table")
    ] = None


class Reflect(StrEnum):
    wrong = "wrong"
    all = "all"


class RefineMode(StrEnum):
    proactive = "proactive"
    lazy = "lazy"


@dataclass(frozen=True)
class LearningFlags:
    batch_size: Annotated[int, flag("Rows answered side by side (1).", "Learning", min=1)] = 1
    reflect_iterations: Annotated[
        int, flag("Rounds of reflection (1).", "Learning", min=1, max=10)
    ] = 1
    reflect: Annotated[Reflect, flag("Which answers to reflect on (wrong).", "Learning")] = (
        Reflect.wrong
    )
    dedup_threshold: Annotated[
        float | None, flag("The similarity that nominates a pair.", "Learning", min=0, max=1)
    ] = None
    refine_mode: Annotated[RefineMode | None, flag("When to prune (proactive).", "Learning")] = None


@dataclass(frozen=True)
class ShowFlags:
    json: Annotated[bool, flag("Print JSON.", "Output", "--json")] = False
    report: Annotated[Path | None, flag("Write a .html, .md or JUnit .xml report.", "Output")] = (
        None
    )
    quiet: Annotated[bool, flag("Say nothing but errors.", "Output", "--quiet", "-q")] = False
    verbose: Annotated[bool, flag("Show answers and deltas.", "Output", "--verbose", "-v")] = False


@app.command()
@with_groups
def train(
    task: TaskFlags,
    table: TableFlags,
    learning: LearningFlags,
    show: ShowFlags,
    models: ModelFlags,
    where: PlaybookFlags,
    rows: Rows,
    validation: Annotated[
        Path | None,
        flag("Rows that choose the revision to end on.", "Table", "--validation", "--val"),
    ] = None,
    epochs: Annotated[int, flag("Passes over the rows (1).", "Learning", min=1, max=1000)] = 1,
) -> None:
    """Learn from a table of examples."""
    from ..app.jobs.playbook import read, start

    held_out = read(validation, table) if validation else ()
    fields = {"rows": read(rows, table), "validation": held_out, "epochs": epochs}
    raise typer.Exit(start("train", fields, task, show, models, where, table, learning))


@app.command()
@with_groups
def rollout(
    task: TaskFlags,
    table: TableFlags,
    learning: LearningFlags,
    show: ShowFlags,
    models: ModelFlags,
    where: PlaybookFlags,
    rows: Rows,
) -> None:
    """Learn online: answer each row first, then learn from its answer or feedback."""
    from ..app.jobs.playbook import read, start

    fields = {"schedule": "online", "rows": read(rows, table, labelled=False)}
    raise typer.Exit(start("rollout", fields, task, show, models, where, table, learning))


@app.command("eval")
@with_groups
def evaluate(
    task: TaskFlags,
    table: TableFlags,
    show: ShowFlags,
    models: ModelFlags,
    where: PlaybookFlags,
    rows: Rows,
    compare: Annotated[bool, flag("Answer with no playbook too.", "Task", "--compare")] = False,
) -> None:
    """Score the playbook on a table. Nothing is learned."""
    from ..app.jobs.playbook import read, start

    fields = {"schedule": "evaluate", "rows": read(rows, table), "compare": compare}
    raise typer.Exit(start("eval", fields, task, show, models, where, table))


@app.command()
@with_groups
def ask(
    task: TaskFlags, show: ShowFlags, models: ModelFlags, where: PlaybookFlags, question: Question
) -> None:
    """Answer one question with the playbook."""
    from ..app.jobs.playbook import start

    fields = {"schedule": "evaluate", "rows": [question]}
    raise typer.Exit(start("ask", fields, task, show, models, where))
