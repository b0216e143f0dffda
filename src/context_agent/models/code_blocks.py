"""Finding the file in an answer that also has chatter, commands to run it, or sample output."""

import re
from dataclasses import dataclass

_FENCE_OR_STRING = re.compile(
    r"""
      ^ (?P<fence> `{3,} | ~{3,} ) (?P<label> [^`\n]* ) $
    # A fence in a string, or in a shell's here-document, is part of the file.
    | (?P<quotes> "{3} | '{3} ) (?: \\. | [^\\] )*? (?P=quotes)
    | (?P<unclosed> "{3} | '{3} )
    | <<-?\ ?['"]? (?P<word> [A-Z_]+ ) \b .*? ^ \t* (?P=word) $
    | " (?: \\[^\n] | [^"\\\n] )*+ " | ' (?: \\[^\n] | [^'\\\n] )*+ ' | \# [^\n]*
    """,
    re.VERBOSE | re.MULTILINE | re.DOTALL,
)
_ANNOUNCES_A_SAMPLE = re.compile(
    r"\b(?:sample|example|expected) (?:output|input|run|usage|session)\b[^\n]{0,30}\Z"
    r"|^\W*(?:output|usage)\W*\Z",
    re.IGNORECASE | re.MULTILINE,
)
_OUTPUT = {"output", "stdout", "console", "terminal", "shell-session", "pycon"}
_DATA = {"", "text", "txt", "plain", "plaintext", "log", "json", "csv"}
_SHELL = {"", "sh", "bash", "shell", "powershell"}


@dataclass(frozen=True)
class Block:
    lead: str
    """What stands between the block before and this one."""
    language: str
    code: str


def blocks_in(text: str) -> list[Block]:
    """The outermost fenced blocks. The last one need not be closed."""
    blocks, depth, end = [], 0, 0
    opening: re.Match[str] | None = None

    def block(fence: re.Match[str], stop: int) -> Block:
        language = "".join(fence["label"].lower().split()[:1])
        code = text[fence.end() + 1 : stop].removesuffix("\n")
        return Block(text[end : fence.start()].strip(), language, code)

    for token in _FENCE_OR_STRING.finditer(text):
        if token["fence"] and opening is None:
            opening, depth = token, 1
        elif opening and token["fence"] == opening["fence"]:
            depth += 1 if token["label"].strip() else -1
            if not depth:
                blocks.append(block(opening, token.start()))
                opening, end = None, token.end()
    return [*blocks, block(opening, len(text))] if opening else blocks


def file_in(text: str) -> str | None:
    """The longest block that is no sample, if the text has any block."""
    blocks, files = blocks_in(text), list[Block]()
    for block in blocks:
        if block.code.strip() and not _is_sample(block, files):
            files.append(block)
    return max((block.code for block in files or blocks), key=len, default=None)


def stopped_too_soon(text: str) -> bool:
    """Whether a stop sequence matched a fence in the file's string, or ended a sample before it."""
    blocks = blocks_in(text)
    marks = [t for t in _FENCE_OR_STRING.finditer(text) if t["fence"] or t["unclosed"]]
    if not marks or text[marks[-1].start() :] == marks[-1]["fence"]:
        return False
    is_in_a_string = len(marks) > 1 and marks[-2]["unclosed"] and marks[-1]["fence"]
    is_a_sample = len(blocks) == 1 and _ANNOUNCES_A_SAMPLE.search(blocks[0].lead)
    return bool(is_in_a_string or is_a_sample)


def _is_sample(block: Block, earlier: list[Block]) -> bool:
    if block.language in _OUTPUT or _ANNOUNCES_A_SAMPLE.search(block.lead):
        return True
    # Data that follows a program is what it prints. A command of one line only sets things up.
    return block.language in _DATA and any(
        (other.language not in _DATA or not (other.language or block.language == "json"))
        and (other.language not in _SHELL or "\n" in other.code)
        for other in earlier
    )
