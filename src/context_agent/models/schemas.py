"""JSON Schemas for answers. Every string and list has a cap, or a small model may never stop."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import JsonValue

Schema = dict[str, JsonValue]
OURS = "context_agent_answer"
"""The name under which a schema that was made here is sent."""


def record(fields: Mapping[str, Schema]) -> Schema:
    return {
        "type": "object",
        "properties": dict(fields),
        "required": list(fields),
        "additionalProperties": False,
    }


def string(longest: int, shortest: int = 0) -> Schema:
    return {"type": "string", "maxLength": longest, **({"minLength": shortest} if shortest else {})}


def opening_with(openings: Sequence[str], longest: int) -> Schema:
    """The openings are plain words."""
    return string(longest) | {"pattern": f"^({'|'.join(openings)})"}


def string_or_number(longest: int) -> Schema:
    """A model that means to write a number, and is made to open a string, writes nonsense."""
    return {"anyOf": [string(longest), {"type": "number"}]}


def choice(*options: str) -> Schema:
    return {"type": "string", "enum": list(options)}


def several(item: Schema, fewest: int, most: int) -> Schema:
    return {"type": "array", "items": item, "minItems": fewest, "maxItems": most}


def in_order(*items: Schema) -> Schema:
    return {"type": "array", "prefixItems": list(items), "minItems": len(items), "items": False}


def grammar(schema: Schema) -> str:
    """One of these schemas as a llama.cpp grammar for JSON on one line.

    llama.cpp's own conversion lets the model indent, which takes a quarter of its time.
    """
    lengths: set[tuple[int, int]] = set()
    root = _rule(schema, lengths)
    # Strings get rules of their own: llama.cpp refuses one long repetition inside another.
    strings = [
        f"string-{shortest}-{longest} ::= character{{{shortest},{longest}}}"
        for shortest, longest in sorted(lengths)
    ]
    character = r'character ::= [^"\\\x00-\x1f] | "\\" ["\\/nt]'
    return "\n".join([f"root ::= {root}", *strings, character])


def _rule(schema: Any, lengths: set[tuple[int, int]]) -> str:
    """It adds to `lengths` the least and the most characters of each string that it names."""
    if "anyOf" in schema:
        return f"({' | '.join(_rule(option, lengths) for option in schema['anyOf'])})"
    if "enum" in schema:
        return f"({' | '.join(_literal(_literal(option)) for option in schema['enum'])})"
    if schema["type"] == "string":
        shortest, longest = schema.get("minLength", 0), schema["maxLength"]
        lengths.add((shortest, longest))
        openings = " | ".join(map(_literal, schema.get("pattern", "").strip("^()").split("|")))
        return rf'"\"" ({openings}) string-{shortest}-{longest} "\""'
    if schema["type"] == "number":
        return '"-"? ("0" | [1-9] [0-9]{0,17}) ("." [0-9]{1,12})?'
    if "prefixItems" in schema:
        return '"[" ' + ' ", " '.join(_rule(s, lengths) for s in schema["prefixItems"]) + ' "]"'
    if schema["type"] == "array":
        item, fewest, most = _rule(schema["items"], lengths), schema["minItems"], schema["maxItems"]
        items = f'({item} (", " {item}){{{max(fewest - 1, 0)},{most - 1}}})'
        return f'"[" {items}{"" if fewest else "?"} "]"'
    fields = (
        f"{_literal(f'{_literal(name)}: ')} {_rule(field, lengths)}"
        for name, field in schema["properties"].items()
    )
    return '"{" ' + ' ", " '.join(fields) + ' "}"'


def _literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
