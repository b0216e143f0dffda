"""Answering where the user's instructions say how to reply, so that our JSON would compete."""

import re
from collections.abc import Sequence
from functools import partial

from .._support.prompt_parts import framed, paragraphs
from ..core.criteria import Candidate
from ..engine.policy import Rubric, Task
from .bullets import Playbook
from .generator import ANSWER_TOKENS, PLAYBOOK
from .open_playbook import ShownBullet

# Both give way to the instructions, so one that only seems to name a form loses little.
AT_ONCE = "Unless you were told above what form the reply takes, give the final answer alone."
WITH_WORKING = (
    "Unless you were told above what form the reply takes, work step by step, and end with "
    '"Final answer:" on a new line, followed by the answer alone.'
)
_NAMES_A_FORM = re.compile(
    r"\b(?:(?:reply|respond|answer|output|return)\s+(?:only|just|with|in|as|using)"
    r"|(?:give|print|write|say)\s+(?:only|just)|nothing (?:else|but)"
    r"|JSON|YAML|XML|CSV|Markdown|format)\b",
    re.IGNORECASE,
)
# The marker, or its whole line, may be in bold.
_WORKED = re.compile(
    r"(?P<working>.*)(?:\*\*Final answer: (?P<bold>.*)\*\*"
    r"|(?<!\*\*)Final answer:(?P<plain>.*)|\*\*Final answer(?::\*\*|\*\*:)(?P<after_bold>.*))",
    re.IGNORECASE | re.DOTALL,
)


def are_asked_for(playbook: Playbook) -> bool:
    """Choices are a form too, and it takes JSON to hold a model to them."""
    return not playbook.choices and bool(_NAMES_A_FORM.search(playbook.instructions))


def task_for(
    id: str, rubric: Rubric, playbook: Playbook, question: str, shown: Sequence[ShownBullet]
) -> Task:
    bullets = "\n".join(bullet.lesson for bullet in shown[::-1])
    return Task(
        id=id,
        rubric=rubric,
        role="target",
        instructions=paragraphs(
            playbook.instructions or "Answer the question.",
            bullets and PLAYBOOK,
            WITH_WORKING if playbook.reasoning else AT_ONCE,
        ),
        prompt=paragraphs(framed("playbook", bullets), framed("question", question)),
        answer_tokens=ANSWER_TOKENS,
        tries=2,
        read=partial(_read, playbook.reasoning),
    )


def _read(may_have_working: bool, reply: str) -> Candidate:
    working, answer = "", reply
    if may_have_working and (worked := _WORKED.fullmatch(reply)):
        working = worked["working"].strip()
        answer = (worked["bold"] or worked["plain"] or worked["after_bold"] or "").strip()
    return Candidate(text=answer, trace=working, defect=None if answer else "the answer was empty")
