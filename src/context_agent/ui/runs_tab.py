"""The second tab: past runs, to read, resume and revise."""

import gradio as gr

from .run_panel import panel
from .run_views import list_view, run_view
from .widgets import Event, Updates, Wiring, view


def runs_tab(tab: gr.Tab, wire: Wiring) -> None:
    with gr.Row():
        with gr.Column(scale=2, min_width=300):
            listed = view(elem_id="runs")
        with gr.Column(scale=3, min_width=300):
            shown = panel(wire, "runs")

    async def on_choice(event: Event) -> Updates:
        if run_id := event.form.get("run"):
            opened = await run_view(event.workspace, run_id)
            return {listed: list_view(event.workspace, run_id), shown: opened}
        return {listed: list_view(event.workspace, start=int(event.form.get("start", 0)))}

    async def refresh(event: Event) -> Updates:
        return {listed: list_view(event.workspace, event.form.get("run", ""))}

    wire(listed.submit, on_choice, [listed, shown])
    wire(tab.select, refresh, [listed], by_user=False)
    wire(shown.settled, refresh, [listed], by_user=False)
