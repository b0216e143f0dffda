"""The panel that shows one run, and does what its buttons ask. Each tab has one."""

import gradio as gr

from .drawing import filled
from .editing import edited
from .showing import run_view
from .widgets import Event, Updates, Wiring, view


def panel(wire: Wiring, tab: str) -> gr.HTML:
    shown = view(filled("placeholder.html.jinja", tab=tab), elem_id=f"{tab}-panel")

    async def act(event: Event) -> Updates:
        desk, form = event.desk, event.form
        run_id, action = form.get("run", ""), form.get("action")
        if "reviewed" in form and action in ("save", "start"):
            desk.amend(run_id, edited(desk.order(run_id), form, desk.connections))
        match action:
            case "start":
                await desk.start(run_id)
            case "stop":
                await desk.stop(run_id)
            case "revise":
                run_id = desk.revise(run_id, form.get("feedback", ""))
            case "delete":
                desk.delete(run_id)
                return {shown: filled("placeholder.html.jinja", tab=tab)}
        return {shown: await run_view(desk, run_id)}

    wire(shown.submit, act, [shown])
    wire(shown.poll, act, [shown], by_user=False)
    return shown
