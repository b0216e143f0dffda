"""JSON Schemas for answers. Every string and list has a cap, or a small model may never stop."""

from collections.abc import Mapping

from pydantic import JsonValue

Schema = dict[str, JsonValue]


def record(fields: Mapping[str, Schema]) -> Schema:
    return {
        "type": "object",
        "properties": dict(fields),
        "required": list(fields),
        "additionalProperties": False,
    }


def string(longest: int) -> Schema:
    return {"type": "string", "maxLength": longest}


def choice(*options: str) -> Schema:
    return {"type": "string", "enum": list(options)}


def several(item: Schema, fewest: int, most: int) -> Schema:
    return {"type": "array", "items": item, "minItems": fewest, "maxItems": most}
