"""Comparing the numbers, units and dates of a statement with those of its evidence."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from itertools import product

import regex

MOST_ROUNDING = Decimal("0.05")
"""As a share of the true value. 6.1 is honest for 6.12, and 1 is not for 0.5."""
MOST_ROUNDING_WITH_ABOUT = Decimal("0.15")
LONGEST_AMOUNT = 24
"""Digits. A longer number is a code, which agrees only with itself."""

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {name[:3]: number for number, name in enumerate(_MONTHS.split(), 1)}
_MONTH_NAMES = [*_MONTHS.title().split(), "Sept", *map(str.title, _MONTH_NUMBERS)]
_MONTH_NAMES += [*map(str.upper, _MONTH_NAMES), *sorted(set(_MONTHS.split()) - {"march", "may"})]
_MONTH = rf"(?P<month>{'|'.join(_MONTH_NAMES)})\b\.?"
_DAY = r"(?P<day>[0-3]?\d)(?!\d|[.,:]\d)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>[12]\d{3})(?!\d)"
_UNIT = r"[\ -]?(?P<unit>(?i:\L<units>))s?(?!\p{L})"
_DATE = rf"""{_YEAR}-(?P<month>[01]\d)-{_DAY}
    | (?P<either>[0-3]?\d)[./](?P<either>[0-3]?\d)[./]{_YEAR}
    | {_DAY}\.?\ (?:of\ )?{_MONTH}(?:,?\ {_YEAR})?
    | {_MONTH}\ (?:{_YEAR}|{_DAY}(?!{_UNIT})(?:,?\ {_YEAR})?)"""
_HALF_OF_DAY = r"\ ?(?P<half>[apAP])\.?[mM]\b"
_TIME = rf"""(?P<hour>[01]?\d|2[0-4])[:h](?P<minute>[0-5]\d)(?::[0-5]\d)?(?!\d)(?:{_HALF_OF_DAY})?
    | (?P<hour>0?\d|1[0-2])(?:\.(?P<minute>[0-5]\d))?{_HALF_OF_DAY}"""
# Each unit as a multiple of the first on its line. Units of different lines never agree.
_UNIT_TABLE = """\
mg milligram, g gram=1000, kg kilogram=1000000, mcg μg ug microgram=0.001
lb pound
iu unit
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
_SCALES_OF_MONEY = {"m": 6, "b": 9}
_SMALL_NUMBERS = "one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_FIGURE = regex.compile(
    rf"""(?:(?<![\p{{Latin}}\d_]|\d[.,])|(?<=-\d\dT))(?:{_DATE} | {_TIME}
    | (?P<about>(?i:about|around|roughly|nearly|almost|approximately|over|under)\ |[~≈]\ ?)?
      (?P<minus>(?<![^\s(\[=:|])[-−–])?
      (?:(?P<money>[$€£]|USD|EUR|GBP)\ ?(?P<minus>[-−–])?)?
      (?P<digits>\d{{1,3}}(?:[\ ']\d{{3}})+(?!\d)(?:[.,]\d+)?|\d+(?:[.,]\d+)*
        |(?<![^\s(\[=:|$€£−–-])\.\d+)
      (?:\ ?(?P<scale>(?i:\L<scales>))\b|(?(money)(?P<scale>[mMbB])\b))?
      (?:{_UNIT})?)""",
    regex.VERBOSE,
    scales=list(_SCALES),
    units=list(_UNITS),
)
_LIST_MARKER = regex.compile(r"^[ \t#*]*\d+[.)](?=\s)", regex.MULTILINE)
_REACH = 60
"""Characters beside a passage in which the rest of a figure may stand."""

Day = tuple[int | None, int, int | None]
"""Year, month and day."""


