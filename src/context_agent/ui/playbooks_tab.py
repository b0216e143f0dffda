"""The third tab: training a playbook from a table, searching it and exporting it."""

import asyncio

import gradio as gr

from .._support.errors import InputError
from ..app.jobs.playbook import PlaybookJob
from ..app.output import Output
from ..playbook.program import PlaybookProgram
from ..rows.reading import Row
from .playbook_view import playbook_view, revisions_of
from .run_panel import panel
from .run_views import run_view
from .site import Site
from .uploads import received
from .widgets import Event, Updates, Wiring, model_field, picker, view

MOST_PASSES = 10
LONGEST_NAME = 90


def playbooks_tab(tab: gr.Tab, wire: Wiring, site: Site) -> None:
    with gr.Row():
        with gr.Column(scale=2, min_width=300, elem_classes="ca-form"):
            name = gr.Textbox(label="Playbook", placeholder="A new name, or one to train further")
            task = gr.Textbox(
                label="What the task is",
                lines=2,
                placeholder="Optional: Say which department should answer the message.",
            )
            table = picker(
                "Upload the examples", "CSV or .xlsx with the columns question and answer"
            )
            held_out = picker("Add validation rows", "Other examples, to test what was learned")
            passes = gr.Slider(1, MOST_PASSES, step=1, label="Passes over the examples", buttons=[])
            model = model_field(site)
            with gr.Accordion("More about the table", open=False):
                question = gr.Textbox(label="Column of the questions", placeholder="question")
                answer = gr.Textbox(label="Column of the answers", placeholder="answer")
                choices = gr.Textbox(label="The only possible answers, one on each line", lines=2)
            prepare = gr.Button("Prepare training", variant="primary")
        with gr.Column(scale=3, min_width=300):
            shown = panel(wire, "playbooks")
            playbooks = view(elem_id="playbooks")

    def rows_of(event: Event, field: gr.HTML) -> list[Row]:
        columns = event.text(question), event.text(answer)
        return [row for file in received(event.values[field]) for row in file.as_rows(*columns)]

    async def on_prepare(event: Event) -> Updates:
        if not 0 < len(playbook := event.text(name).strip()) <= LONGEST_NAME:
            raise InputError(f"Give the playbook a name, of up to {LONGEST_NAME} characters.")
        if not (rows := await asyncio.to_thread(rows_of, event, table)):
            raise InputError("Upload a table of examples, with a question and its answer in a row.")
        program = PlaybookProgram(
            name=f"train {playbook}",
            playbook=playbook,
            generator_instructions=event.text(task).strip(),
            rows=rows,
            validation=await asyncio.to_thread(rows_of, event, held_out),
            epochs=event.values[passes],
            choices=[c.strip() for c in event.text(choices).splitlines() if c.strip()] or None,
        )
        job, workspace = PlaybookJob.of(program, Output()), event.workspace
        # A bad row is refused before a run is on record.
        await workspace.estimate(job, event.text(model))
        return {shown: await run_view(workspace, workspace.prepare(job, event.text(model)))}

    async def on_playbooks(event: Event) -> Updates:
        form, playbook = event.form, event.form.get("playbook", "")
        if revision := form.get("revision"):
            if not (revision.isdecimal() and len(revision) < 10):
                raise InputError("A revision is a whole number.")
            revisions_of(event.workspace, playbook).move(int(revision))
        return {playbooks: await playbook_view(event.workspace, playbook, form.get("question", ""))}

    fields = [name, task, table, held_out, passes, model, question, answer, choices]
    wire(prepare.click, on_prepare, [shown], fields)
    wire(playbooks.submit, on_playbooks, [playbooks])
    wire(tab.select, on_playbooks, [playbooks], by_user=False)
    wire(shown.settled, on_playbooks, [playbooks], by_user=False)
