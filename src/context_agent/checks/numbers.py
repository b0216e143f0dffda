"""Numbers as people write them: $1,200.50, 1 200.5, 12,5, (5), 15%, 1e3, 2 million."""

import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

import regex

# The order decides what is ambiguous: 1,234 has a thousands comma, and 1.234 a decimal point.
_SPELLINGS = r"""
      (?P<whole>[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.(?P<fraction>\d+))?
    | (?P<whole>[1-9]\d{0,2}(?:[ ']\d{3})+|\d+)(?:[.,](?P<fraction>\d+))?
    | (?P<whole>[1-9]\d{0,2}(?:\.\d{3})+)(?:,(?P<fraction>\d+))?
    | \.(?P<fraction>\d+)
"""
_CURRENCY = r"(?:(?:[A-Z]{1,2})?\p{Sc}|USD|EUR|GBP|CHF|JPY)"
_NUMBER = regex.compile(
    rf"""
    (?<![A-Za-z\d_]|\d[.,])
    (?:(?P<unit>{_CURRENCY})\ ?(?=\())? (?P<open>\()?
    (?:(?P<minus>-|(?i:minus|negative)\ )|\+)? (?:(?P<unit>{_CURRENCY})\ ?(?P<minus>-)?)?
    (?:{_SPELLINGS}) (?P<exponent>[eE][-+]?\d{{1,3}})? (?![.,]?\d)
    (?:(?P<scale>[kKMB]|bn|\ ?(?i:hundred|thousand|million|billion|trillion))\b)?
    (?:\ ?(?P<unit>%|\p{{Sc}}))? (?(open)\))
    """,
    regex.VERBOSE,
)
_POWERS = {"hundred": 2, "k": 3, "thousand": 3, "m": 6, "million": 6, "trillion": 12}
_POWERS |= {"b": 9, "bn": 9, "billion": 9}
_PLAIN_FORMS = str.maketrans(
    "−–’\u00a0\u202f\u2009０１２３４５６７８９．，－％", "--'   0123456789.,-%"
)
# Each of these makes a number beside it something other than the answer.
_HEDGE = regex.compile(
    r"\b(?:not|no|never|neither|n?or|except|than|least|most|under|over|above|below|up to|minus"
    r"|negative|half|twice|dozen|squared|cubed|pi|sqrt|(?:hundred|thousand|[mb]illion)s?)\b"
    r"|n't\b|!=|[<>≤≥≠±√π^²³¼½¾]|(?<!\w)-\s*\0|\0-(?!\w)|/\s*\0",
    regex.IGNORECASE,
)
_IP_ADDRESS = regex.compile(r"(?:(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)(?:\.|$)){4}")
_UNIT_NAMES = (
    "$ usd dollar,€ eur euro,£ gbp,¥ jpy yen,chf franc,₹ inr rupee,pound lb,cent,% percent pct,"
    "year yr,month,week,day,hour hr h,minute min,second sec s,ms,km kilometer kilometre,"
    "m meter metre,cm,mm,mile,ft foot feet,inch inches,kg kilogram,g gram,mg,oz ounce,"
    "l liter litre,ml,° degree,time,unit,share,point"
)
_UNITS = {name: names.split()[0] for names in _UNIT_NAMES.split(",") for name in names.split()}


class Quantity(NamedTuple):
    value: Decimal
    unit: str
    """One name for each unit, so that `$` and `dollars` are equal. Empty if there is none."""

    @property
    def has_usual_unit(self) -> bool:
        """Whether it has none or a known one, unlike "2 pm" and "12 Monkeys"."""
        return (
            not self.unit or self.unit in _UNITS or regex.search(r"\p{Sc}", self.unit) is not None
        )


def numbers_in(text: str) -> Iterator[Decimal]:
    """Every number in a text. In prose, brackets are more often an aside than a minus."""
    for match in _NUMBER.finditer(_plain(text)):
        value = _value(match)
        yield value.copy_abs() if match["open"] and not match["minus"] else value


def only_number(text: str) -> Decimal | None:
    """The number that a text states, if it has one only, and does not deny or hedge it."""
    text = _plain(text)
    match = _NUMBER.search(text)
    if match is None:
        return None
    rest = f"{text[: match.start()]}\0{text[match.end() :]}"
    rest = regex.sub(r"(?<=(?:\b|\0)(?:[ck]?m|ft|in|s))[23²³]", "", rest)
    return None if regex.search(r"\d", rest) or _HEDGE.search(rest) else _value(match)


def quantity(text: str) -> Quantity | None:
    """The text as a number with at most a unit. A code such as 007 or an IP address is not one."""
    text = _plain(text).strip().removesuffix(".").rstrip()
    match = _NUMBER.match(text)
    if match is None or regex.match(r"0\d", match["whole"] or "") or _IP_ADDRESS.fullmatch(text):
        return None
    rest = text[match.end() :].casefold()
    word = rest.strip()
    known = _UNITS.get(word) or _UNITS.get(word.removesuffix("s"))
    if rest and not known and (not regex.fullmatch(r" \p{L}{2,}", rest) or _HEDGE.search(rest)):
        return None
    unit = (match["unit"] or known or word).casefold()
    return Quantity(_value(match), _UNITS.get(unit, unit))


def with_decimal_point(text: str) -> str:
    """Turns 1.200,5 into 1200.5, for a text whose commas are known to mark decimals."""
    return regex.sub(r"(?<=\d)[.,](?=\d)", lambda mark: "." if mark[0] == "," else "", text)


def _plain(text: str) -> str:
    return unicodedata.normalize("NFC", text).translate(_PLAIN_FORMS)


def _value(match: regex.Match[str]) -> Decimal:
    sign = "-" if match["minus"] or match["open"] else ""
    whole = regex.sub(r"\D", "", match["whole"] or "0")
    fraction = f".{match['fraction']}" if match["fraction"] else ""
    power = int((match["exponent"] or "e0")[1:])
    power += _POWERS.get((match["scale"] or "").strip().casefold(), 0)
    return Decimal(f"{sign}{whole}{fraction}e{power}")
