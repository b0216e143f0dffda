"""YAML and JSON text as plain JSON values, with limits on nesting and aliases."""

import json
import re
from typing import Any, NoReturn

import yaml
from pydantic import JsonValue

MAX_DEPTH = 100
_TOO_DEEP = f"nested more than {MAX_DEPTH} levels deep"
_TAG = "tag:yaml.org,2002:"

# The plain scalars of YAML 1.2. PyYAML's own are those of 1.1, in which `no` is false,
# `12:30` is 750 and `2024-01-01` is a date that JSON cannot hold.
PLAIN_SCALARS = {
    f"{_TAG}null": re.compile(r"(?:null|Null|NULL|~|)\Z"),
    f"{_TAG}bool": re.compile(r"(?:true|True|TRUE|false|False|FALSE)\Z"),
    f"{_TAG}int": re.compile(r"(?:[-+]?[0-9]+|0o[0-7]+|0x[0-9a-fA-F]+)\Z"),
    f"{_TAG}float": re.compile(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?\Z"),
    f"{_TAG}merge": re.compile(r"<<\Z"),
}


class Malformed(ValueError):
    """The text cannot be parsed. The message is one line, and says where when that is known."""

    def __init__(self, problem: str, line: int | None = None) -> None:
        super().__init__(problem if line is None else f"line {line}: {problem}")


def load_json(text: str) -> JsonValue:
    """Parse strictly: NaN, Infinity and a repeated key are `Malformed`."""
    try:
        value: JsonValue = json.loads(text, object_pairs_hook=_unique, parse_constant=_not_json)
    except json.JSONDecodeError as error:
        raise Malformed(f"{error.msg} (column {error.colno})", error.lineno) from None
    except RecursionError:
        raise Malformed(_TOO_DEEP) from None
    except ValueError as error:
        raise Malformed(str(error)) from None
    return value


def _unique(pairs: list[tuple[str, JsonValue]]) -> dict[str, JsonValue]:
    mapping: dict[str, JsonValue] = {}
    for key, value in pairs:
        if key in mapping:
            raise Malformed(f"the key {key!r} is repeated")
        mapping[key] = value
    return mapping


def _not_json(constant: str) -> NoReturn:
    raise Malformed(f"{constant} is not a JSON value")


def load_yaml(text: str, *, typed_only_under: str | None = None) -> list[JsonValue]:
    """Parse every document, or raise `Malformed`. Keys are text; a tag such as `!Ref` is dropped.

    With `typed_only_under`, numbers and booleans stay as they were typed, as text, everywhere
    but below that key.
    """
    builder = _Builder(text, typed_only_under)
    try:
        nodes = yaml.compose_all(text, Loader=_Composer)
        return [builder.value(node, 0, typed=typed_only_under is None) for node in nodes]
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        raise Malformed(_cause(error, text), line) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise Malformed(f"the character U+{error.character:04X} is not allowed", line) from None
    except (ValueError, OverflowError) as error:  # Also an escape or a number that is out of range.
        raise Malformed(str(error)) from None


def _cause(error: yaml.MarkedYAMLError, text: str) -> str:
    """PyYAML's complaint, with the slip that usually lies behind it."""
    problem = error.problem or "cannot be parsed"
    if re.match(r"\s*```", text):
        return "a Markdown code fence is not YAML; remove the ``` lines"
    if re.match(r"\s*/[/*]", text):
        return "a comment starts with '#' in YAML, and JSON has none"
    if slip := re.search(r"(?m)(?:^ *-?|:)\xa0", text):
        line = text.count("\n", 0, slip.start()) + 1
        return f"{problem}; replace the no-break space on line {line} with a plain one"
    if "'\\t'" in problem:
        return "a tab is used where YAML needs spaces"
    if problem.startswith("mapping values are not allowed"):
        return f"{problem}; check the indentation, and quote text that contains ': '"
    if "unknown escape" in problem:
        return f"{problem}; put text with backslashes in single quotes"
    if error.context and error.context_mark:
        return f"{problem} ({error.context} from line {error.context_mark.line + 1})"
    return problem


class _Composer(yaml.BaseLoader):
    depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        event = self.peek_event()  # type: ignore[no-untyped-call]
        if self.depth > MAX_DEPTH:
            raise Malformed(_TOO_DEEP, event.start_mark.line + 1)
        if not isinstance(event, yaml.AliasEvent):
            self.anchors.pop(event.anchor, None)  # YAML lets an anchor be set again.
        self.depth += 1
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node


for _tag, _pattern in PLAIN_SCALARS.items():
    _Composer.add_implicit_resolver(_tag, _pattern, None)


class _Builder:
    """Turns nodes into values, and pays for each, so that aliases cannot multiply without end."""

    def __init__(self, text: str, typed_key: str | None) -> None:
        self.allowance = 1_000_000 + 20 * len(text)
        self.typed_key = typed_key

    def value(self, node: yaml.Node, depth: int, *, typed: bool) -> JsonValue:
        self.allowance -= 10 + len(node.value)
        if self.allowance < 0:
            raise Malformed("aliases expand to too much data", _line(node))
        if depth > MAX_DEPTH:
            raise Malformed(_TOO_DEEP, _line(node))
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, depth + 1, typed=typed)
        if isinstance(node, yaml.SequenceNode):
            return [self.value(item, depth + 1, typed=typed) for item in node.value]
        return _scalar(node, typed=typed)

    def _mapping(self, node: yaml.MappingNode, depth: int, *, typed: bool) -> JsonValue:
        own: dict[str, JsonValue] = {}
        merged: dict[str, JsonValue] = {}
        for key_node, value_node in node.value:
            if not isinstance(key_node, yaml.ScalarNode):
                problem = "a key must be text; quote a value that starts with '{'"
                raise Malformed(problem, _line(key_node))
            key = _text(key_node)
            value = self.value(value_node, depth, typed=typed or key == self.typed_key)
            if key_node.tag == f"{_TAG}merge":
                for source in value if isinstance(value, list) else [value]:
                    if not isinstance(source, dict):
                        raise Malformed("'<<' can merge only mappings", _line(key_node))
                    merged = source | merged
            elif key in own:
                raise Malformed(f"the key {key!r} is repeated", _line(key_node))
            else:
                own[key] = value
        return merged | own


def _scalar(node: yaml.Node, *, typed: bool) -> JsonValue:
    text = _text(node)
    match node.tag.removeprefix(_TAG):
        case "null":
            return None
        case "bool" if typed:
            return text.lower() == "true"
        case "int" if typed:
            return int(text, 0 if text.startswith(("0o", "0x")) else 10)
        case "float" if typed:
            return float(text)
    return text


def _text(node: yaml.Node) -> str:
    # JSON escapes an emoji as two surrogates, which PyYAML leaves apart.
    return str(node.value).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _line(node: yaml.Node) -> int:
    return int(node.start_mark.line) + 1
