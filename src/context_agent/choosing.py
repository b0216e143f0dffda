"""Asking a model which connections a request needs."""

from pydantic import BaseModel, JsonValue

from .framing import framed, listed, paragraphs
from .models.schemas import choice, record, several, string
from .run import Run

INSTRUCTIONS = """\
You choose tools for a writer, who has general knowledge but cannot see the user's machine, data \
or calendar. Choose a connection only if the request asks for a fact or an action that it gives. \
Writing, explaining and editing need none. Answer with one line of JSON:
{"needs": "what must be looked up or done, or nothing", "connections": ["key"]}"""
# Without a question after the request, a small model hardly ever chooses a connection.
QUESTION = """\
What must be looked up or done for this request, if anything, and which connection gives it?"""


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
        schema=record(
            {"needs": string(120), "connections": several(choice(*offered), 0, len(offered))}
        ),
    )
    chosen = reply.parse(Choice)
    return [key for key in offered if chosen and key in chosen.connections]
