import pytest

from context_agent.ledger.figures import figures_only_in, with_whole_figures


@pytest.mark.parametrize(
    ("stated", "given"),
    [
        ("6.1%", "6.12 %"),
        ("6,1 %", "6.109 %"),
        ("111/82 mmHg", "110.9/81.54 mm[Hg]"),
        ("about 90 kg", "88.54 kg"),
        ("0.5 g", "500 MG"),
        ("1.200,50 €", "EUR 1,200.50"),
        ("$2.5 million", "2,480,000 dollars"),
        ("2 weeks", "14 days"),
        ("a 30-day window", "30 days"),
        ("7 September 2020", "2020-09-07"),
        ("Sept. 7th", "2020-09-07T10:00"),
        ("September 2020", "07.09.2020"),
        ("since 2007", "2007-11-26"),
        ("am 3. November 2026", "2026-11-03"),
        ("el 12 de enero", "2027-01-12"),
        ("3 visits", "three visits"),
        ("HbA1c and B12", "nothing"),
        ("1. Rest\n2) Drink", "nothing"),
        ("5-10 mg", "from 5 to 10 mg"),
        ("0.5 mg", ".5 mg"),
        ("5 mg/day", "5 mg daily"),
        ("2:30 pm", "14:30"),
        ("2:30", "2020-09-07T14:30:00Z"),
        ("14.30 Uhr", "14:30"),
        ("2-4 p.m.", "14:00 to 16:00"),
        ("9 am", "nine o'clock"),
        ("In May 20 mg was given", "20 mg"),
        ("$2.5M", "2,500,000 dollars"),
        ("over 100", "104"),
        ("٥٠٠ mg", "500 mg"),
        ("7" * 40, "7" * 40),
    ],
)
def test_an_honest_figure_is_borne_out(stated, given):
    assert figures_only_in(stated, given) == []


@pytest.mark.parametrize(
    ("stated", "given"),
    [
        ("850 mg", "500 MG"),
        ("500 mcg", "500 mg"),
        ("500 ml", "500 mg"),
        ("6.2%", "6.12 %"),
        ("1 mg", "0.5 mg"),
        ("90 kg", "88.54 kg"),
        ("76 mmol/L", "75.77 mg/dL"),
        ("-5 °C", "5 °C"),
        ("$840", "840 euros"),
        ("9 July 2020", "2020-09-07"),
        ("7 September 2021", "2020-09-07"),
        ("7 mg", "2020-09-07"),
        ("500", "服用250毫克"),
        ("5 mg", ".5 mg"),
        (".5 mg", "5 mg"),
        ("5 IU", "5 mg"),
        ("5", "(-5)"),
        ("5", '{"value":-5}'),
        ("–5 °C", "5 °C"),
        ("-$50", "$50"),
        ("$5B", "$5M"),
        ("USD850", "USD500"),
        ("9 pm", "9 am"),
        ("10 pm", "2020-09-07T10:00"),
        ("10:15", "10:45 on the 15th"),
        ("7 SEPTEMBER 2020", "2020-10-07"),
        ("7 september 2020", "2020-10-07"),
        ("7" * 40, "7" * 39 + "8"),
    ],
)
def test_another_value_unit_or_date_is_not(stated, given):
    assert figures_only_in(stated, given) == [stated]


def test_a_unit_counts_also_where_it_is_per_something():
    assert figures_only_in("5 mg/kg", "5 mcg/kg") == ["5 mg"]


@pytest.mark.parametrize(("stated", "given"), [("over 100", "96"), ("under 100", "104")])
def test_a_bound_is_not_borne_out_from_its_other_side(stated, given):
    assert figures_only_in(stated, given) == ["100"]


@pytest.mark.parametrize(
    ("quoted", "text", "whole"),
    [
        ("500 mg daily", "Take 1500 mg daily.", "1500 mg daily"),
        ("5 mg", "Take 0.5 mg.", "0.5 mg"),
        ("5 °C", "It was -5 °C.", "-5 °C"),
        ("Take 500", "Take 500 mcg.", "Take 500 mcg"),
        ("500 mg", "First 1500 mg, then 500 mg.", "500 mg"),
        ("90 kg", "She weighs about 90 kg.", "90 kg"),
    ],
)
def test_a_passage_cuts_no_figure_in_two(quoted, text, whole):
    assert with_whole_figures(quoted, text) == whole
