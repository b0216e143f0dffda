"""Reading the frontmatter of a SKILL.md leniently, and writing it strictly."""

import json
import re
import textwrap
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

import yaml
from pydantic import JsonValue

from .documents import Malformed, load_yaml
from .markdown import outline

LONGEST_NAME = 64
LONGEST_DESCRIPTION = 1024
LONGEST_COMPATIBILITY = 500
LONGEST_FRONTMATTER = 20_000
KEYS = ("name", "description", "license", "compatibility", "metadata", "allowed-tools")

_KEY = r"""["']?[\w.-]+["']?[ \t]*:(?!//)"""
_OPENING = re.compile(rf"\s*---[ \t]*\n(?=(?:[ \t]*+(?:#.*+)?\n)*+(?: *{_KEY}|---))")
_CLOSING = re.compile(r"^---[ \t]*(?:\n|\Z)", re.MULTILINE)
_PROSE = re.compile(rf"\n\n(?!{_KEY}|[\s#-]|\Z)")
_ENTRY = re.compile(rf"^(?={_KEY})", re.MULTILINE)


def is_name(name: str) -> bool:
    name = unicodedata.normalize("NFKC", name)
    is_spelled_right = name == name.lower() and all(map(str.isalnum, name.split("-")))
    return is_spelled_right and len(name) <= LONGEST_NAME


