"""CSV and TSV as spreadsheets save them, and cells that stay text when one opens them."""

import csv
import dataclasses
import itertools
import logging
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from factlink_core.errors import FactlinkError
from factlink_core.io import files

logger = logging.getLogger(__name__)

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
    header = _find_header(head, name, columns, required)
    titles, width, where = header.titles, len(header.cells), {}
    for field, known in columns.items():
        if field == listed:
            where[field] = [n for n, t in enumerate(titles) if t.rstrip(" 0123456789") in known]
        elif title := next((title for title in known if title in titles), None):
            where[field] = [titles.index(title)]
            if titles.count(title) > 1:
                raise FactlinkError(f'{name}:{header.end}: two columns are "{title}". Rename one.')
    for place, cells in _rows(itertools.chain(head[header.end :], lines), name, header):
        if any(cell.strip() for cell in cells[width:]):
            raise FactlinkError(
                f"{place}: the row has more cells than the header. Put a cell that holds "
                f"{header.separator!r} in double quotes."
            )
        # A table of one column writes a blank cell as "", which is not an empty row.
        if (any(map(str.strip, cells)) and cells != header.cells) or (width, cells) == (1, [""]):
            cells += [""] * (width - len(cells))
            yield place, {field: "\n".join(cells[n] for n in own) for field, own in where.items()}


@dataclasses.dataclass(frozen=True)
class _Header:
    start: int
    end: int
    """Its range of lines."""
    separator: str
    cells: list[str]

    @property
    def titles(self) -> list[str]:
        return [" ".join(re.findall(r"[^\W_]+", cell.lower())) for cell in self.cells]


def _find_header(
    head: Sequence[str], name: str, columns: Columns, required: Sequence[str]
) -> _Header:
    """Of the rows that have the required titles, the first with the most known ones."""
    best, most = None, 0
    for start, line in enumerate(head):
        for separator in [s for s in _SEPARATORS if s in line] or [_ONE_COLUMN]:
            reader = csv.reader(head[start:], delimiter=separator)
            cells = next(reader)
            row = _Header(start, start + reader.line_num, separator, cells)
            titles = set(row.titles)
            fields = {field for field, known in columns.items() if titles.intersection(known)}
            if fields.issuperset(required) and len(fields) > most:
                best, most = row, len(fields)
    if not best:
        raise FactlinkError(
            f"{name}: none of its first {HEADER_WITHIN} lines is a header with the columns "
            f"{', '.join(required)}. Add one, or rename the columns."
        )
    if any(map(str.isalnum, "".join(head[: best.start]))):
        logger.warning("%s:%d: this is read as the header, and nothing above it.", name, best.end)
    return best


def _rows(lines: Iterable[str], name: str, header: _Header) -> Iterator[tuple[str, list[str]]]:
    taken: list[str] = []
    number, separator = header.end, header.separator

    def remembered() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            yield line

    is_spaced = any(cell.startswith(" ") for cell in header.cells[1:])
    reader = csv.reader(remembered(), delimiter=separator, strict=True, skipinitialspace=is_spaced)
    while True:
        try:
            cells, fault = next(reader), None
        except StopIteration:
            return
        except csv.Error as error:
            cells, fault = [], error
        # Programs write TSV with no quoting, so a quote that opens a cell may be only text.
        if separator == "\t" and (fault or len(taken) > 1) and _are_rows(taken, len(header.cells)):
            for own, line in enumerate(taken, number + 1):
                yield f"{name}:{own}", line.rstrip("\r\n").split("\t")
        elif fault:
            raise FactlinkError(
                f"{name}:{number + 1}: a double quote is out of place ({fault}). Put the cell in "
                "quotes, and double those inside it."
            )
        else:
            yield f"{name}:{number + 1}", cells
        number += len(taken)
        taken.clear()


def _are_rows(lines: Sequence[str], width: int) -> bool:
    return all(line.count("\t") == width - 1 for line in lines if line.strip())
