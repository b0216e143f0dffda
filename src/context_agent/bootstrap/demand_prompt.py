"""How a large model is asked for the request's exact demands, and to repair their checks."""

from collections.abc import Sequence

from .._support.prompt_parts import framed, paragraphs
from ..models.schemas import Schema, record, several, string
from .brief import Question

MOST_DEMANDS = 20

DEMANDS = """\
demands: each exact rule that the request sets for the form or the wording of the result, in any \
language, and that is not checked already: a count, a limit, a position, a literal, a pattern. \
Write no criterion about these: a reviewer cannot count. What the result must say or achieve, and \
a loose wish such as "short" or "about 200 words", is for the criteria. Add no rule of your own. \
Most requests have none. Each is:
{"words": "...", "name": "snake_case", "pass_when": "It ...", "check": "", "code": "", \
"passes": "", "fails": ""}
words: the words of the request that make the demand, copied exactly.
pass_when: the rule in plain words, complete, since the writer sees this and not the code. Add no \
condition that the request does not set, not even a minimum.
Then take the first of these three that decides the whole demand, and leave the other fields empty.
1. check: one built-in check of the whole result, as a JSON string such as \
"{\\"max_words\\": 120}". There are min_ and max_ with words, characters, sentences, lines, \
paragraphs or bullets; contains and not_contains (a text or a list), and occurrences (a text, \
with min, max or both), which take ignore_case and whole_word; starts_with and ends_with; case \
("lower" or "upper"); valid ("json", "yaml", "toml" or "python").
2. code: Python that defines check(text) and returns Finding(passed=..., reason="...", \
distance=...). The reason names the first few places at fault, what is there and what is needed, \
as in "sentence 4 has 9 words, and needs 11". The distance says how far off the text is, such as \
the number of faults. Take the demand in its plain sense, no stricter and no looser, and let no \
text make the code raise. A closed class of words, such as pronouns, can be listed in it. Add two \
texts, as short as can be, on which it will be tried: "passes" meets the demand, and "fails" \
narrowly misses it.
The code runs in a subset of Python, with re, json, math, unicodedata, collections, itertools, csv \
and datetime only. There is no string, io or str.translate, and re.sub takes no function. Split \
with these, which like Finding need no import, and return lists of strings: split_words(text), \
without the punctuation around each, without list marks or lone symbols, and with each Chinese or \
Japanese character as a word; split_sentences(text), each up to its closing mark or the end of its \
paragraph or list item, and without headings; split_paragraphs(text), at blank lines; \
split_bullets(text), without their marks; split_lines(text), without blank ones; \
split_characters(text). Where they do not fit the demand, split it yourself.
3. Neither, if code could only guess, because the demand takes an understanding of the text or \
something that was not given. The reviewer then decides it. If code can decide a part of it, \
list that part as a demand of its own."""

REPAIR = f"""\
You are a senior expert in checking texts with code. You listed the demands of a request, and \
those below could not be used. Give each again, repaired, under the same name. Work out whether \
the code or the example is at fault, and never weaken a check to fit an example.

Answer with one JSON object: {{"demands": [...]}}

{DEMANDS}"""


def demands_schema() -> Schema:
    demand = record(
        {
            "words": string(600),
            "name": string(40),
            "pass_when": string(700),
            "check": string(600),
            "code": string(1900),
            "passes": string(1900),
            "fails": string(1900),
        }
    )
    return several(demand, 0, MOST_DEMANDS)


def repair_question(request: str, faulty: Sequence[tuple[str, str]]) -> Question:
    """`faulty` has each demand as JSON, with what was wrong with it."""
    shown = (f"{framed('demand', demand)}\n{framed('fault', fault)}" for demand, fault in faulty)
    return Question(
        instructions=REPAIR,
        prompt=paragraphs(framed("request", request), *shown),
        schema=record({"demands": demands_schema()}),
        answer_tokens=1000 + 1000 * len(faulty),
    )
