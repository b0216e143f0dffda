"""The claims of earlier texts, so that one that has not changed is not judged again."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from ..core.claims import Claim
from .sentences import Sentence, sentences

Meaning = tuple[str, ...]


@dataclass
class Memory:
    """For one criterion, and texts that rest on the same evidence."""

    is_code: bool = False
    _of_sentences: dict[Meaning, list[Claim]] = field(default_factory=dict)
    _of_items: dict[Claim, tuple[Claim, list[Sentence]]] = field(default_factory=dict)
    """By the undecided line: its claim, and the sentences that keep it."""

    def learn(self, text: str, claims: Sequence[Claim]) -> None:
        by_start = defaultdict(list)
        for claim in claims:
            if claim.of == "text":
                by_start[claim.start].append(claim)
            elif claim.status == "supported" and claim.place and claim.start is not None:
                end = claim.start + len(claim.place)
                where = [s for s in self._in(text) if s.start < end and claim.start < s.end]
                self._of_items[_blank(claim)] = claim, where
        for sentence in self._in(text):
            own = by_start[sentence.start]
            if own and all(claim.status != "undecided" for claim in own):
                self._of_sentences.setdefault(sentence.meaning, own)

    def recall(self, text: str, lines: Sequence[Claim]) -> tuple[list[Claim], list[Claim]]:
        """The claims that are known, at their places in this text, and the lines that are not."""
        at = {sentence.start: sentence for sentence in self._in(text)}
        meant = {sentence.meaning: sentence for sentence in at.values()}
        known: list[Claim] = []
        unknown = []
        for line in lines:
            if line.start is not None:
                earlier = self._of_sentences.get(at[line.start].meaning, [])
                found = [
                    c.model_copy(update={"place": line.place, "start": line.start}) for c in earlier
                ]
            else:
                found = self._item(line, text, meant)
            known += found
            unknown += [] if found else [line]
        return known, unknown

    def _item(self, line: Claim, text: str, meant: dict[Meaning, Sentence]) -> list[Claim]:
        claim, where = self._of_items.get(line, (line, []))
        if not (claim.place and where) or any(s.meaning not in meant for s in where):
            return []
        start = text.find(claim.place, max(meant[where[0].meaning].start - len(claim.place), 0))
        return [claim.model_copy(update={"start": start})] if start >= 0 else []

    def _in(self, text: str) -> tuple[Sentence, ...]:
        return sentences(text, self.is_code)


def _blank(claim: Claim) -> Claim:
    return Claim(of=claim.of, statement=claim.statement, passages=claim.passages)
