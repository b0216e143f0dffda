import pytest

from context_agent.constraints import read_rules

NO_ORDER = [
    'Why does this not compile?\n#include "motor.h"\nint main() {',
    "Review it.\n// at most 80 characters\nint width = 80;",
    "A hunter puts in three bullets. What are the odds?",
    "Bob deletes two paragraphs. How does Git merge that?",
    "One line has slope 2. Find the other.",
    "Draw at least 3 lines through the origin.",
    "Replace the parser (300 lines)",
    "Rewrite the parser (300 lines)",
    "Use `.dockerignore` to exclude `.env` files",
    "Set up the build to include `vendor`.",
    'Do not be "nice".',
    "Write a script. Print exactly ONE line.",
    "Write a script. It must print exactly ONE line.",
    "Write a script that prints at most 5 lines.",
    "Write a script printing one line.",
    "Write a post. Use lowercase mostly.",
]
STEPS = "Review a claim. Work in steps.\n" + "Weigh the evidence for the claim with care.\n" * 20


@pytest.mark.parametrize("request_", NO_ORDER)
def test_words_that_give_the_writer_no_order_give_no_check(request_):
    assert read_rules(request_) == []


@pytest.mark.parametrize(
    ("request_", "read"),
    [
        (f"{STEPS}Use at most 50 words.\nGo on to the next step.", False),
        (f"{STEPS}Your answer must have at most 50 words.\nBe fair.", True),
        (f"{STEPS}Use at most 50 words.", True),
        (f"Use at most 50 words. {STEPS}", True),
    ],
    ids=["inside", "names the answer", "last", "first"],
)
def test_a_rule_inside_a_long_request_must_name_the_answer(request_, read):
    assert bool(read_rules(request_)) == read
