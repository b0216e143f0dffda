"""Comparing the numbers, units and dates of a statement with those of its evidence."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import product

import regex

MOST_ROUNDING = Decimal("0.05")
"""As a share of the true value. 6.1 is honest for 6.12, and 1 is not for 0.5."""
MOST_ROUNDING_WITH_ABOUT = Decimal("0.15")

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {name[:3]: number for number, name in enumerate(_MONTHS.split(), 1)}
_MONTH_NAMES = [*_MONTHS.title().split(), "Sept", *map(str.title, _MONTH_NUMBERS)]
_MONTH = rf"(?P<month>{'|'.join(_MONTH_NAMES)})\b\.?"
_DAY = r"(?P<day>[0-3]?\d)(?!\d|[.,:]\d)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>[12]\d{3})(?!\d)"
_DATE = rf"""{_YEAR}-(?P<month>[01]\d)-{_DAY}
    | (?P<either>[0-3]?\d)[./](?P<either>[0-3]?\d)[./]{_YEAR}
    | {_DAY}\.?\ (?:of\ )?{_MONTH}(?:,?\ {_YEAR})?
    | {_MONTH}\ (?:{_YEAR}|{_DAY}(?:,?\ {_YEAR})?)"""
# Each unit as a multiple of the first on its line. Units of different lines never agree.
_UNIT_TABLE = """\
mg milligram, g gram=1000, kg kilogram=1000000, mcg μg ug microgram=0.001
lb pound
ml millilitre milliliter, l litre liter=1000
mm, cm centimetre centimeter=10, metre meter=1000, km kilometre kilometer=1000000
mile
second sec, minute min=60, hour hr h=3600, day=86400, week=604800
month, year yr=12
% percent
mg/dl, g/dl=1000, g/l=100, mg/l=0.1
mmol/l
mmol/mol
mmhg mm[hg]
°c
°f
$ usd dollar
€ eur euro
£ gbp"""
_UNITS = {
    name: (line.split()[0].rstrip(","), Decimal(unit.partition("=")[2] or 1))
    for line in _UNIT_TABLE.splitlines()
    for unit in line.split(", ")
    for name in unit.partition("=")[0].split()
}
_SCALES = {"k": 3, "thousand": 3, "million": 6, "bn": 9, "billion": 9}
_SMALL_NUMBERS = "one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_FIGURE = regex.compile(
    rf"""(?<![\p{{Latin}}\d_]|\d[.,])(?:{_DATE}
    | (?P<about>(?i:about|around|roughly|nearly|almost|approximately|over|under)\ |[~≈]\ ?)?
      (?:(?P<unit>[$€£])\ ?)? (?P<minus>(?<!\S)[-−])?
      (?P<digits>\d{{1,3}}(?:[\ ']\d{{3}})+(?!\d)(?:[.,]\d+)?|\d+(?:[.,]\d+)*)
      (?:\ ?(?P<scale>(?i:\L<scales>))\b)?
      (?:[\ -]?(?P<unit>(?i:\L<units>))s?(?![\p{{L}}/]))?)""",
    regex.VERBOSE,
    scales=list(_SCALES),
    units=list(_UNITS),
)
_LIST_MARKER = regex.compile(r"^[ \t#*]*\d+[.)](?=\s)", regex.MULTILINE)

Day = tuple[int | None, int, int | None]
"""Year, month and day."""


@dataclass(frozen=True)
class Figure:
    """A number or a date. It has two readings where conventions differ, as for 1,200 and 3/4/26."""

    written: str
    values: tuple[Decimal, ...] = ()
    dates: tuple[Day, ...] = ()
    kind: str = ""
    """The same for figures that can be compared: "date", a unit, or nothing."""
    factor: Decimal = Decimal(1)
    is_rough: bool = False

    def follows_from(self, given: "Figure") -> bool:
        if self.dates:
            return any(_is_same_day(*pair) for pair in product(self.dates, given.dates))
        if given.dates:  # As in "since 2007", or where the month is named in another language.
            return not self.kind and any(v in date for v in self.values for date in given.dates)
        if self.kind and given.kind and self.kind != given.kind:
            return False
        factor = given.factor / self.factor if self.kind and given.kind else 1
        return any(self._rounds(v, true * factor) for v, true in product(self.values, given.values))

    def _rounds(self, value: Decimal, true: Decimal) -> bool:
        last_digit = (value.normalize() if self.is_rough else value).as_tuple().exponent
        half_a_step = Decimal(1).scaleb(int(last_digit)) / 2
        most = MOST_ROUNDING_WITH_ABOUT if self.is_rough else MOST_ROUNDING
        return abs(value - true) <= min(half_a_step, most * abs(true))


def figures_in(text: str) -> list[Figure]:
    """List markers do not count."""
    plain = _LIST_MARKER.sub("", unicodedata.normalize("NFKC", text))
    return [figure for found in _FIGURE.finditer(plain) for figure in _read(found)]


def not_borne_out(statement: str, *evidence: str) -> list[Figure]:
    """The figures of the statement that follow from none in the evidence."""
    stated = dict.fromkeys(figures_in(statement))
    given = {figure for text in evidence for figure in _all_in(text)} if stated else set()
    return [f for f in stated if f not in given and not any(map(f.follows_from, given))]


def figures_only_in(text: str, *others: str) -> list[str]:
    """The first few, as they are written, that follow from none of the others."""
    return list(dict.fromkeys(figure.written for figure in not_borne_out(text, *others)))[:12]


def in_its_place(figure: Figure, evidence: Sequence[str]) -> list[str]:
    """What the evidence has instead: its figures of the same kind."""
    given = (other for text in evidence for other in figures_in(text))
    return list(dict.fromkeys(o.written for o in given if figure.kind and o.kind == figure.kind))


def _all_in(text: str) -> Iterator[Figure]:
    yield from figures_in(text)
    for word in set(regex.findall(r"(?i)\b\L<words>\b", text, words=_SMALL_NUMBERS)):
        yield Figure(word, (Decimal(_SMALL_NUMBERS.index(word.casefold()) + 1),))


def _read(found: regex.Match[str]) -> Iterator[Figure]:
    if not found["digits"]:
        yield Figure(found[0].rstrip("."), dates=_dates(found), kind="date")
    elif values := _values(found["digits"]):
        power = _SCALES.get((found["scale"] or "").casefold(), 0)
        values = tuple((-v if found["minus"] else v).scaleb(power) for v in values)
        kind, factor = _UNITS.get((found["unit"] or "").casefold(), ("", Decimal(1)))
        written = found[0].removeprefix(found["about"] or "")
        yield Figure(written, values, kind=kind, factor=factor, is_rough=bool(found["about"]))
    else:  # A version, an address, or a list with no spaces.
        yield from (Figure(n, (Decimal(n),)) for n in regex.findall(r"\d+", found["digits"]))


def _values(digits: str) -> tuple[Decimal, ...]:
    """With a decimal point, and with a decimal comma, as far as each is possible."""
    digits = regex.sub(r"[ ']", "", digits)
    readings = (
        Decimal(digits.replace(group, "").replace(point, "."))
        for group, point in (",.", ".,")
        if regex.fullmatch(rf"(?:[1-9]\d{{0,2}}(?:\{group}\d{{3}})+|\d+)(?:\{point}\d+)?", digits)
    )
    return tuple(dict.fromkeys(readings))


def _dates(found: regex.Match[str]) -> tuple[Day, ...]:
    year = int(found["year"]) if found["year"] else None
    if either := [*map(int, found.captures("either"))]:
        return tuple((year, month, day) for month, day in (either, either[::-1]) if month <= 12)
    month = _MONTH_NUMBERS.get(found["month"][:3].lower()) or int(found["month"])
    return ((year, month, int(found["day"]) if found["day"] else None),)


def _is_same_day(stated: Day, given: Day) -> bool:
    """A statement may leave out the year or the day. It may not add a day."""
    (year, month, day), (given_year, given_month, given_day) = stated, given
    years = {year, given_year} - {None}
    return month == given_month and day in (None, given_day) and len(years) < 2
