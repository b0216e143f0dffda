"""Asking a model which connections a request needs."""

from pydantic import BaseModel, JsonValue

from .._support.prompt_parts import framed, listed, paragraphs
from ..engine.run import Run
from ..models.schemas import choice, record, several

INSTRUCTIONS = """\
You choose tools for a writer, who has general knowledge but cannot see the user's machine, data \
or calendar. Writing, explaining and editing need no tool. Answer with one line of JSON.
For "Write a poem about rain": {"needs": "general knowledge alone", "connections": []}
For "Is it raining at my house?": {"needs": "a tool", "connections": ["tool:weather"]}
For "Make this script faster": {"needs": "general knowledge alone", "connections": []}"""
# Asked openly what is needed, a small model answers "none" or names a tool, whatever the request.
QUESTION = "Is general knowledge alone enough for this request, or does it need a tool?"
NEEDS = choice("general knowledge alone", "a tool")


class Choice(BaseModel):
    connections: list[str]


async def choose_connections(run: Run, request: str) -> list[str]:
    known: dict[str, JsonValue] = {key: c.description for key, c in run.connections.items()}
    offered = run.fixed("bootstrap/offered", known)
    if not offered:
        return []
    reply = await run.ask(
        "bootstrap/connections",
        "bootstrap",
        INSTRUCTIONS,
        paragraphs(
            listed("Connections:", [f'"{key}": {about}' for key, about in offered.items()]),
            framed("request", request),
            QUESTION,
        ),
        answer_tokens=200,
        schema=record({"needs": NEEDS, "connections": several(choice(*offered), 0, len(offered))}),
    )
    chosen = reply.parse(Choice)
    return [key for key in offered if chosen and key in chosen.connections]
