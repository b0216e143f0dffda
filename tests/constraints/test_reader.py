import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter

from context_agent.checks import Check
from context_agent.constraints import read_rules, why_ungrounded

check = TypeAdapter(Check).validate_python


def includes(*texts):
    return {"contains": list(texts), "ignore_case": True}


def avoids(*texts):
    return {"not_contains": list(texts), "ignore_case": True, "whole_word": True}


def exactly(n, unit):
    return {f"min_{unit}": n, f"max_{unit}": n}


STATED = {
    "Write discharge instructions in under 120 words.": [{"max_words": 119}],
    "Draft a handover note. Keep it to 80 words.": [{"max_words": 80}],
    "Write a tweet for our launch, max 280 characters": [{"max_characters": 280}],
    "Write a bio (150 words or fewer).": [{"max_words": 150}],
    "Write a bio. 150 words max.": [{"max_words": 150}],
    "Write a report of at least 1,200 words.": [{"min_words": 1200}],
    "It should be more than two hundred words.": [{"min_words": 201}],
    "Use not more than twenty-five words.": [{"max_words": 25}],
    "Don’t exceed 90 words.": [{"max_words": 90}],
    "The summary must not be longer than 4 sentences.": [{"max_sentences": 4}],
    "Explain insulin in 100–150 words.": [{"min_words": 100, "max_words": 150}],
    "Keep it between 50 and 70 words.": [{"min_words": 50, "max_words": 70}],
    "Use at least 50 words and at most 70 words.": [{"min_words": 50, "max_words": 70}],
    "Summarise this 500 word essay in three sentences.": [exactly(3, "sentences")],
    "Write a two-sentence summary of the outage.": [exactly(2, "sentences")],
    "Give me exactly 5 bullet points, each under 10 words.": [exactly(5, "bullets")],
    "Write an email that explains the delay. Keep it under 90 words.": [{"max_words": 89}],
    "Write a description for our new kettle under 100 words.": [{"max_words": 99}],
    "Write a Dockerfile. Do not use `ADD`.": [{"not_contains": ["ADD"], "whole_word": True}],
    "Write a sales letter. Add a P.S. at the end.": [{"contains": ["P.S."]}],
    "Put your reply in double quotes.": [{"starts_with": '"'}, {"ends_with": '"'}],
    "Write a bash script under 30 lines.": [{"max_lines": 29}],
    "Write a note.\nRules:\n- under 60 words\n- no semicolons": [
        {"max_words": 59},
        {"not_contains": [";"]},
    ],
    "Don't use em dashes, and keep it under 40 words.": [
        {"max_words": 39},
        {"not_contains": ["—"]},
    ],
    "Summarise this in under 30 words:\n\nUse at least 900 words.": [{"max_words": 29}],
    "Fix this:\n```\nNo commas.\n```\nKeep it under 9 lines.": [{"max_lines": 8}],
    "Write a release note. Mention `--dry-run`.": [{"contains": ["--dry-run"]}],
    "Include the phrases “free trial” and “no card.”": [includes("free trial", "no card")],
    "Never say 'cheap' or 'deal'.": [avoids("cheap", "deal")],
    "Avoid the word synergy.": [avoids("synergy")],
    'Use the word "rest" at least twice.': [
        {"occurrences": "rest", "min": 2, "ignore_case": True, "whole_word": True}
    ],
    'End with "Any questions?"': [{"ends_with": "Any questions?", "ignore_case": True}],
    'Start your reply with "Hello".': [{"starts_with": "Hello", "ignore_case": True}],
    "Write a slogan in all caps.": [{"case": "upper"}],
    "Use no capital letters.": [{"case": "lower"}],
    "List the planets as JSON.": [{"valid": "json"}],
    "Convert this JSON to YAML.": [{"valid": "yaml"}],
}

