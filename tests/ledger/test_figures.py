import pytest

from context_agent.ledger.figures import figures_only_in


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
    ],
)
def test_another_value_unit_or_date_is_not(stated, given):
    assert figures_only_in(stated, given) == [stated]
