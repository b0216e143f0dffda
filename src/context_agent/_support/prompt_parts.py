"""Setting people's and models' text apart in a prompt, so that it cannot pass for ours."""

import hashlib
import re


def framed(tag: str, text: str) -> str:
    """The text in a tag that it cannot close, or nothing for no text.

    The tag gives way, not the text: escaping, as `pydantic_ai.framing` does, would be copied
    into the rewrite of a prompt that has tags of its own, and would spoil quotations.
    """
    if not text:
        return ""
    if re.search(rf"<[\s/]*{tag}", text, re.IGNORECASE):
        tag += "-" + hashlib.sha256(text.encode()).hexdigest()[:8]
    return f"<{tag}>\n" + text.strip("\n") + f"\n</{tag}>"


def paragraphs(*parts: str) -> str:
    return "\n\n".join(part for part in parts if part)


def listed(heading: str, items: list[str]) -> str:
    """A list under its heading, or nothing for no items."""
    return "\n- ".join([heading, *items]) if items else ""
