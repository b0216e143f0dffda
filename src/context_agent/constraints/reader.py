"""Gather the rules of a request, and drop those that contradict one another."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import combinations, islice

from pydantic import TypeAdapter

from .._support.frozen import Frozen
from ..checks import Check
from .doubts import RequestTraits, is_doubtful
from .forms import Form, can_be_met, clash
from .phrases import RulePhrase, cores
from .sentences import own_words, sentences

MOST_CORES = 200  # Bounds the work of weighing doubts. What lies past it is not read.
_CHECK: TypeAdapter[Check] = TypeAdapter(Check)


class Rule(Frozen):
    """A rule that a request states about its result."""

    name: str
    check: Check
    source: str
    """The words of the request that state it."""


def read_rules(prompt: str) -> list[Rule]:
    """Return the rules about the whole result that `prompt` states beyond doubt."""
    forms: dict[str, Form] = {}
    sources: dict[str, list[str]] = {}
    disputed: set[str] = set()
    for core, source in stated(prompt):
        known = forms.setdefault(core.name, {})
        if any(known.setdefault(key, value) != value for key, value in core.form.items()):
            disputed.add(core.name)
        sources.setdefault(core.name, []).append(source)
    for one, other in combinations(forms, 2):
        if clash(forms[one], forms[other]):
            disputed |= {one, other}
    taken: Counter[str] = Counter()
    rules = []
    for name, form in forms.items():
        if name not in disputed and can_be_met(form):
            slug = "_".join(re.findall("[a-z0-9]+", name.lower())[:4])[:40]
            taken[slug] += 1
            rules.append(
                Rule(
                    name=slug if taken[slug] == 1 else f"{slug}__{taken[slug]}",
                    check=_CHECK.validate_python(form),
                    source=" … ".join(dict.fromkeys(sources[name])),
                )
            )
    return rules


def stated(prompt: str) -> Iterator[tuple[RulePhrase, str]]:
    """Yield each core that is in no doubt, with the sentence that holds it."""
    own = own_words(prompt)
    said = list(sentences(own, prompt))
    request = RequestTraits.read(own, said)
    found = ((core, sentence) for sentence in said for core in cores(sentence))
    for core, sentence in islice(found, MOST_CORES):
        if not is_doubtful(core, sentence, request):
            yield core, sentence.said.rstrip(".!?")
