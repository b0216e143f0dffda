"""Many ways to ask for each kind of rule, and look-alikes that ask for none. Model-labelled."""

import pytest
from pydantic import TypeAdapter

from context_agent.checks import Check
from context_agent.constraints import read_rules

check = TypeAdapter(Check).validate_python
WORD = {"ignore_case": True, "whole_word": True}

WORDINGS = {
    r"""
        Write a form letter with at least 3 placeholders in square brackets.
        Write a form letter. Include three placeholders, such as [name].
    """: [{"marked_like": "[name]", "min": 3}],
    r"""
        Write a memo. Highlight at least two parts, like **this**.
    """: [{"marked_like": "**this**", "min": 2}],
    r"""
        Write a poem with a title in double angle brackets.
        Write a poem. It must have a title, as in <<title>>.
    """: [{"marked_like": "<<title>>", "min": 1}],
    r"""
        Suggest a slogan. Give two different answers, separated by ****.
    """: [{"occurrences": "****", "min": 1, "max": 1}],
    r"""
        Tell me about otters, 100 words tops.
        Write a toast for my sister. I'd like it to be no longer than 100 words.
        What is inflation? Limit your answer to 100 words.
        Describe Lisbon. Word limit: 100.
        Describe Lisbon. There is a 100-word limit.
        pls explain dns, max 100 words
        Explain why the sky is blue in 100 words or less.
        Write a eulogy. Don't go over 100 words.
        Write a eulogy. The eulogy should not exceed 100 words.
        Write a pitch that is at most 100 words long.
        Pitch my bakery. Cap it at 100 words.
        Pitch my bakery. You have up to 100 words.
        Pitch my bakery. Your pitch cannot have more than 100 words.
        Review the film Alien (100 words maximum).
        Write an ad.\n- friendly tone\n- <= 100 words
        Write an ad. Keep the word count at most 100.
        Write an ad. The length must stay within a hundred words.
    """: [{"max_words": 100}],
    r"""
        How do vaccines work? Keep your explanation below 50 words.
        Need a blurb for my shop, under 50 words pls
        Write a story about a man who lost his dog in fewer than 50 words.
        Tell me a joke, and try to stay under 50 words.
        Define entropy using less than fifty words.
        Write a riddle. The total number of words should be less than 50.
        Who was Ada Lovelace? Be brief: <50 words.
        Write a song. The song needs to come in under 50 words.
    """: [{"max_words": 49}],
    r"""
        Write a 300+ word review of a tent.
        Discuss free will. I want at least 300 words.
        Discuss free will in a minimum of 300 words.
        Write an essay on bees that has 300 words or more.
        Discuss tides. Aim for no fewer than 300 words.
        Write a speech. Make sure the speech runs at least 300 words.
        Write a blog post about how to bake bread with at least 300 words.
        Can you draft a long apology (at least 300 words)?
    """: [{"min_words": 300}],
    r"""
        Write a 200-250 word abstract.
        Explain tariffs. Your answer should be in the range of 200 to 250 words.
        Explain tariffs, somewhere between 200 and 250 words.
        Explain tariffs. Use at least 200 words but no more than 250 words.
    """: [{"min_words": 200, "max_words": 250}],
    r"""
        What is a comet? Three sentences only.
        Sum up Hamlet in 3 sentences.
        Describe Rome. The description must consist of exactly three sentences.
        Give me a three-sentence horror story.
        I need precisely 3 sentences on glaciers.
    """: [{"min_sentences": 3, "max_sentences": 3}],
    r"""
        Why do cats purr? Use fewer than five sentences.
        Why do cats purr? No more than 4 sentences please.
        Why do cats purr? The number of sentences should be at most 4.
        Write a fable, keeping it to 4 sentences or fewer.
    """: [{"max_sentences": 4}],
    r"""
        Write a rap. It has to be at least 20 sentences long.
        Describe a storm. Include at least 20 sentences.
        Write a letter to a friend with 20 or more sentences.
    """: [{"min_sentences": 20}],
    r"""
        Write about Mars. Split your answer into 4 paragraphs.
        Write a 4-paragraph essay on Mars.
        Write a review with exactly four paragraphs, separated by blank lines.
        Explain jazz. Structure it as 4 paragraphs.
        Explain jazz. I want there to be exactly 4 paragraphs.
    """: [{"min_paragraphs": 4, "max_paragraphs": 4}],
    r"""
        Summarise the plan as five bullets.
        Tips for sleep? 5 bullet points.
        List the causes of the war using exactly 5 markdown bullet points.
        Write an ad. Include exactly 5 bullet points.
        Describe Peru in the form of exactly 5 bullet points.
    """: [{"min_bullets": 5, "max_bullets": 5}],
    r"""
        Write an SMS reminder that fits within 160 characters.
        Write a bio, 160 chars max.
    """: [{"max_characters": 160}],
    r"""
        Write a poem without commas.
        Write a poem. You are not allowed to use any commas.
        Write a poem. Commas are forbidden.
        Write a poem. Commas should not be used.
        Write a poem and avoid the use of commas.
        Write a comma-free poem.
        Write a poem. There should be no commas anywhere.
        Write a poem that doesn't contain a single comma.
        Write a poem. Leave out all commas.
        Write a poem. Don't use emojis or commas.
        Write a poem. I don't want any commas in it.
        Why is the sea salty? Answer like a pirate, no commas.
        Write a poem. Try not to use commas, since they annoy me.
        Write a poem. You can't use commas.
        Write a poem, omitting commas entirely.
        Write a poem. Stay away from commas.
        Write a tale with a title. Never put commas in your answer.
    """: [{"not_contains": [","]}],
    r"""
        Write an ad. Don't use "cheap" or "deal".
        Write an ad without the words "cheap" and "deal".
        Write an ad. Avoid using the following words: cheap, deal.
        Write an ad. The words "cheap" and "deal" must not appear.
        Write an ad. Exclude the words cheap and deal.
        Write an ad. Banned words: cheap, deal
        Write an ad. Steer clear of the terms 'cheap' and 'deal'.
        Write an ad, but never mention "cheap" or "deal" in it.
        Write an ad. Do not include the following keywords: cheap, deal.
        Write an ad. Make sure you do not use words like "cheap" or "deal".
        Write an ad. The ad shouldn't contain the words "cheap", "deal".
        Write an ad. The words cheap and deal are not allowed.
        Write an ad. Avoid the word "cheap" and the word "deal".
        Write an ad. Do not use any of these words: "cheap", "deal".
    """: [{"not_contains": ["cheap", "deal"], **WORD}],
    r"""
        Write a memo that includes the words "solar" and "grid".
        Write a memo. Keywords: solar, grid
        Write a memo. Be sure to mention "solar" and "grid".
        Write a memo. The words "solar" and "grid" must appear.
        Write a memo using the keywords solar and grid.
        Write a memo. Work in the terms 'solar' and 'grid' somewhere.
        Write a memo. Include the following keywords: solar, grid.
        Write a memo. Don't forget to include the words "solar" and "grid".
        Write a memo with the keywords "solar" and "grid" in it.
        Write a memo. It has to contain both "solar" and "grid".
        Write a memo incorporating the phrases "solar" and "grid".
        Write a memo. Make sure the words "solar" and "grid" are included.
    """: [{"contains": ["solar", "grid"], "ignore_case": True}],
    r"""
        Write a poem. Say "tea" at least three times.
        Write a poem. The word tea has to show up 3 or more times.
        Write a poem in which the word "tea" appears at least 3 times.
        Write a poem. Repeat the word "tea" more than twice.
        Write a poem. "tea" should be used a minimum of 3 times.
        Write a poem. Include the keyword tea in your answer at least 3 times.
        Write a poem, mentioning 'tea' 3+ times.
    """: [{"occurrences": "tea", "min": 3, **WORD}],
    r"""
        Write a poem. Don't use the word "tea" more than twice.
        Write a poem. The word "tea" should not appear more than 2 times.
        Write a poem. The word tea can occur at most twice.
        Write a poem. Use "tea" fewer than three times.
    """: [{"occurrences": "tea", "max": 2, **WORD}],
    r"""
        Write a poem. The letter z should occur at least 4 times.
        Write a poem that uses the letter 'z' 4 times or more.
    """: [{"occurrences": "z", "min": 4, "ignore_case": True}],
    r"""
        Write a text to my pal, all lowercase.
        Describe fog using only lowercase letters.
        Describe fog. Lowercase only.
        Describe fog. Don't use any capital letters.
        Describe fog. Your reply must be written entirely in lower case.
        Describe fog. Capital letters are not allowed.
        Describe fog without capitalization.
        Describe fog. Every letter should be lowercase.
        Write a poem about cats in lowercase.
        Describe fog. Keep everything lowercase.
        Describe fog. Answer in English, lowercase letters only, no caps.
        Write a lowercase haiku.
    """: [{"case": "lower"}],
    r"""
        Write a warning. ALL CAPS.
        Describe fog in capital letters only.
        Describe fog. Use only uppercase.
        Describe fog. No lowercase letters.
        Describe fog. The whole thing should be in capitals.
        Describe fog. Capitalize every letter.
        What is fog? Shout your answer in all-caps.
        Describe fog. Make sure to only use capital letters.
    """: [{"case": "upper"}],
    r"""
        What is the capital of Peru? Reply in JSON.
        Describe a cat. Output must be valid JSON.
        Describe a cat. JSON only.
        Describe a cat in JSON format.
        Describe a cat. Format the result as a JSON object.
        Describe a cat. Use JSON format for the whole output.
        Describe a cat. I want the answer in JSON.
        Describe a cat. Return nothing but JSON.
        Give me a JSON array of rivers.
        Describe a cat and put everything into one JSON block.
        Describe a cat. Output format: JSON
    """: [{"valid": "json"}],
    r"""
        Write a note that ends with "See you soon".
        Write a note. Sign off with "See you soon".
        Write a note. The last line must be "See you soon".
        Write a note. Close the note with the words "See you soon".
        Write a note, ending with the exact phrase 'See you soon'.
        Write a note. Finish with this exact phrase: See you soon
        Write a note. Your reply has to conclude with "See you soon" and nothing else.
        Write a note. Put "See you soon" at the very end.
        Write a note. The final words of your answer should be exactly: "See you soon"
    """: [{"ends_with": "See you soon", "ignore_case": True}],
    r"""
        Write a note that begins with "Good news".
        Write a note. Open with the words "Good news".
        Write a note. The first words should be "Good news".
        Write a note starting with "Good news".
    """: [{"starts_with": "Good news", "ignore_case": True}],
    r"""
        Write a note with a P.S.
        Write a note. End it with a postscript starting with P.S.
        Write a note. There must be a postscript that begins with "P.S."
        Write a note and throw in a P.S. about the dog.
        Write a note. At the end, add a post script marked P.S.
    """: [{"contains": ["P.S."]}],
    r"""
        Write a motto. Enclose the whole answer in double quotes.
        Write a motto. Surround your response with quotation marks.
        Write a motto. The reply must be inside double quotation marks.
        Write a motto and wrap it in quotes.
        Write a motto. Use double quotes around the entire response.
    """: [{"starts_with": '"'}, {"ends_with": '"'}],
    r"""
        Describe fog. No commas, all lowercase.
        Describe fog. Follow these rules:\n1. no commas\n2. lowercase only
        Describe fog. Do not use commas or capital letters.
    """: [{"not_contains": [","]}, {"case": "lower"}],
    r"""
        Write a post (under 60 words, no exclamation marks).
        Write a post. Constraints: fewer than 60 words; avoid exclamation points.
    """: [{"max_words": 59}, {"not_contains": ["!"]}],
}
STATED = [
    pytest.param(line.strip().replace(r"\n", "\n"), forms, id=line.strip())
    for lines, forms in WORDINGS.items()
    for line in lines.strip().splitlines()
]

