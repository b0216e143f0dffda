"""The made-up inputs that every contestant gets. The peers' environment reads this too."""

from dataclasses import dataclass
from itertools import cycle, islice, product

REQUEST = (
    "Improve this notice to tenants, so that each of them knows what will happen and what to do."
)
NOTICE = """\
Dear tenants,

As some of you will have noticed, the water pressure on the upper floors has been poor since the \
spring. A survey has found that the main riser is badly corroded, and the owners have agreed to \
have it replaced. The work will be done by a licensed plumbing firm, which has carried out similar \
jobs in two other buildings on this street.

While the old pipe is taken out, the water will have to be turned off in the whole building. We \
expect this to take most of a day. The heating runs on a closed circuit and is not affected. There \
will be some noise from drilling in the stairwell, and the lift may be held from time to time so \
that materials can be moved. Please keep bicycles and pushchairs out of the corridors.

The plumbers will need to get at the stop valve in each flat, which in most cases is under the \
kitchen sink. Please clear that cupboard beforehand. If you will not be at home, you can leave a \
key with the caretaker, who will stay with the plumbers while they are inside and lock up \
after them.

When the supply comes back, the water may look brown or cloudy at first. This is harmless, but it \
can stain laundry, so do not use a washing machine or a dishwasher until it runs clear. The cost \
of the work is met from the reserve fund, and will not be added to your service charge.

We are sorry for the trouble, and thank you for your patience."""
MENDS = {
    "date": "The water will be off on Tuesday 12 May, from 9:00 to 17:00.",
    "contact": "With any questions, ring the caretaker on extension 40.",
    "supply": "Bottled water will be left in the entrance hall that morning.",
}
"""What the scripted writer adds, one more in each cycle. It never meets the criterion `help`."""
CRITERIA = {
    "date": ("It gives the day and the hours without water", "The day or the hours are missing"),
    "contact": ("It says whom to ask, and how to reach them", "It names no way to ask a question"),
    "supply": ("It says where tenants can get drinking water", "It offers no other water"),
    "help": ("It offers help to tenants who cannot carry water", "It makes no such offer"),
}
MEANING = {
    "meaning": ("It keeps the meaning and facts of the original", "It drops or changes a fact"),
}
SPARE_WORDS = 100


@dataclass(frozen=True)
class Refining:
    cycles: int = 3
    candidates: int = 3
    copies: int = 1
    """Of the notice in the draft."""
    keeps_meaning: bool = True
    """Whether a criterion compares with the original, which the judge must then be shown."""
    limited: bool = False
    """Whether there is a required limit of words, which every third candidate breaks."""

    @property
    def draft(self):
        return "\n\n".join([NOTICE] * self.copies) + "\n\nThe managing agent"

    @property
    def criteria(self):
        return CRITERIA | (MEANING if self.keeps_meaning else {})

    @property
    def most_words(self):
        return len(self.draft.split()) + SPARE_WORDS if self.limited else None


GOODS = "timber cement glass copper paper cotton barley coffee rubber salt".split()  # noqa: SIM905
ROUTES = "rail road river sea air canal ferry pipeline courier cableway".split()  # noqa: SIM905
ZONES = "north south east west harbour upland border island valley delta".split()  # noqa: SIM905
TASK = "Work out the freight charge. Give a plain number."


@dataclass(frozen=True)
class Case:
    """A question on a made-up tariff, and the lesson that it teaches."""

    number: int
    goods: str
    route: str
    zone: str

    @property
    def question(self):
        return (
            f"Order {self.number}: a customer sends {self._tonnes} tonnes of {self.goods} by "
            f"{self.route} to a depot in the {self.zone} zone, and has no contract with us. The "
            "base rate is 20 a tonne. What is the freight charge, with any surcharge?"
        )

    @property
    def answer(self):
        return str(20 * self._tonnes + self._surcharge)

    @property
    def when(self):
        freight = f"{self.goods} by {self.route} to the {self.zone} zone"
        return f"the question asks what it costs to send {freight}"

    @property
    def then(self):
        surcharge = f"a flat surcharge of {self._surcharge}"
        return f"multiply the tonnes by the base rate, and then add {surcharge} to that"

    @property
    def is_answered_wrongly(self):
        return self.number % 2 == 1

    @property
    def _tonnes(self):
        return 3 + self.number % 17

    @property
    def _surcharge(self):
        return 100 + self.number


def cases(count):
    tariffs = islice(cycle(product(GOODS, ROUTES, ZONES)), count)
    return [Case(number, *tariff) for number, tariff in enumerate(tariffs)]


@dataclass(frozen=True)
class Training:
    rows: int = 40


@dataclass(frozen=True)
class Answering:
    bullets: int = 1000
    questions: int = 20

    @property
    def asked(self):
        known = cases(self.bullets)
        return [known[(n * 617 + 3) % self.bullets] for n in range(self.questions)]
