"""Our schemas, rewritten into the part of JSON Schema that a server takes."""

from collections.abc import Callable
from typing import Any

from .schemas import Schema

Dialect = Callable[[Schema], Schema]

LONGEST_REPETITION = 1999
"""llama.cpp cannot parse a grammar with a longer one, and Ollama's runner then crashes."""
_CAPS = ("minLength", "maxLength", "pattern", "minItems", "maxItems")


def for_grammar(schema: Schema) -> Schema:
    """For llama.cpp and Ollama, which make a grammar of it. It keeps the caps."""
    node = _with_children(schema, for_grammar)
    if node.get("maxLength", 0) > LONGEST_REPETITION:
        del node["maxLength"]
    if "pattern" in node:  # It must match the whole string, and replaces the other rules.
        node["pattern"] += rf'[^"\\\x00-\x1f]{{0,{node.pop("maxLength", "")}}}$'
    if "prefixItems" in node:
        del node["items"]
        node["maxItems"] = len(node["prefixItems"])
    return node


def for_provider(schema: Schema) -> Schema:
    """The shape alone. Claude refuses caps, Gemini some, and a large model stops without them."""
    node = _with_children(schema, for_provider)
    if options := node.pop("prefixItems", None):
        node["items"] = {"anyOf": options}
    # Gemini refuses an empty option, and OpenAI one with a quotation mark or a line break.
    if any(not option or {'"', "\n"} & set(option) for option in node.get("enum", ())):
        del node["enum"]
    return {keyword: value for keyword, value in node.items() if keyword not in _CAPS}


def _with_children(schema: Schema, rewrite: Dialect) -> dict[str, Any]:
    node: dict[str, Any] = dict(schema)
    if "properties" in node:
        node["properties"] = {name: rewrite(field) for name, field in node["properties"].items()}
    if node.get("items"):
        node["items"] = rewrite(node["items"])
    for keyword in node.keys() & {"anyOf", "prefixItems"}:
        node[keyword] = [*map(rewrite, node[keyword])]
    return node
