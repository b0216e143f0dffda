"""Reading what a model said: without its reasoning, its chatter, or a fence around a file."""

import json
import re
from dataclasses import dataclass
from typing import TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_ai.messages import ModelResponse
from pydantic_ai.models import Model

from .endpoint import override_profile

ModelT = TypeVar("ModelT", bound=Model)
ShapeT = TypeVar("ShapeT", bound=BaseModel)

_OPEN_THOUGHT = re.compile(r"\A\s*<(think|thinking|reasoning)>.*?(?:</\1>|\Z)", re.DOTALL)
_THOUGHT_END = re.compile(r"(?<!`)</think>[ \t]*")
_THOUGHT_END_LINE = re.compile(r"^</think>[ \t]*$", re.MULTILINE)
_FENCE = re.compile(r"^(`{3,}|~{3,})[^`\n]*\n(.*?)\n?(?:^\1[ \t]*$|\Z)", re.DOTALL | re.MULTILINE)
_WHOLE_FENCE = re.compile(r"(`{3,}|~{3,})([^`\n]*)\n(.*)\n\1", re.DOTALL)
_LEAD_IN = re.compile(
    r"\A(?:(?:sure|certainly|of course|okay|absolutely)\b[^\n]{0,12}?[!.,]\s*)?"
    r"(?:here(?:['’]s| is| are)|below is|I(?:['’]ve| have)) [^\n]{0,60}?"
    r"\b(?:version|revis|improv|updat|rewrit|correct|optimi|harden|request|draft|result)"
    r"[^\n]{0,200}:[ \t]*\n+(?:---+\n+)?"
    r"|\A(?:sure|certainly|of course|okay)[!.,] (?:here|below)[^\n]{0,200}"
    r"[:.][ \t]*\n+(?:---+\n+)?",
    re.IGNORECASE,
)
_SIGN_OFF = re.compile(
    r"\n\n(?:---+\n+)?(?:I hope this helps\b[^\n]*"
    r"|(?:let me know|feel free|would you like)\b[^\n]*"
    r"\b(?:any (?:\w+ )?(?:changes|adjustments|edits|tweaks|revisions)|me to)\b[^\n]*)\Z",
    re.IGNORECASE,
)
_ECHOED_TAG = re.compile(
    r"<((?:draft|original|material|result|response|text)(?:-\w{8})?)>\s*\n(.*?)(?:</\1>)?",
    re.DOTALL,
)
# Half an emoji, as a JSON escape, would decode to a string that cannot be written.
_LONE_SURROGATE = re.compile(r"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..", re.IGNORECASE)
_DEFECTS = {
    "length": "the answer was cut off at the output limit",
    "content_filter": "the provider's filter stopped the answer",
}
AFTER_A_FILE = "\n```\n\n"
CUT_OFF = _DEFECTS["length"]


def keep_thinking_tags(model: ModelT) -> ModelT:
    """Have `<think>` tags left in the text.

    pydantic-ai drops one that is never closed, and the reasoning then reads as the answer.
    """
    override_profile(model, {"thinking_tags": ("<\0>", "</\0>")})
    return model


@dataclass(frozen=True)
class Reply:
    text: str
    model: str
    defect: str | None = None
    """Why the text must not be used."""

    @classmethod
    def of(cls, response: ModelResponse, model: str, asked: str = "") -> "Reply":
        """`asked` is the prompt, whose own tags the answer may repeat."""
        said = (response.text or "").replace("\r\n", "\n")
        text = _after_reasoning(said, asked).strip("\n").rstrip()
        defect = _DEFECTS.get(response.finish_reason or "")
        return cls(text, model, defect or (None if text else "the answer was empty"))

    def parse(self, shape: type[ShapeT]) -> ShapeT | None:
        """The last JSON object in a whole answer that has this shape.

        The last, because a model that echoes its input or an example does so before it answers.
        """
        text = _LONE_SURROGATE.sub(lambda escape: escape[1] or "\ufffd", self.text)
        found, position, decoder = None, 0, json.JSONDecoder(strict=False)
        while not self.defect and (start := text.find("{", position)) >= 0:
            position = start + 1
            try:
                value, position = decoder.raw_decode(text, start)
                found = shape.model_validate(value)
            except (ValueError, ValidationError, RecursionError):
                continue
        return found


def _after_reasoning(said: str, asked: str) -> str:
    if thought := _OPEN_THOUGHT.match(said):
        return said[thought.end() :]
    # Some chat templates open the block themselves, so that only its end arrives.
    for ending in (_THOUGHT_END, _THOUGHT_END_LINE):
        if (end := ending.search(said)) and not ending.search(asked):
            return said if "<think>" in said[: end.start()] else said[end.end() :]
    return said


def result_in(reply: str, *, is_code: bool, draft: str = "") -> str:
    """The result alone. Whatever the draft itself begins or ends with is not chatter."""
    text = reply
    if not _LEAD_IN.search(draft):
        text = _LEAD_IN.sub("", text)
    if not _SIGN_OFF.search(draft.rstrip()):
        text = _SIGN_OFF.sub("", text)
    if (tagged := _ECHOED_TAG.fullmatch(text.strip())) and f"<{tagged[1]}>" not in draft:
        text = tagged[2].rstrip()
    if is_code and "```" not in draft and (blocks := [m[2] for m in _FENCE.finditer(text)]):
        return max(blocks, key=len)
    whole = _WHOLE_FENCE.fullmatch(text.strip())
    if whole and not draft.lstrip().startswith(whole[1]) and _is_one_block(whole):
        return whole[3]
    return text


def _is_one_block(fence: re.Match[str]) -> bool:
    """A text that begins with one block and ends with another only looks fenced."""
    inner = re.search(rf"^{fence[1]}(.*)$", fence[3], re.MULTILINE)
    return inner is None or bool(inner[1].strip()) or fence[2].strip() in ("markdown", "md")