@dataclass(frozen=True)
class Figure:
    """A number or a date. It has two readings where conventions differ, as for 1,200 and 3/4/26."""

    written: str
    values: tuple[Decimal, ...] = ()
    dates: tuple[Day, ...] = ()
    kind: str = ""
    """The same for figures that can be compared: "date", "time", a unit, or nothing."""
    factor: Decimal = Decimal(1)
    about: str = ""
    """The word that makes it rough."""

    def follows_from(self, given: "Figure") -> bool:
        if self.dates:
            return any(_is_same_day(*pair) for pair in product(self.dates, given.dates))
        if given.dates:  # As in "since 2007", or where the month is named in another language.
            return not self.kind and any(v in date for v in self.values for date in given.dates)
        if "time" in (self.kind, given.kind):  # The other may be "9 o'clock" or "14.30 h".
            is_clock = {self.kind, given.kind} <= {"time", "", "second"}
            is_clock &= all(0 <= value < 25 for value in (*self.values, *given.values))
            return is_clock and bool(self._clock(given) & given._clock(self))
        if self.kind and given.kind and self.kind != given.kind:
            return False
        factor = given.factor / self.factor if self.kind and given.kind else 1
        return any(self._rounds(v, true * factor) for v, true in product(self.values, given.values))

    def _clock(self, other: "Figure") -> set[Decimal]:
        """A bare number names no half of the day, so beside one 14:00 is also 2."""
        return set(self.values) if self.kind == other.kind else {v % 12 for v in self.values}

    def _rounds(self, value: Decimal, true: Decimal) -> bool:
        is_rough = {"": False, "over": true > value, "under": true < value}.get(self.about, True)
        last_digit = (value.normalize() if is_rough else value).as_tuple().exponent
        half_a_step = Decimal(1).scaleb(int(last_digit)) / 2
        most = MOST_ROUNDING_WITH_ABOUT if is_rough else MOST_ROUNDING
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


def with_whole_figures(passage: str, text: str) -> str:
    """A passage of the text, widened if it cuts a figure, as "5 mg" does in "0.5 mg"."""
    widened = []
    for place in regex.finditer(regex.escape(passage), text):
        start, end = place.span()
        for figure in _FIGURE.finditer(text, max(start - _REACH, 0), end + _REACH):
            first = max(figure.start(), figure.end("about"))
            if first < end and start < figure.end():
                start, end = min(start, first), max(end, figure.end())
        if (start, end) == place.span():
            return passage
        widened.append(text[start:end])
    return next(iter(widened), passage)


@lru_cache(maxsize=64)  # Each sentence of a text is compared with the same long sources.
def _all_in(text: str) -> frozenset[Figure]:
    words = set(regex.findall(r"(?i)\b\L<words>\b", text, words=_SMALL_NUMBERS))
    spelled = (Figure(w, (Decimal(_SMALL_NUMBERS.index(w.casefold()) + 1),)) for w in words)
    return frozenset((*figures_in(text), *spelled))


def _read(found: regex.Match[str]) -> Iterator[Figure]:
    if found["hour"]:
        yield Figure(found[0], _times(found), kind="time")
    elif not found["digits"]:
        yield Figure(found[0].rstrip("."), dates=_dates(found), kind="date")
    elif regex.search(rf"\d{{{LONGEST_AMOUNT + 1}}}", found["digits"].partition(".")[0]):
        yield Figure(found["digits"])
    elif values := _values(found["digits"]):
        power = (_SCALES | _SCALES_OF_MONEY).get((found["scale"] or "").casefold(), 0)
        values = tuple((-v if found["minus"] else v).scaleb(power) for v in values)
        unit = found["money"] or found["unit"] or ""
        kind, factor = _UNITS.get(unit.casefold(), ("", Decimal(1)))
        about = found["about"] or ""
        written = found[0].removeprefix(about)
        yield Figure(written, values, kind=kind, factor=factor, about=about.strip().lower())
    else:  # A version, an address, or a list with no spaces.
        yield from (Figure(n, (Decimal(n),)) for n in regex.findall(r"\d+", found["digits"]))


def _times(found: regex.Match[str]) -> tuple[Decimal, ...]:
    """14.30 for half past two. "2:30" may be in either half of the day, and "02:30" is not."""
    hour, half = int(found["hour"]), (found["half"] or "").lower()
    if half and hour <= 12:
        hours = [hour % 12 + 12 * (half == "p")]
    else:
        is_of_24 = found["hour"][0] == "0" or found.string.endswith("T", 0, found.start())
        hours = [hour] if is_of_24 or hour >= 12 else [hour, hour + 12]
    return tuple(hour + Decimal(found["minute"] or 0) / 100 for hour in hours)


def _values(digits: str) -> tuple[Decimal, ...]:
    """With a decimal point, and with a decimal comma, as far as each is possible."""
    digits = regex.sub(r"^\.", "0.", regex.sub(r"[ ']", "", digits))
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
