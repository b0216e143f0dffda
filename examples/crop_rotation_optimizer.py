"""Rearrange a crop rotation: a CSV file with a row for each field and a column for each year.

Code checks the break between crops of one family, and that each year's harvest stays the same.
It knows nothing of your soil or climate.
"""

from collections import Counter
from collections.abc import Iterator
from functools import partial

from prompt_runner import Brief, checked, main, rows

from context_agent import InputError, Source

PROMPT = """\
Improve this crop rotation, which starts again after its last year. Move crops between fields \
within a year, so that soil-borne disease cannot build up and brassicas follow legumes. Keep the \
CSV layout."""

RETURNS_AFTER = 4
FAMILIES = {
    "nightshades": ("potato", "tomato", "pepper", "eggplant"),
    "brassicas": ("cabbage", "kale", "broccoli", "turnip", "radish"),
    "legumes": ("pea", "bean", "clover"),
    "alliums": ("onion", "leek", "garlic"),
    "umbellifers": ("carrot", "parsnip", "celery"),
    "cucurbits": ("squash", "cucumber", "melon"),
    "grasses": ("corn", "wheat", "oats", "rye", "barley"),
}
FAMILY = {crop: family for family, crops in FAMILIES.items() for crop in crops}
Plan = dict[str, dict[str, str]]
"""The crop by field and year."""


def plan_in(text: str) -> Plan:
    (_, *years), *fields = rows(text.lower())
    plan = {field: dict(zip(years, crops, strict=True)) for field, *crops in fields}
    if len(plan) < len(fields) or len(set(years)) < max(len(years), RETURNS_AFTER):
        raise ValueError(f"it needs {RETURNS_AFTER} or more years, and no field or year twice")
    if unknown := {crop for crops in plan.values() for crop in crops.values()} - FAMILY.keys():
        raise ValueError(f"the crop {min(unknown)!r} is not one of {', '.join(FAMILY)}")
    return plan


def early_returns(text: str) -> Iterator[str]:
    for field, crops in plan_in(text).items():
        seasons = list(crops.items())
        for at, (year, crop) in enumerate(seasons):
            for later, other in (seasons * 2)[at + 1 : at + RETURNS_AFTER]:
                if FAMILY[crop] == FAMILY[other]:
                    yield f"{field} has {FAMILY[crop]} in {' and '.join(sorted([year, later]))}"


def harvest(plan: Plan) -> Counter[tuple[str, str]]:
    return Counter(season for crops in plan.values() for season in crops.items())


def losses(before: Plan, text: str) -> Iterator[str]:
    after = plan_in(text)
    if after.keys() != before.keys():
        yield f"the fields must be {', '.join(before)}"
    yield from (f"{year} has lost {crop}" for year, crop in harvest(before) - harvest(after))
    yield from (f"{year} has gained {crop}" for year, crop in harvest(after) - harvest(before))


def brief(plan: Source) -> Brief:
    try:
        before = plan_in(plan.text)
    except ValueError as error:
        raise InputError(f"{plan.name} is not a rotation: {error}.") from None
    checks = [
        checked("same_harvest", "Each year grows the same crops", partial(losses, before)),
        checked(
            "families_rest",
            f"No field has a plant family twice within {RETURNS_AFTER} years running",
            early_returns,
            required=False,
        ),
    ]
    return Brief(PROMPT, checks, draft=plan, output_format="code")


if __name__ == "__main__":
    main(brief, "rotation.csv", __doc__)
