"""CSV and TSV as spreadsheets save them, and cells that stay text when one opens them."""

import csv
import itertools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from factlink_core import files
from factlink_core.errors import FactlinkError

SUFFIXES = ".csv", ".tsv", ".tab"
HEADER_WITHIN = 50
"""How many lines are searched for the header."""

Columns = Mapping[str, Sequence[str]]
"""For each field, the titles that its column may have, the likeliest first."""

_SEPARATORS = ",\t;|"
_ONE_COLUMN = "\x1f"
_FORMULA = r"'*(?:\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r\n])"

csv.field_size_limit(files.MAX_CHARACTERS)


def as_text(cell: str) -> str:
    """Puts an apostrophe before what a spreadsheet would take for a formula."""
    return f"'{cell}" if re.match(_FORMULA, cell) else cell


def from_text(cell: str) -> str:
    """Undoes `as_text`."""
    return cell[1:] if re.match(f"'{_FORMULA}", cell) else cell


def read_table(
    lines: Iterator[str], name: str, columns: Columns, required: Sequence[str], listed: str = ""
) -> Iterator[tuple[str, dict[str, str]]]:
    """Each row that is not empty, by field, with its `file:line`.

    The field `listed` takes all its columns, numbered ones too, a line each.
    """
    head = list(itertools.islice(lines, HEADER_WITHIN))
    number, separator, titles = _find_header(head, name, columns, required)
    where = {}
    for field, known in columns.items():
        if field == listed:
            where[field] = [n for n, t in enumerate(titles) if t.rstrip(" 0123456789") in known]
        elif title := next((title for title in known if title in titles), None):
            where[field] = [titles.index(title)]
            if titles.count(title) > 1:
                raise FactlinkError(f'{name}:{number}: two columns are "{title}". Rename one.')
    width, is_spaced = len(titles), f"{separator} " in head[number - 1]
    body = itertools.chain(head[number:], lines)
    for place, cells in _rows(body, name, number, separator, is_spaced):
        if any(cell.strip() for cell in cells[width:]):
            raise FactlinkError(
                f"{place}: the row has more cells than the header. Put a cell that holds "
                f"{separator!r} in double quotes."
            )
        cells += [""] * (width - len(cells))
        if any(map(str.strip, cells)) and list(map(_title, cells[:width])) != titles:
            yield place, {field: "\n".join(cells[n] for n in own) for field, own in where.items()}


def _title(cell: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", cell.lower()))


def _find_header(
    head: Sequence[str], name: str, columns: Columns, required: Sequence[str]
) -> tuple[int, str, list[str]]:
    """The number of the first line that has the required titles, its separator and its titles."""
    for number, line in enumerate(head, 1):
        for separator in [s for s in _SEPARATORS if s in line] or [_ONE_COLUMN]:
            titles = list(map(_title, next(csv.reader([line], delimiter=separator), [])))
            if all(set(columns[field]).intersection(titles) for field in required):
                return number, separator, titles
    raise FactlinkError(
        f"{name}: none of its first {HEADER_WITHIN} lines is a header with the columns "
        f"{', '.join(required)}. Add one, or rename the columns."
    )


def _rows(
    lines: Iterable[str], name: str, number: int, separator: str, is_spaced: bool
) -> Iterator[tuple[str, list[str]]]:
    taken: list[str] = []

    def remembered() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            yield line

    reader = csv.reader(remembered(), delimiter=separator, strict=True, skipinitialspace=is_spaced)
    while True:
        place = f"{name}:{number + 1}"
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            # Programs write TSV with no quoting, so a cell may open with a quoted word.
            if separator != "\t" or len(taken) > 1:
                raise FactlinkError(
                    f"{place}: a double quote is out of place ({error}). Put the cell in quotes, "
                    "and double those inside it."
                ) from error
            cells = taken[0].rstrip("\r\n").split("\t")
        number += len(taken)
        taken.clear()
        yield place, cells
