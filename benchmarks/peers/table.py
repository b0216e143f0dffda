"""A line of the table."""

from dataclasses import dataclass

HEAD = "| work | who | measured | target | |\n|---|---|---|---|---|"
US = "context-agent"


@dataclass(frozen=True)
class Line:
    work: str
    who: str
    measured: str
    target: str = ""
    is_met: bool | None = None

    def __str__(self):
        verdict = {None: "", True: "met", False: "**missed**"}[self.is_met]
        return f"| {' | '.join([self.work, self.who, self.measured, self.target, verdict])} |"
