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
_SIGNS = "-\u2212\u2013"
_MINUS = regex.compile(rf"(?<=^|[\s(\[=:;,\"\u201c\p{{Sc}}])(?<![0-9]\s*)[{_SIGNS}][0-9]")
"""A dash that joins two things, as in B-52 or 1914 -1918, is none."""
_YEAR = regex.compile(r"(?<![0-9])[0-9]{4}(?![0-9])")


def has_minus(name: str) -> bool:
    return name[0] in _SIGNS and bool(_MINUS.match(name))


def negative_numbers(text: str) -> list[str]:
    """The first digit of each. They set two texts apart that have one name key."""
    return [number[1:] for number in _MINUS.findall(text)]


def is_minus(passage: Passage, word: int) -> bool:
    """Whether this word is the sign of a negative number."""
    if not 0 <= word < len(passage.words) - 1 or passage.words[word] not in _SIGNS:
        return False
    first, end = passage.spans[max(0, word - 1)][0], passage.spans[word][1]
    return bool(_MINUS.match(passage.document[first : end + 1], end - 1 - first))


def find_literals(passage: Passage) -> Iterator[tuple[Mention, tuple[str, ...]]]:
    """ "May 5, 1913" is 1913-05-05, and "1,533" is 1533 or 1533.0."""
    offset, text = passage.spans[0][0], passage.text(0, len(passage.words))
    numbers = list(_NUMBER.finditer(text))
    dates = list(_DATE.finditer(text)) if numbers and _YEAR.search(text) else []
    for match in numbers + dates:
        if not (mention := passage.locate((match.start() + offset, match.end() + offset))):
            continue
        if match.re is _DATE:
            yield mention, (_iso(**match.groupdict()),)
        elif is_minus(passage, mention[0] - 1):
            yield (mention[0] - 1, mention[1]), tuple(f"-{n}" for n in _numbers(*match.groups()))
        else:
            yield mention, _numbers(*match.groups())


def _iso(year: str, month: str, day: str) -> str:
    return f"{year}-{_MONTHS.index(month[:3].casefold()) + 1:02d}-{int(day):02d}"


def _numbers(whole: str, fraction: str | None) -> tuple[str, ...]:
    whole, fraction = whole.replace(",", ""), (fraction or "").rstrip("0")
    return (f"{whole}.{fraction}",) if fraction else (whole, f"{whole}.0")