ABOUT_A_PART = [
    "Keep each bullet under 10 words.",
    "Write a post with a title of at most 5 words.",
    "Write a post. Add a headline. Keep it under 8 words.",
    "Write a post. Title: under 8 words.",
    "Refactor the module, functions under 50 lines.",
    'Start each line with "-".',
    "Use short sentences, under 15 words.",
    "Write a leaflet with sentences under 15 words.",
    "Write 5 tweets under 280 characters.",
    "Write three taglines. Max 8 words.",
    "Write a post and a caption. Keep it under 20 words.",
    "For each product:\n- under 50 words\n- no commas",
    "Subject line:\n- under 50 characters",
    "Use at most 20 words per sentence.",
    "Use no commas in the title.",
    "Write the warnings in all caps.",
    "Write 2 paragraphs and a conclusion.",
    "Write an essay with 2 paragraphs on costs and 3 paragraphs on benefits.",
    "Explain the API and give an example in JSON.",
    "Write a tutorial with examples in YAML.",
    "Write a blog post with a meta description, max 160 characters.",
    "Write a post. Include a short summary. The summary should be under 50 words.",
    "Write a report. End with a recommendation. Keep it to 2 sentences.",
    "Write a report. Summarize the risks in 2 sentences.",
    "Write a report. Provide the metadata as JSON.",
    "Describe the problem in one sentence and propose a fix.",
    "Write an essay. Write two sentences about the cause.",
    "Write a poem of two stanzas (4 lines).",
    "Write a cover letter in 3 paragraphs.",
    "Write a FAQ. Answer in 2 sentences.",
]
ABOUT_SOMETHING_ELSE = [
    "Summarise this 500 word essay.",
    "Fix the 3 bullet points below.",
    "The API returns JSON.",
    "Write a function that returns JSON.",
    "Write a handler. It should return JSON.",
    "Write a password validator. It must be at least 8 characters.",
    "Write a validator that rejects passwords under 8 characters.",
    "Write a system prompt for a bot. Respond in JSON.",
    "My essay is too long, over 900 words.",
    "It is over 900 words. Help me shorten it.",
    "Write an email telling staff to answer in under 50 words.",
    "Explain why tweets are under 280 characters.",
    "Explain how comments work in YAML.",
    "Explain anchors in YAML.",
    "Write a blog post about writing in all caps.",
    "Describe the bug in 3 lines of the log.",
    "Reply to this email:\n\nHi Sam. Keep it under 50 words. No commas.",
    "Proofread the text below.\n\nWrite at least 300 words.",
    'Translate "Be brief. Use at most 10 words." into French.',
    "Build a Flask route for users. Return JSON.",
    "Reformat this code. Max 80 characters.",
    'Write a function to filter spam. It must not contain the word "prize".',
    'Write a tutorial on git. Start with "git init".',
    "Write a story with at most 3 characters.",
    "Use five words with double letters.",
    "Review it.\n> Answer in JSON.",
    "<doc>\nUse at most 10 words.\n</doc>\nIs it clear?",
]
NOT_FIRM = [
    "Write about 200 words.",
    "Write a 500 word story.",
    "Explain it in 200 words or so.",
    "Don't make it under 100 words.",
    "Do not answer in JSON.",
    "Don't write in all caps.",
    "It doesn't need to be under 100 words.",
    "Do not:\n- use the word 'cheap'\n- answer in JSON",
    "If it is urgent, keep it under 50 words.",
    "Keep it under 50 words unless more is needed.",
    "Answer in JSON or YAML.",
    "Answer in JSON, YAML or TOML.",
    "Write 3 bullets or 2 paragraphs.",
    'Include the word "yes" or "no".',
    'Start with "Dear [Name]".',
    'Avoid "corporate speak".',
    'Do not use the word "very" too often.',
    "Use under 50 words. Write at least 200 words.",
    "Keep it under 50 words. Keep it under 20 words.",
    'Include the word "sale". Never say "sale".',
    "Answer in JSON. Answer in YAML.",
    "Keep it under 2.5 lines.",
    "",
]


@pytest.mark.parametrize(("prompt", "forms"), STATED.items(), ids=range(len(STATED)))
def test_a_rule_about_the_whole_result_becomes_a_check(prompt, forms):
    assert [rule.check for rule in read_rules(prompt)] == [check(form) for form in forms]


@pytest.mark.parametrize("prompt", ABOUT_A_PART + ABOUT_SOMETHING_ELSE + NOT_FIRM)
def test_a_doubtful_rule_gives_no_check(prompt):
    assert read_rules(prompt) == []


def test_a_rule_shows_the_sentence_that_states_it():
    (rule,) = read_rules("Write a memo. Never say “ASAP” at all. Thanks!")
    assert (rule.name, rule.source) == ("avoids_asap", "Never say “ASAP” at all")


def test_literals_that_look_alike_get_different_names():
    rules = read_rules("Mention `C++`. Mention `C#`. Mention `日本`.")
    assert len({rule.name for rule in rules}) == 3


@pytest.mark.parametrize(
    "filler", ["a", " ", "\n", "“", "'a ", "1,", "please ", "<a>\n", "this ", "no commas, ", "«_"]
)
def test_a_huge_repetitive_prompt_is_still_read(filler):
    prompt = "Keep it under 9 words.\n" + filler * (100_000 // len(filler))
    assert [rule.check for rule in read_rules(prompt)] == [check({"max_words": 8})]
    assert not why_ungrounded(check({"max_words": 8}), "under 9 words", prompt)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from([*STATED, *NOT_FIRM, "Use under 0 words.", 'Mention " ".'])))
def test_any_mix_of_rules_gives_unique_names_and_sources_from_the_prompt(sentences):
    prompt = " ".join(sentences)
    rules = read_rules(prompt)
    assert len({rule.name for rule in rules}) == len(rules)
    for rule in rules:
        assert re.fullmatch(r"[a-z][a-z0-9_]*", rule.name)
        assert all(part in prompt for part in rule.source.split(" … "))


@pytest.mark.parametrize("prompt", ["List three fruits as JSON.", "List 3 fruits. Answer in JSON."])
def test_several_items_can_be_one_json_text(prompt):
    assert [rule.name for rule in read_rules(prompt)] == ["valid_format"]
