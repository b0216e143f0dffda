"""Asking a model which connections a request needs."""

from pydantic import BaseModel, JsonValue

from .framing import framed, listed, paragraphs
from .models.schemas import choice, record, several, string
from .run import Run

INSTRUCTIONS = """\
You choose tools for a writer. Choose a connection only if the request cannot be answered well \
without facts or actions that it gives. Most requests need none. Answer with one line of JSON:
{"needs": "what must be looked up or done, or nothing", "connections": ["key"]}"""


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
        ),
        answer_tokens=200,
        schema=record(
            {"needs": string(120), "connections": several(choice(*offered), 0, len(offered))}
        ),
    )
    chosen = reply.parse(Choice)
    return [key for key in offered if chosen and key in chosen.connections]
