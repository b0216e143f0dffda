"""The check that a revision has lost nothing of one kind from its original."""

import json
import re
from typing import Literal
from urllib.parse import unquote

from ..files.markdown import outline
from ..files.skill import read_skill
from .finding import CodeCheck, Finding, clip
from .literals import Phrase, matches, quoted
from .obligations import lost_rules, rules_in

Kind = Literal[
    "name", "frontmatter", "code_blocks", "commands", "links", "placeholders", "numbers", "rules"
]

_SHOWN = 5
_URL = re.compile(r"\bhttps?://[^\s<>\"'`()\[\]]*[^\s<>\"'`()\[\].,;:!?*_]")
_PLACEHOLDER = re.compile(
    r"""
      \$?\{\{ [^{}\n]{1,80} \}\}
    | \$\{ [^{}\n]{1,80} \}
    | \{ \w [\w.-]{0,80} (?:[:!][^\s{}"']{1,20})? \}
    | \$ (?: [A-Z_][A-Z0-9_]* | [0-9](?![0-9]|[.,][0-9]) ) \b
    | < [^\W\d] [\w ./|-]{0,60} (?<!\ ) >
    | \[ (?: [A-Z][A-Z0-9_ /-]{1,60} | (?i:your|insert)\ [^\[\]\n]{1,60} ) \] (?![(\[:])
    | (?<![\w%]) % (?:\(\w+\)|[0-9]\$)? (?:\.[0-9])? [sdfr] \b
    """,
    re.VERBOSE,
)
_NUMBERING = re.compile(
    r"\b(?:step|phase|stage|part|section|example|option)s? \d+[a-z]?(?:\.\d+)*\b"
    r"|^[*_]*\d+[.)](?= )",
    re.IGNORECASE,
)
_HEADING_NUMBER = re.compile(r"^\d+(?:\.\d+)+\.? ")
_NUMBER = re.compile(r"(?<![\w.])(?:-|v(?=\d))?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)*")


class Keeps(CodeCheck):
    """Passes when everything of this kind in the reference is still in the text."""

    keeps: Kind
    exempt: tuple[Phrase, ...] = ()
    """What may change. A key stands for its value too, and a phrase for its rule or block."""

    async def run(self, text: str, reference: str) -> Finding:
        if not (lost := self.lost(text, reference)):
            return Finding(passed=True, reason=self.describe())
        shown = quoted(*(clip(item, 200) for item in lost[:_SHOWN]))
        more = f" and {len(lost) - _SHOWN} more" if len(lost) > _SHOWN else ""
        reason = f"lost or changed from the {self._what}: {shown}{more}"
        return Finding(passed=False, reason=reason, distance=len(lost))

    def lost(self, text: str, reference: str) -> list[str]:
        return [item for item in _lost(self.keeps, text, reference) if not self._exempts(item)]

    def protected_in(self, reference: str) -> list[str]:
        return [item for item in items_of(self.keeps, reference) if not self._exempts(item)]

    def describe(self) -> str:
        return f"keeps the {self._what}" + ", apart from requested changes" * bool(self.exempt)

    @property
    def _what(self) -> str:
        names = {"frontmatter": "other frontmatter keys", "commands": "inline code"}
        return names.get(self.keeps, self.keeps.replace("_", " "))

    def _exempts(self, item: str) -> bool:
        if self.keeps in ("code_blocks", "rules"):
            return any(holds(item, phrase) for phrase in self.exempt)
        key = item.partition(": ")[0] if self.keeps == "frontmatter" else item
        return item in self.exempt or key in self.exempt


def holds(text: str, phrase: str) -> bool:
    return phrase in text and matches(phrase, text, ignore_case=False, whole_word=True) > 0


def items_of(kind: Kind, text: str) -> list[str]:
    """Each thing of this kind in the text, once, in order."""
    return list(dict.fromkeys(filter(None, _items(kind, text))))


def _items(kind: Kind, text: str) -> list[str]:
    skill = read_skill(text)
    body = outline(skill.body)
    match kind:
        case "name":
            return [skill.text_of("name").strip()]
        case "frontmatter":
            return [
                f"{key}: {v if isinstance(v, str) else json.dumps(v, ensure_ascii=False)}".strip()
                for key, v in skill.fields.items()
                if key not in ("name", "description")
            ]
        case "code_blocks":
            return body.blocks
        case "commands":
            return body.spans
        case "links":
            bare = map(unquote, _URL.findall(skill.body))
            # An anchor follows its heading, which may be reworded.
            return [link.removeprefix("./") for link in (*body.links, *bare) if link[0] != "#"]
        case "placeholders":
            return _PLACEHOLDER.findall(skill.body)
        case "numbers":
            prose = (
                _HEADING_NUMBER.sub("", passage.text) if passage.kind == "heading" else passage.text
                for passage in body.passages
            )
            return [number for part in (*prose, *body.blocks) for number in numbers_of(part)]
        case "rules":
            return rules_in(skill.body)


def numbers_of(words: str) -> list[str]:
    """Its figures, without those that number a step or stand in an address."""
    figures = _NUMBER.findall(_NUMBERING.sub(" ", _URL.sub(" ", words)))
    return [figure.removeprefix("v").replace(",", "") for figure in figures]


def _lost(kind: Kind, text: str, reference: str) -> list[str]:
    if kind == "rules":
        return list(dict.fromkeys(lost_rules(read_skill(text).body, read_skill(reference).body)))
    kept = set(items_of(kind, text))
    if kind == "commands":  # One may move into a block, on a line of its own.
        blocks = items_of("code_blocks", text)
        kept |= {line.strip() for block in blocks for line in block.split("\n")}
    return [item for item in items_of(kind, reference) if item not in kept]