LOOK_ALIKES = """
Write a play. Use at least 30 characters.
Write a novel outline with no more than 12 characters.
Why are tweets limited to 280 characters?
Tweets are under 280 characters. Explain the history.
Write a help page. Passwords must be at least 12 characters.
Write a help page. The username must be under 20 characters.
I wrote over 900 words yesterday. Motivate me.
Our last newsletter had 3 paragraphs. Suggest a theme.
Critique my essay of over 900 words.
Remove the last two sentences.
Add two sentences about pricing.
Cut at least 100 words from the draft.
Shorten it by at least 50 words.
Write a report. Open with a two-sentence overview.
Write a report. Sentences should be under 20 words.
Write a report. No paragraph should be over 80 words.
Write a report. Spend at least 100 words on costs.
Write a report, followed by 3 bullet points of advice for every team.
Write a poem with at least 15 words that rhyme.
Write a poem with at least 15 words in all caps.
Write roughly 3 paragraphs.
Write around 100-150 words.
Keep it under 100 words if you can.
It's fine to go over 100 words.
You can use more than 100 words.
There is no need to stay under 100 words.
Write a guide on how to answer in under 50 words.
Write a story about a man who never uses commas.
Explain when not to use commas.
Don't forget commas.
Don't overuse commas.
Do not use commas before conjunctions.
No Oxford commas.
Avoid comma splices.
My keyboard has no commas. What should I buy?
Is it wrong to write without commas?
What does the word "set" mean?
Why do people use the word "like"?
Replace the word "big" with "large".
The draft uses the word "very" 12 times. Is that bad?
How often does the word "whale" appear in Moby Dick?
Do not start with "Sure".
Do not start sentences with the word "And".
Use "color" instead of "colour".
Use the term "client" when you mean a buyer.
Avoid words that sound pompous.
Include words of encouragement.
Include one of the words "red", "blue".
Include a section called "Risks" or similar.
Put acronyms in uppercase.
Use all caps for emphasis.
Write the name in capital letters.
Include a few lowercase words.
What are the capitals of Europe?
Explain the history of capital letters.
He texts me in all caps. What does it mean?
What is JSON?
Compare JSON and XML.
The data is in JSON format. Summarise it.
Explain how to store dates in JSON.
Summarise the log, which is stored as JSON.
Write a README with an example in JSON format.
Put book names in double quotes.
Wrap the dialogue in quotation marks.
What does P.S. stand for?
Do not add a P.S.
End each paragraph with "Amen".
List songs that start with "Love".
The book ends with "So it goes". Why?
End with something like "Thanks".
Write an essay. The summary should be under 50 words.
Write a post. Add a tagline, under 8 words.
Write a deck. Slides: max 30 words.
Write a tutorial. Show the config as YAML.
Write a post. Include a summary of at most 50 words.
Write a report with an abstract of under 200 words.
Users complain that we send over 500 words. Suggest fixes.
Write a recipe. Steps should not use commas.
Write about formats such as JSON.
Fix the bug where the name is shown in uppercase.
Count the lines containing "error".
Find rows that contain "NULL".
Check whether the text is under 100 words.
Write a Dockerfile. Keep RUN commands under 3 lines.
Write a SQL style guide. Keywords in uppercase.
Write a commit message. Wrap at max 72 characters.
Explain the error in line 3 and the 2 lines after it.
Write a story. Keep dialogue under 30 words.
Fill in the placeholders in square brackets.
Write a letter with no placeholders like [name].
Write a letter. Do not leave placeholders such as [name].
Explain how to highlight text in markdown.
Write a function that finds placeholders like [name].
The parts of my file are separated by ***. Summarise it.
Write a match report in markdown with the highlights.
Write a memo in markdown and highlight the risks of the plan.
"""


@pytest.mark.parametrize(("prompt", "forms"), STATED)
def test_a_rule_is_read_however_it_is_worded(prompt, forms):
    assert [rule.check for rule in read_rules(prompt)] == [check(form) for form in forms]


@pytest.mark.parametrize("prompt", LOOK_ALIKES.strip().splitlines())
def test_a_look_alike_gives_no_check(prompt):
    assert read_rules(prompt) == []
