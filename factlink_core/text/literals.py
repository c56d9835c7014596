"""Dates and numbers of a passage, in the spellings that knowledge bases give such values."""

from collections.abc import Iterator

import regex

from factlink_core.text.passages import Mention, Passage

_MONTHS = "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"
_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_DAY = r"(?P<day>[0-9]{1,2})(?:st|nd|rd|th)?"
_DATE = regex.compile(
    rf"\b(?:{_DAY}\s+(?:of\s+)?{_MONTH}|{_MONTH}\s+(?:the\s+)?{_DAY})"
    r"(?:,\s*|\s+)(?:of\s+|in\s+)?(?P<year>[0-9]{4})\b",
    regex.IGNORECASE,
)
_NUMBER = regex.compile(
    r"(?<![\w.]|[0-9],)([0-9]{1,3}(?:,[0-9]{3})+|[0-9]++)(?:\.([0-9]++))?(?![.,][0-9])"
)
_YEAR = regex.compile(r"(?<![0-9])[0-9]{4}(?![0-9])")


def find_literals(passage: Passage) -> Iterator[tuple[Mention, tuple[str, ...]]]:
    """ "May 5, 1913" is 1913-05-05, and "1,533" is 1533 or 1533.0."""
    offset, text = passage.spans[0][0], passage.text(0, len(passage.words))
    found = [(match, _numbers(*match.groups())) for match in _NUMBER.finditer(text)]
    if found and _YEAR.search(text):
        found += [(match, (_iso(**match.groupdict()),)) for match in _DATE.finditer(text)]
    for match, spellings in found:
        if mention := passage.locate((match.start() + offset, match.end() + offset)):
            yield mention, spellings


def _iso(year: str, month: str, day: str) -> str:
    return f"{year}-{_MONTHS.index(month[:3].casefold()) + 1:02d}-{int(day):02d}"


def _numbers(whole: str, fraction: str | None) -> tuple[str, ...]:
    whole, fraction = whole.replace(",", ""), (fraction or "").rstrip("0")
    return (f"{whole}.{fraction}",) if fraction else (whole, f"{whole}.0")
