"""Measure `read_rules` against the rules that IFEval's authors labelled.

python benchmarks/rules.py prompts.jsonl [--half tuning|reporting] [--failures]
"""

import argparse
from collections import Counter
from pathlib import Path

from ifeval_rows import Row, read_half
from measuring import share

from context_agent.checks import Check
from context_agent.constraints import read_rules

Claim = tuple[str | int, ...]
"""The smallest thing that a check or a label demands, such as ("max_words", 119)."""


def claims_of_check(check: Check) -> set[Claim]:
    form = check.model_dump(mode="json", exclude_defaults=True)
    form = {key: value for key, value in form.items() if not isinstance(value, bool)}
    if sample := form.pop("marked_like", None):
        return {("marked", sample[0], form["min"])}
    if text := form.pop("occurrences", None):
        return {claim for side, n in form.items() for claim in frequency(text, side, n)}
    return {
        (key, item.lower() if isinstance(item, str) else item)
        for key, value in form.items()
        for item in (value if isinstance(value, list) else [value])
    }


def frequency(text: str, side: str, n: int) -> set[Claim]:
    same = {("min", 1): "contains", ("max", 0): "not_contains"}.get((side, n))
    return {(same, text.lower()) if same else (side, text.lower(), n)}


def claims_of_label(kind: str, given: dict) -> set[Claim] | None:
    """Return what a label demands, or None where no check but a pattern could say it."""

    def bound(number: str, relation: str = "relation") -> tuple[str, int]:
        n = given[number]
        return ("min", n) if given[relation] == "at least" else ("max", n - 1)

    def exactly(unit: str) -> set[Claim]:
        return {(f"{side}_{unit}", given[f"num_{unit}"]) for side in ("min", "max")}

    match kind:
        case "number_words" | "number_sentences":
            unit = kind.removeprefix("number_")
            side, n = bound(f"num_{unit}")
            return {(f"{side}_{unit}", n)}
        case "number_paragraphs":
            return exactly("paragraphs")
        case "number_placeholders":
            return {("marked", "[", given["num_placeholders"])}
        case "number_highlighted_sections":
            return {("marked", "*", given["num_highlights"])}
        case "number_bullet_lists":
            return exactly("bullets")
        case "existence":
            return {("contains", word.lower()) for word in given["keywords"]}
        case "forbidden_words":
            return {("not_contains", word.lower()) for word in given["forbidden_words"]}
        case "frequency":
            return frequency(given["keyword"], *bound("frequency"))
        case "letter_frequency":
            return frequency(given["letter"], *bound("let_frequency", "let_relation"))
        case "end_checker":
            return {("ends_with", given["end_phrase"].strip().lower())}
        case "repeat_prompt":
            return {("starts_with", given["prompt_to_repeat"].strip().lower())}
        case "postscript":
            return {("contains", given["postscript_marker"].lower())}
    return {
        "title": {("marked", "<", 1)},
        "two_responses": {("contains", "******")},
        "no_comma": {("not_contains", ",")},
        "english_lowercase": {("case", "lower")},
        "english_capital": {("case", "upper")},
        "json_format": {("valid", "json")},
        "quotation": {("starts_with", '"'), ("ends_with", '"')},
    }.get(kind)


def claims_on_dividers(kind: str, given: dict) -> set[Claim]:
    """What two kinds of label also demand: a divider between their parts, and no other."""
    if kind not in ("number_paragraphs", "two_responses"):
        return set()
    mark, n = ("******", 1) if kind == "two_responses" else ("***", given["num_paragraphs"] - 1)
    return frequency(mark, "min", 1) | frequency(mark, "min", n) | frequency(mark, "max", n)


def measure(rows: list[Row], show_failures: bool) -> None:
    right = produced = labelled = 0
    found: Counter[str] = Counter()
    expressible: Counter[str] = Counter()
    for row in rows:
        checks = [claims_of_check(rule.check) for rule in read_rules(row.prompt)]
        stated: set[Claim] = set()
        for label, given in zip(row.instruction_id_list, row.kwargs, strict=True):
            kind = label.partition(":")[2]
            labelled += 1
            stated |= claims_on_dividers(kind, given)
            if kind == "nth_paragraph_first_word":
                # The label fixes the number of paragraphs too, though no check can say all of it.
                stated |= claims_of_label("number_paragraphs", given) or set()
            elif claims := claims_of_label(kind, given):
                stated |= claims
                expressible[kind] += 1
                found[kind] += (hit := claims <= set().union(*checks))
                if show_failures and not hit:
                    print(f"missed in {row.key}: {kind}")
        produced += len(checks)
        for claims in checks:
            right += claims <= stated
            if show_failures and not claims <= stated:
                print(f"wrong in {row.key}: {sorted(claims, key=str)}")
    print(f"{len(rows)} prompts")
    print(f"checks that are right: {share(right, produced)}")
    print(f"found, of expressible rules: {share(found.total(), expressible.total())}")
    print(f"found, of all rules: {share(found.total(), labelled)}")
    for kind, total in expressible.most_common():
        print(f"  {kind}: {found[kind]} of {total}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="IFEval's prompts, as JSON Lines")
    parser.add_argument("--half", choices=["tuning", "reporting"], default="tuning")
    parser.add_argument("--failures", action="store_true", help="list them (tuning half only)")
    options = parser.parse_args()
    if options.failures and options.half == "reporting":
        parser.error("Reading the reporting half's failures would spoil it. Use --half tuning.")
    if options.data.is_file():
        measure(read_half(options.data, options.half), options.failures)
    else:
        print(f"Skipped: {options.data} is absent. Give the path of IFEval's prompts.")


if __name__ == "__main__":
    main()
