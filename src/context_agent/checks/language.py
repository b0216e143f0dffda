"""The check that a revision is in the language of its original."""

import asyncio
from functools import cache
from typing import Any

import regex

from ..files.markdown import outline
from .finding import CodeCheck, Finding

_WORD = regex.compile(r"[\p{L}\p{M}]+")
_NOT_PROSE = regex.compile(r"`[^`]*`|\S+://\S+|\{+[^{}]*\}+")
_LONGEST = 5000
_ODDS = 20
"""How much better each text must fit its own language than that of the other."""
_LEAST_SURE = 0.3


class SameLanguage(CodeCheck):
    """Fails only when both languages are plain, so a text of a few words mostly passes."""

    async def run(self, text: str, reference: str) -> Finding:
        if change := await asyncio.to_thread(_change, _prose(reference), _prose(text)):
            reason = "the original's language ({}) has changed to another ({})".format(*change)
            return Finding(passed=False, reason=reason, distance=1)
        return Finding(passed=True, reason=self.describe())

    def describe(self) -> str:
        return "is in the language of the original"


def is_foreign(text: str) -> bool:
    """Whether it is plainly not English."""
    odds = dict(_identifier().rank(_prose(text)))
    return bool(max(odds.values()) >= max(_LEAST_SURE, _ODDS * odds["en"]))


def _prose(text: str) -> str:
    return _NOT_PROSE.sub(" ", " ".join(part.text for part in outline(text).passages)[:_LONGEST])


def _change(old: str, new: str) -> tuple[str, str] | None:
    """The codes of the two languages, if they differ."""
    known, words = set(_WORD.findall(old.casefold())), _WORD.findall(new.casefold())
    # Most revisions share most of their words, and the identifier takes a second to load.
    if not known or 2 * sum(word in known for word in words) >= len(words):
        return None
    before, after = (dict(_identifier().rank(text)) for text in (old, new))
    was, now = (max(odds, key=odds.__getitem__) for odds in (before, after))
    is_sure = min(before[was], after[now]) >= _LEAST_SURE
    differs = before[was] > _ODDS * before[now] and after[now] > _ODDS * after[was]
    return (was, now) if is_sure and differs else None


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
