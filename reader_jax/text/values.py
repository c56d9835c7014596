"""Dates and numbers as typed values. One that could be read in two ways stays text."""

import datetime
import functools
import re
from decimal import Decimal
from typing import NamedTuple

from dateutil import parser
from text_to_num import text2num

_YEAR = re.compile(r"(?<!\d)\d{4}(?!\d)")
_YEAR_ALONE = re.compile(r"(?:AD )?([1-9]\d{2,3})(?: AD| CE)?")
_ISO_ORDER = re.compile(r"\d{4}[-/.]")
_NO_ONE_DAY = re.compile(r"\d{4} ?[-\u2013/] ?\d\d(?:\d\d)?$(?<!-0[1-9])(?<!-1[0-2])|\d's|\bB\.?C")
_SCALES = {"hundred": 2, "thousand": 3, "lakh": 5, "million": 6, "crore": 7, "billion": 9}
_SCALES |= {"trillion": 12, "mn": 6, "mln": 6, "bn": 9, "bln": 9, "tn": 12}
_MONEY_SCALES = {"k": 3, "m": 6, "mm": 6, "b": 9, "t": 12}
"""These letters are units unless a currency stands before the number."""
_QUANTITY = re.compile(
    r"(?P<sign>[-\u2212]?)(?P<currency>[A-Z]{0,3}[$\u00a2-\u00a5\u20a0-\u20c0]|[A-Z]{3}|Rs\.?)? ?"
    r"(?P<digits>[-\u2212]?(?:[1-9]\d{0,2}(?:[, ]\d{3})+|\d*)(?:\.\d+)?)(?<=\d)[- ]?"
    r"(?P<rest>(?:[^\d\s.,:/\u2013-](?:\D|(?<=m)[23]$)*)?)",
    re.ASCII,
)
_LONGEST = 80


class Value(NamedTuple):
    text: str
    type: str
    unit: str | None = None


@functools.lru_cache(1 << 14)
def read_date(words: str) -> Value:
    """ISO 8601, as exact as the words are."""
    if year := _YEAR_ALONE.fullmatch(words):
        return Value(year[1].zfill(4), "date")
    years = _YEAR.findall(words)
    if len(years) != 1 or len(words) > _LONGEST or _NO_ONE_DAY.search(words):
        return Value(words, "text")
    orders = [False] if _ISO_ORDER.match(words) else [False, True]
    try:
        readings = {_iso(words, day_first) for day_first in orders}
    except (ValueError, OverflowError):
        return Value(words, "text")
    iso = readings.pop()
    return Value(words, "text") if readings or iso[:4] != years[0] else Value(iso, "date")


def _iso(words: str, day_first: bool) -> str:
    """A part that the words give is the same whatever the default is."""
    plain = re.sub(r"(?i)\bthe\b", "", words)
    one, other = (
        parser.parse(plain, default=default, dayfirst=day_first, ignoretz=True)
        for default in (datetime.datetime(2000, 1, 1), datetime.datetime(2004, 3, 15))
    )
    parts = 1 if one.month != other.month else 2 if one.day != other.day else 3
    if len(re.findall(r"\d+", words)) > parts and ":" not in words:
        raise ValueError("a number was passed over")
    return "-".join(one.date().isoformat().split("-")[:parts])


@functools.lru_cache(1 << 14)
def read_quantity(words: str) -> Value:
    """A plain decimal, with its currency or unit as written."""
    if len(words) > _LONGEST:
        return Value(words, "text")
    if match := _QUANTITY.fullmatch(words):
        digits = (match["sign"] + match["digits"]).replace("\u2212", "-").replace("--", "-")
        number, rest = Decimal(re.sub("[, ]", "", digits)), match["rest"].split()
        scales = _SCALES | _MONEY_SCALES if match["currency"] else _SCALES
        while rest and (scale := scales.get(rest[0].lower())):
            number, rest = number.scaleb(scale), rest[1:]
        return _quantity(words, number, [*filter(None, [match["currency"]]), *rest])
    parts = re.sub(r"^[Aa] (?=hundred|thousand|\w+illion)", "one ", words).split()
    for count in range(len(parts), 0, -1):
        try:
            number = Decimal(text2num(" ".join(parts[:count]).lower(), "en"))
        except ValueError:
            continue
        return _quantity(words, number, parts[count:])
    return Value(words, "text")


def _quantity(words: str, number: Decimal, unit: list[str]) -> Value:
    """Words that change the number, as in "two dozen" or "5 and a half", are no unit."""
    changes = r"(?i)\b(and|or|to|point|dozens?|score|half|thirds?|quarters?|\w*(illion|th)s?)\b"
    is_fraction = any(char.isnumeric() and char not in "23\u00b2\u00b3" for char in "".join(unit))
    if is_fraction or any(re.fullmatch(changes, w) and "month" not in w for w in unit):
        return Value(words, "text")
    plain = f"{number:f}"
    plain = plain.rstrip("0").removesuffix(".") if "." in plain else plain
    return Value(plain, "quantity", " ".join(unit) or None)
