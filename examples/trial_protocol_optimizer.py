"""Improve the synopsis of a clinical trial.

Code looks for the usual headings. For two equal arms and a difference in means it also recomputes
the sample size, by the normal approximation, if the draft words its assumptions as the sample does.
"""

import re
from collections.abc import Iterator
from functools import partial
from math import ceil
from statistics import NormalDist

from prompt_runner import Brief, checked, draft_for, main, say

from context_agent import InputError, Source

PROMPT = """\
Improve this trial synopsis so that an ethics committee could assess it: measurable eligibility \
and outcome, concealed allocation, a sample size that follows from its assumptions, and safety \
monitoring. Mark what the investigators have yet to decide as TO CONFIRM."""

HEADINGS = ("Objective", "Design", "Eligibility", "Outcome", "Sample size", "Safety", "Consent")
NUMBER = r"(?<![\d,.])(\d*\.?\d+)(?![,.]?\d)"
ASSUMPTIONS = {
    "difference": f"difference of {NUMBER}",
    "standard deviation": f"standard deviation of {NUMBER}",
    "alpha": f"two-sided alpha of {NUMBER}",
    "power": f"{NUMBER} ?% power",
    "dropout": f"{NUMBER} ?% dropout",
}


def plain(text: str) -> str:
    return " ".join(text.replace("*", "").lower().split())


def assumptions(text: str) -> dict[str, re.Match[str]]:
    found = {name: re.search(wording, plain(text)) for name, wording in ASSUMPTIONS.items()}
    return {name: match for name, match in found.items() if match}


def per_arm(difference: float, deviation: float, alpha: float, power: float, dropout: float) -> int:
    z = NormalDist().inv_cdf
    completers = ceil(2 * ((z(1 - alpha / 2) + z(power / 100)) * deviation / difference) ** 2)
    return ceil(100 * completers / (100 - dropout))


def size_faults(kept: list[str], needed: int, text: str) -> Iterator[str]:
    now = [match[0] for match in assumptions(text).values()]
    yield from (f'keep the words "{words}"' for words in kept if words not in now)
    sizes = re.findall(r"(\d[\d,]*) (?:\w+ )?per (?:arm|group)", plain(text))
    if max((int(size.replace(",", "")) for size in sizes), default=0) < needed:
        yield f"these assumptions need {needed} participants per arm"


def missing_headings(text: str) -> Iterator[str]:
    headings = " ".join(re.findall(r"^#+ (.*)", text, re.MULTILINE)).lower()
    return (f"add the heading ## {name}" for name in HEADINGS if name.lower() not in headings)


def brief(synopsis: Source) -> Brief:
    wording = f"It has a heading for each of {', '.join(HEADINGS)}"
    checks = [checked("every_section", wording, missing_headings, required=False)]
    stated = assumptions(synopsis.text)
    if unstated := [name for name in ASSUMPTIONS if name not in stated]:
        say(f"The sample size is not checked: code did not find the {', '.join(unstated)}.")
    else:
        kept = [match[0] for match in stated.values()]
        try:
            needed = per_arm(*(float(match[1]) for match in stated.values()))
        except (ValueError, ArithmeticError):
            raise InputError(f"No sample size follows from {', '.join(kept)}.") from None
        wording = "The number per arm is enough for the assumptions, which stay as they are"
        checks.append(checked("enough_participants", wording, partial(size_faults, kept, needed)))
    label = draft_for("It is not an approved protocol. A qualified investigator and statistician")
    return Brief(PROMPT, checks, draft=synopsis, label=label)


if __name__ == "__main__":
    main(brief, "trial-synopsis.md", __doc__)
