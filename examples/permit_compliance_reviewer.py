"""Review a building permit application against a zoning code. The code here is fictional.

The model finds the figure for each section. Code checks that the application has that figure, and
does the comparison. It cannot tell whether the model took the right one of the figures.
"""

import operator
import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from prompt_runner import Brief, checked, draft_for, main

from context_agent import Source

PROMPT = """\
Review the permit application against the zoning code. Go through the code's sections in order, \
giving each a line in the form of these samples:
Z-8 fence height: proposed 7 ft, at most 6 ft, FAILS. Lower the fence.
Z-9 driveway width: proposed 12 ft, at least 10 ft, COMPLIES.
Z-10 porch depth: NOT STATED. Ask the applicant.
End with "Decision: APPROVE" if every section complies, or else "Decision: RETURN"."""


class Limit(NamedTuple):
    subject: str
    bound: str
    amount: float
    unit: str

    def __str__(self) -> str:
        return f"{self.subject}: {self.bound} {self.amount:g} {self.unit}"

    def allows(self, figure: float) -> bool:
        return {"at most": operator.le, "at least": operator.ge}[self.bound](figure, self.amount)


CODE = {
    "Z-1": Limit("floor area", "at most", 800, "sq ft"),
    "Z-2": Limit("height to the ridge", "at most", 16, "ft"),
    "Z-3": Limit("distance to the side lot line", "at least", 5, "ft"),
    "Z-4": Limit("distance to the rear lot line", "at least", 10, "ft"),
    "Z-5": Limit("lot coverage", "at most", 40, "percent"),
    "Z-6": Limit("distance to the main house", "at least", 6, "ft"),
}
NUMBER = r"\d+(?:,\d{3})*(?:\.\d+)?"


def number(text: str) -> float:
    return float(text.replace(",", ""))


def findings(review: str) -> Iterator[tuple[str, str, str]]:
    """Each line that rules on a section: the section, the ruling, and the line."""
    for line in review.replace("*", "").splitlines():
        section = re.search(r"\bZ-\d+", line)
        ruling = re.search(r"\b(?:COMPLIES|FAILS|NOT STATED)\b", line)
        if section and ruling:
            yield section[0], ruling[0], line


def coverage_faults(review: str) -> Iterator[str]:
    for section in sorted(CODE.keys() - {section for section, _, _ in findings(review)}):
        yield f"{section} needs a line that says COMPLIES, FAILS or NOT STATED"
    for section in sorted(set(re.findall(r"\bZ-\d+", review)) - CODE.keys()):
        yield f"the code has no section {section}, so leave it out"


def ruling_faults(application: str, review: str) -> Iterator[str]:
    stated = {number(figure) for figure in re.findall(NUMBER, application)}
    ruled = [f for f in findings(review) if f[0] in CODE and f[1] != "NOT STATED"]
    if not ruled:
        yield "no section is compared with a figure"
    for section, ruling, line in ruled:
        limit = CODE[section]
        if not (proposed := re.search(rf"proposed\D*({NUMBER})", line, re.IGNORECASE)):
            yield f"{section} must give the proposed figure, or say NOT STATED"
        elif (figure := number(proposed[1])) not in stated:
            yield f"{section}: the application has no {figure:g}; if it gives none, say NOT STATED"
        elif ruling != (right := "COMPLIES" if limit.allows(figure) else "FAILS"):
            comparison = (
                f"{figure:g} is {'not ' * (right == 'FAILS')}{limit.bound} {limit.amount:g}"
            )
            yield f"{section} must say {right}, since {comparison}"


def decision_faults(review: str) -> Iterator[str]:
    complying = [ruling == "COMPLIES" for _, ruling, _ in findings(review)]
    right = "APPROVE" if len(complying) >= len(CODE) and all(complying) else "RETURN"
    if set(re.findall(r"DECISION\W+(APPROVE|RETURN)", review.upper())) != {right}:
        yield f'end with "Decision: {right}"'


def brief(application: Source) -> Brief:
    sections = "\n".join(f"{section} {limit}" for section, limit in CODE.items())
    code = Source(name="Zoning code of Exampleton (fictional): backyard dwellings", text=sections)
    checks = [
        checked("every_section", f"It rules on each of {', '.join(CODE)}", coverage_faults),
        checked(
            "rulings_follow",
            "Each ruling follows from the application's figure and the code's limit",
            partial(ruling_faults, application.text),
        ),
        checked("decision_follows", "The decision follows from the rulings", decision_faults),
    ]
    label = draft_for("This is not legal advice. A qualified plans examiner")
    return Brief(PROMPT, checks, sources=[code, application], label=label)


if __name__ == "__main__":
    main(brief, "permit-application.txt", __doc__)