def nearest_name(name: str) -> str:
    """A name in plain ASCII that every agent accepts; empty if nothing of it is left."""
    unaccented = (c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    words = re.findall("[a-z0-9]+", "".join(unaccented).casefold())
    return "-".join(words)[:LONGEST_NAME].rstrip("-")


@dataclass(frozen=True)
class Skill:
    header: str
    """The lines between the two `---`."""
    body: str
    fields: Mapping[str, JsonValue]
    """What the header means, as far as that can be told. Every scalar is text."""
    fault: str | None
    """Why a strict reader refuses the frontmatter, whatever its keys."""

    def text_of(self, key: str) -> str:
        value = self.fields.get(key)
        return value if isinstance(value, str) else ""

    @property
    def other_keys(self) -> list[str]:
        """Those that are not in the format, though some agents use them."""
        return [key for key in self.fields if key not in KEYS]


def read_skill(text: str) -> Skill:
    """Any text can be read. One without frontmatter is all body."""
    if not (opening := _OPENING.match(text)):
        return Skill("", text, {}, "there is no frontmatter between two --- lines at the top")
    rest, fault = text[opening.end() :], None
    closing = _CLOSING.search(rest)
    if closing and not _PROSE.search(rest, 0, closing.start()):
        header, body = rest[: closing.start()], rest[closing.end() :]
    else:
        header, gap, body = rest.partition("\n\n")
        header, body = header.rstrip("\n") + "\n", gap[1:] + body
        fault = "the frontmatter is not closed by a --- line"
    if len(header) > LONGEST_FRONTMATTER:
        return Skill(header, body, {}, f"the frontmatter is over {LONGEST_FRONTMATTER} characters")
    if not text.startswith("---"):
        fault = "the file does not begin with ---"
    try:
        fields = _mapping(header)
        strict = _strictly("".join(map(_for_strict_readers, _ENTRY.split(header))))
        fields |= {key: value for key, value in strict.items() if key in KEYS}
    except Malformed as error:
        fault = fault or f"the frontmatter is not plain YAML: {error}"
        fields = _leniently(header)
    for entry in _ENTRY.split(header):
        if typed := _misread_description(entry):
            read = fields.get("description")
            cut = f"the description needs quotes: agents read it only up to the #, as {read!r}"
            fault, fields = fault or cut, {**fields, "description": typed}
    return Skill(header, body, fields, fault)


def _for_strict_readers(entry: str) -> str:
    """An agent that has a key of its own takes any YAML there, as in `argument-hint: [file]`."""
    with suppress(Malformed):
        if (key := next(iter(_mapping(entry)), "")) not in KEYS and "---" not in entry:
            return _written(key, "") + "\n" * (entry.count("\n") - 1)
    return entry


def _misread_description(entry: str) -> str:
    """The description as it was typed, if YAML takes part of it for a comment or a list."""
    key, _, value = entry.partition(":")
    lines = [line for line in value.split("\n") if not re.match(r"#|\s+# ", line)]
    typed = " ".join(" ".join(lines).split())
    is_misread = re.match(r"""[\[{#]|[^"'|>&*!].* #""", typed)
    return typed if is_misread and key.strip("\"' \t") == "description" else ""


def _strictly(header: str) -> dict[str, JsonValue]:
    import strictyaml  # type: ignore[import-untyped]  # Slow to import, and only skills need it.

    if "---" in header:
        raise Malformed("it holds ---, where readers take it to end")
    _mapping(header)  # This reader has limits and plainer messages.
    try:
        return dict(strictyaml.load(header).data)
    except strictyaml.YAMLError as error:
        problem = getattr(error, "problem", None) or str(error)
        raise Malformed(" ".join(problem.split())) from None


def _mapping(header: str) -> dict[str, JsonValue]:
    match load_yaml("\n" + header, typed_only_under=""):  # So that lines count as in the file.
        case [dict(fields)]:
            return {key: value or "" for key, value in fields.items()}
    raise Malformed("expected lines such as `name: my-skill`")


def _leniently(header: str) -> dict[str, JsonValue]:
    with suppress(Malformed):
        return _mapping(header)
    return dict(_field(entry) for entry in _ENTRY.split(header)[1:])


def _field(entry: str) -> tuple[str, JsonValue]:
    if typed := _misread_description(entry):
        return "description", typed
    with suppress(Malformed):
        return next(iter(_mapping(entry.replace("\n\t", "\n  ")).items()))
    key, _, value = entry.partition(":")
    if not value.partition("\n")[0].strip():
        inner = textwrap.dedent(value).lstrip("\n")
        if _ENTRY.match(inner):
            return key.strip("\"' \t"), dict(map(_scalar, _ENTRY.split(inner)[1:]))
    return _scalar(entry)


def _scalar(entry: str) -> tuple[str, JsonValue]:
    """What was meant by a value that wanted quotes."""
    with suppress(Malformed):
        return next(iter(_mapping(entry).items()))
    key, _, value = entry.partition(":")
    lines = [line for line in value.split("\n") if not line.startswith("#")]
    return key.strip("\"' \t"), " ".join(" ".join(lines).split())


def repaired(text: str, folder_name: str) -> str:
    """The text with the faults of its frontmatter mended that take no judgement.

    No key is dropped and the body is not touched, so a misspelt or repeated key stays a fault.
    """
    skill = read_skill(text)
    name = folder_name if is_name(folder_name) else nearest_name(folder_name)
    missing = {
        key: value
        for key, value in (("name", name), ("description", _summary(skill.body)))
        if value and not str(skill.fields.get(key, "")).strip()
    }
    if len(skill.header) > LONGEST_FRONTMATTER or not (missing or (skill.fault and skill.header)):
        return text
    comments, *entries = _ENTRY.split(textwrap.dedent(skill.header))
    lines = []
    for entry in entries:
        key, value = _field(entry)
        if key in missing:
            entry = _written(key, missing.pop(key))
        elif skill.fault and not _is_strict(entry):
            # Only the whole header knows what an alias stands for.
            entry = _written(key, skill.fields.get(key, value) if "*" in entry else value)
        lines.append(entry)
    if "name" in missing:
        lines.insert(0, _written("name", name))
    if "description" in missing:
        lines.append(_written("description", missing["description"]))
    gap = "\n" if skill.body == text and not text.startswith("\n") else ""
    return f"---\n{comments}{''.join(lines)}---\n{gap}{skill.body}"


def with_description(text: str, description: str) -> str:
    """The skill with another description, and every other character as it was."""
    header = read_skill(text).header
    comments, *entries = _ENTRY.split(header)
    new = _written("description", description)
    entries = [new if _field(entry)[0] == "description" else entry for entry in entries]
    return text.replace(header, comments + "".join(entries), 1)


def _is_strict(entry: str) -> bool:
    with suppress(Malformed):
        return bool(_strictly(_for_strict_readers(entry))) and not _misread_description(entry)
    return False


def _written(key: str, value: JsonValue) -> str:
    entry = yaml.safe_dump({key: value}, allow_unicode=True, sort_keys=False, width=10**6)
    if isinstance(value, str) and "---" in value:
        escaped = json.dumps(value, ensure_ascii=False).replace("--", r"-\x2d")
        return f"{key}: {escaped}\n"
    return entry


def _summary(body: str) -> str:
    """The first paragraph, or failing that the first words of any kind."""
    passages = sorted(outline(body).passages, key=lambda passage: passage.kind != "paragraph")
    first = " ".join(passages[0].text.split()) if passages else ""
    if len(first) <= LONGEST_DESCRIPTION:
        return first
    return first[: LONGEST_DESCRIPTION - 1].rsplit(" ", 1)[0] + "…"
