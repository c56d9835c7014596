"""Dates and numbers as typed values. One that could be read in two ways stays text."""

import contextlib
import datetime
import functools
import re
from decimal import Decimal

from dateutil import parser
from text_to_num import alpha2digit, text2num

from factlink_core.corpus.documents import Value

_YEAR = re.compile(r"(?<!\d)\d{4}(?!\d)")
_YEAR_ALONE = re.compile(r"(?:AD (?=\d)|(?=\d{3}|\d+ [AC]))([1-9]\d{0,3})(?: AD| CE)?")
_ISO_ORDER = re.compile(r"\d{4}[-/.]")
_NO_ONE_DAY = re.compile(r"\d{4} ?[-\u2013/] ?\d\d(?:\d\d)?$(?<!-0[1-9])(?<!-1[0-2])|\d's|\bB\.?C")
_SEASON = re.compile(r"\d\d(\d\d)-(\d\d)")
_SPELT_DAY = re.compile(r"(?i)\b(?:twenty[- ]|thirty[- ])?(?:first|second|third|[a-z]+th)\b")
_SCALES = {"hundred": 2, "thousand": 3, "lakh": 5, "million": 6, "crore": 7, "billion": 9}
_SCALES |= {"trillion": 12, "mn": 6, "mln": 6, "bn": 9, "bln": 9, "tn": 12}
_MONEY_SCALES = {"k": 3, "m": 6, "mm": 6, "b": 9, "t": 12}
"""These letters are units unless a currency stands before the number."""
_QUANTITY = re.compile(
    r"(?P<sign>[-\u2212]?)"
    r"(?P<currency>[A-Z]{0,3}[$\u00a2-\u00a5\u20a0-\u20c0]|[A-Z]{3}|R[Msp]?\.?|[A-Z]?[FK]r|Tk)? ?"
    r"(?P<digits>[-\u2212]?(?:[1-9]\d{0,2}(?:[, ]\d{3})+|\d*)(?:\.\d+)?)(?<=\d)"
    r"(?!(?:st|nd|rd|th|(?<=0)'?s)\b)(?P<gap>[- ]?)"
    r"(?P<rest>(?:[^\d\s.,:/\u2013-](?:\D|(?<=m)[23]$)*)?)",
    re.ASCII,
)
_FIRST_WORD = re.compile(r"([a-zA-Z]*)[- ]?(.*)", re.DOTALL)
_NO_UNIT = re.compile(
    r"(?i)\b(and|or|to|point|dozens?|score|half|odd|plus|quarters?|lakhs|crores)\b|\+"
)
"""These change the number, as in "two dozen" or "5 and a half"."""
_WHOLE_DATE = re.compile(r"\b\d{1,4}([-/.])\d\d?\1\d{2,4}\b")
_WHOLE_NUMBER = re.compile(
    r"(?:(?<![^\s(])(?<!\d )[-\u2212])?[$\u00a3\u00a5\u20ac]?\d+(?:[.,]\d+)*"
    rf"(?:\s?(?i:{'|'.join(_SCALES)})\b)*"
)
_LONGEST = 80


def whole(text: str, span: tuple[int, int], *, is_date: bool) -> tuple[int, int]:
    """The span with all of each number that it touches: 4.2 is no part of "-4.2 billion"."""
    start, end = span
    pattern = _WHOLE_DATE if is_date else _WHOLE_NUMBER
    for match in pattern.finditer(text, max(0, start - _LONGEST), end + _LONGEST):
        if match.start() < span[1] and span[0] < match.end():
            start, end = min(start, match.start()), max(end, match.end())
    return start, end


@functools.lru_cache(1 << 14)
def read_date(words: str) -> Value:
    """ISO 8601, as exact as the words are."""
    if year := _YEAR_ALONE.fullmatch(words):
        return Value(year[1].zfill(4), "date")
    years = _YEAR.findall(words)
    if len(years) != 1 or len(words) > _LONGEST or _NO_ONE_DAY.search(words):
        return Value(words, "text")
    if (season := _SEASON.fullmatch(words)) and int(season[1]) + 1 == int(season[2]):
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
    plain = _SPELT_DAY.sub(lambda day: alpha2digit(day[0], "en", 0), words)
    plain = re.sub(r"(?i)\bthe\b", "", plain)
    one, other = (
        parser.parse(plain, default=default, dayfirst=day_first, ignoretz=True)
        for default in (datetime.datetime(2000, 1, 1), datetime.datetime(2004, 3, 15))
    )
    parts = 1 if one.month != other.month else 2 if one.day != other.day else 3
    if len(re.findall(r"\d+", plain)) > parts and ":" not in words:
        raise ValueError("a number was passed over")
    return "-".join(one.date().isoformat().split("-")[:parts])


@functools.lru_cache(1 << 14)
def read_quantity(words: str) -> Value:
    """A plain decimal, with its currency or unit as written."""
    if len(words) > _LONGEST or not (match := _QUANTITY.fullmatch(_in_digits(words))):
        return Value(words, "text")
    digits = (match["sign"] + match["digits"]).replace("\u2212", "-").replace("--", "-")
    number, unit = Decimal(re.sub("[, ]", "", digits)), match["rest"]
    scales = _SCALES | _MONEY_SCALES if match["currency"] else _SCALES
    while (word := _FIRST_WORD.match(unit)) and (scale := scales.get(word[1].lower())):
        number, unit = number.scaleb(scale), word[2]
    # "5m" and "5 m euros" may be millions, and "5 m" is a length.
    may_be_scale = re.match(r"(?i)[kmb] " if match["gap"] else r"(?i)[kmb]( |$)", unit)
    if may_be_scale or _changes_number(unit):
        return Value(words, "text")
    plain = f"{number:f}"
    plain = plain.rstrip("0").removesuffix(".") if "." in plain else plain
    return Value(plain, "quantity", f"{match['currency'] or ''} {unit}".strip() or None)


def _in_digits(words: str) -> str:
    """With the number that they start with, if it is spelt out. "Hundreds" is no number."""
    words = re.sub(r"^[Aa] (?=hundred|thousand|\w+illion)", "one ", words)
    for end in reversed([match.end() for match in re.finditer(r"[a-zA-Z]{3}\b(?<![sS])", words)]):
        with contextlib.suppress(ValueError):
            return f"{text2num(words[:end].lower(), 'en')}{words[end:]}"
    return words


def _changes_number(unit: str) -> bool:
    singular = re.sub(r"seconds?|s\b|[23\u00b2\u00b3]$", "", unit.lower()).replace("-", " ")
    return bool(_NO_UNIT.search(unit)) or any(map(str.isnumeric, alpha2digit(singular, "en", 0)))
