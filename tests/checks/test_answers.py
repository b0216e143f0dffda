import pytest
from pydantic import TypeAdapter, ValidationError

from context_agent.checks import Answer, Check

CASES = {
    ("auto", "1200.5"): (
        ["$1,200.50", "1 200.5", "1\u202f200,5 €", "1.200,50", "1'200.5", "1.2005e3", "USD 1200.5"],
        ["1,200", "12,00.5", "-1200.5", "1200.5.1"],
    ),
    ("auto", "15.0"): (
        ["15", "15.", "+15", "15%", "15 percent", "15 apples", "１５．０", "15kg"],
        ["5.0", "0.15", "not 15", "15 or 16", "It is 15", "15 million", "15k", "15x", "5*3", ""],
    ),
    ("auto", "-5"): (["(5)", "−5", "-$5", "$-5", "($5.00)", "$(5)", "minus 5"], ["5", "(5"]),
    ("auto", "15%"): (["15", "15.0 percent"], ["0.15", "$15"]),
    ("auto", "$2,000,000"): (["2 million dollars", "$2M", "20,00,000"], ["€2000000", "2"]),
    ("auto", "15 kg"): (["15", "15.0 kilograms"], ["15 lb"]),
    ("auto", "2 pm"): (["2 PM."], ["2", "2 am"]),
    ("auto", "007"): (["007"], ["7", "07"]),
    ("auto", "0"): (["0.00", "-0"], ["", "no"]),
    ("auto", "1" * 40): (["1" * 40 + ".0"], ["1" * 39 + "2", "1e999999999"]),
    ("auto", "New York"): ([" new\n york. "], ["not New York", "York"]),
    ("auto", "192.168.100.200"): (["192.168.100.200."], ["192168100200", "192,168,100,200"]),
    ("auto", "1.000.000.000"): (["1000000000"], ["1"]),
    ("auto", '{"city": "Oslo", "nights": [2, true]}'): (
        ['{"nights":[2.0,true],"city":"oslo"}', '```json\n{"city":"Oslo","nights":[2,true]}\n```'],
        [
            '{"city": "Oslo", "nights": [2, 1]}',
            '{"city": "Oslo", "nights": [true, 2]}',
            '{"city": "Oslo", "nights": ["2", true]}',
            '{"city": "Oslo", "nights": [2, true], "more": null}',
            '{"city": "Rome", "city": "Oslo", "nights": [2, true]}',
            "Oslo",
        ],
    ),
    ("auto", "(B)"): (["B", "b.", "B)", "[B]"], ["A", "(B) or (C)", "not (B)", "(B"]),
    ("auto", "B"): (["(B)"], ["(A)", "BB"]),
    ("auto", "9 * 2 = 18 eggs.\n#### 18"): (["18", "$18.00", "So:\n#### 18"], ["9", "#### 9"]),
    ("numeric", "9 * 2 = 18 eggs.\n#### 18"): (["It is 18."], ["2"]),
    ("auto", "18"): (
        ["9 * 2\n#### 18", r"So $\boxed{18}$."],
        ["18\n#### 19", "#### 19\n#### 18", "#### 18\nNo, 19.", r"\boxed{19} or \boxed{18}"],
    ),
    ("auto", r"Halve it: $\boxed{\frac{1}{2}}$."): ([r"\frac{1}{2}"], ["1", "2"]),
    ("auto", "Intro\n#### Usage"): ([], ["Usage"]),
    ("auto", "O’Brien"): (["O'Brien"], ["OBrien"]),
    ("exact", "(B)"): (["(b)"], ["B"]),
    ("exact", "1.10"): (["1.10."], ["1.1"]),
    ("numeric", "15"): (
        ["It is 15 km.", "**15.00**", "15 US dollars a year", "015", "15 m²", "x = 15"],
        [
            "not 15",
            "isn't 15",
            "15 or 16",
            "> 15",
            "15 million",
            "15/2",
            "x/15",
            "15²",
            "- 15",
            "15-",
        ],
    ),
    ("contains", "5.0"): (["It is 5.", "4 or $5.00", "five (5)"], ["15.0", "5.05", "-5", "5,000"]),
    ("contains", "(5)"): (["a loss of (5)", "it is -5"], ["5"]),
    ("contains", "Paris"): (["It is PARIS, France"], ["Parisian"]),
    ("contains", "version 5"): (["Use version 5."], ["version 5.1", "version 50"]),
    ("regex", r"^[AB]\d$"): ([" A1\n"], ["a1", "C1\nA1"]),
}


@pytest.mark.parametrize(
    ("evaluator", "answer", "text", "passes"),
    [
        (*check, text, text in right)
        for check, (right, wrong) in CASES.items()
        for text in right + wrong
    ],
)
async def test_an_answer_is_compared_as_a_person_would(evaluator, answer, text, passes):
    assert (await Answer(answer=answer, evaluator=evaluator).run(text, "")).passed == passes


async def test_the_tolerance_is_absolute_and_includes_its_edge():
    check = TypeAdapter(Check).validate_python({"answer": 1.0, "tolerance": 0.1})
    assert (await check.run("1.1", "")).passed
    assert (await check.run("1.11", "")).reason == 'expected "1.0" (within 0.1), but got "1.11"'


@pytest.mark.parametrize(
    ("form", "message"),
    [
        ({"answer": " "}, "empty"),
        ({"answer": "many", "evaluator": "numeric"}, "not one number"),
        ({"answer": "(", "evaluator": "regex"}, "regular expression"),
        ({"answer": "1", "tolerance": -1}, "greater than or equal to 0"),
    ],
)
def test_an_answer_that_nothing_could_meet_is_refused(form, message):
    with pytest.raises(ValidationError, match=message):
        Answer(**form)
