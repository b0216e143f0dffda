"""The panel that shows one run, and does what its buttons ask. Each tab has one."""

import gradio as gr
from fastapi import APIRouter
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

from .._support.errors import InputError
from .rendering import filled
from .review_form import edited, edition
from .run_views import run_view
from .widgets import Event, Updates, Wiring, view

routes = APIRouter()
OUTDATED = "These criteria were changed in another tab. Here they are as they stand now."


@routes.get("/panel/{run_id}")
async def as_it_stands(request: Request, run_id: str) -> Response:
    """Not an event, whose late answer would replace a run that the user has opened since."""
    return PlainTextResponse(await run_view(request.state.desk, run_id))


def panel(wire: Wiring, tab: str) -> gr.HTML:
    shown = view(filled("placeholder.html.jinja", tab=tab), elem_id=f"{tab}-panel")

    async def act(event: Event) -> Updates:
        desk, form = event.desk, event.form
        run_id, action = form.get("run", ""), form.get("action")
        if "edition" in form and action in ("save", "start"):
            order = desk.order(run_id)
            if form["edition"] != edition(order):
                return {shown: await run_view(desk, run_id)} | wire.say(OUTDATED)
            desk.amend(run_id, edited(order, form, desk.connections))
        match action:
            case "start":
                try:
                    await desk.start(run_id)
                except InputError as error:  # The edits are saved, so the form is drawn anew.
                    return {shown: await run_view(desk, run_id)} | wire.say(error)
            case "stop":
                await desk.stop(run_id)
            case "revise":
                run_id = desk.revise(run_id, form.get("feedback", ""))
            case "delete":
                desk.delete(run_id)
                return {shown: filled("placeholder.html.jinja", tab=tab)}
        return {shown: await run_view(desk, run_id)}

    wire(shown.submit, act, [shown])
    return shown
