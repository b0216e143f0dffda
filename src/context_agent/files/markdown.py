"""A Markdown text taken apart into its prose, its code and its links."""

import re
import textwrap
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal
from urllib.parse import unquote

_HEADING_MARK = re.compile(r"^#{1,6}[ \t]+", re.MULTILINE)
_EMPHASIS = re.compile(r"(?<![\w*])(\*{1,3}|_{1,3})(?![\s*_])([^*_\n]+)(?<!\s)\1(?![\w*])")


@dataclass(frozen=True)
class MarkdownPart:
    kind: Literal["heading", "paragraph", "item"]
    text: str
    """As it was typed, on one line, without the mark of its list or heading."""


@dataclass(frozen=True)
class Outline:
    passages: list[MarkdownPart] = field(default_factory=list)
    blocks: list[str] = field(default_factory=list)
    """Blocks of code, without their fences and their common indentation."""
    spans: list[str] = field(default_factory=list)
    """Inline code."""
    links: list[str] = field(default_factory=list)
    """The targets of links and images."""
    headings: list[tuple[int, int, str]] = field(default_factory=list)
    """The line, level and title of each."""


@lru_cache(maxsize=8)  # Every check of a candidate reads the same two texts.
def outline(text: str) -> Outline:
    from markdown_it import MarkdownIt

    # As HTML, a tag of a prompt would hide the Markdown inside it.
    parser = MarkdownIt("commonmark", {"html": False, "maxNesting": 100}).enable("table")
    found = Outline()
    tokens = parser.parse(text)
    for before, token in zip([None, *tokens], tokens, strict=False):
        if token.type in ("fence", "code_block"):
            lines = textwrap.dedent(token.content).strip("\n").split("\n")
            found.blocks.append("\n".join(line.rstrip() for line in lines))
        elif token.type == "inline" and before:
            words = " ".join(token.content.split())
            if before.type == "heading_open" and before.map:
                found.headings.append((before.map[0], int(before.tag[1]), words))
                found.passages.append(MarkdownPart("heading", words))
            else:
                found.passages.append(MarkdownPart("item" if before.level else "paragraph", words))
            for child in token.children or ():
                if child.type == "code_inline":
                    found.spans.append(child.content)
                elif target := child.attrs.get("href") or child.attrs.get("src"):
                    found.links.append(unquote(str(target)))
    return found


def sections(text: str) -> list[tuple[str, str]]:
    """Each heading's title, with all the text from it to the next that is not below it."""
    lines, headings = text.split("\n"), outline(text).headings
    found = []
    for number, (start, level, title) in enumerate(headings, 1):
        end = next((line for line, other, _ in headings[number:] if other <= level), None)
        found.append((title, "\n".join(lines[start:end])))
    return found


def unmarked(text: str) -> str:
    """The text as its reader sees it, without the marks of headings and of emphasis."""
    return _EMPHASIS.sub(r"\2", _HEADING_MARK.sub("", text))
