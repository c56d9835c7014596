"""CSV and TSV as spreadsheets save them, and cells that stay text when one opens them."""

import csv
import dataclasses
import itertools
import logging
import re
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence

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
    lines: Iterator[str], name: str, columns: Columns, required: Sequence[str]
) -> Iterator[tuple[str, dict[str, str]]]:
    """Each row that is not empty, by field, with its `file:line`."""
    for place, row in Table(lines, name, lambda _: columns, required):
        yield place, {field: cells[0] for field, cells in row.items()}


class Table:
    """For a table whose titles decide what its columns are, or whose fields have several."""

    def __init__(
        self,
        lines: Iterator[str],
        name: str,
        columns: Callable[[Sequence[str]], Columns],
        required: Sequence[str],
        listed: Container[str] = (),
    ) -> None:
        """A field that is `listed` takes all its columns, numbered ones too."""
        head = list(itertools.islice(lines, HEADER_WITHIN))
        header = self._header = _find_header(head, name, columns, required)
        self._rows = _rows(itertools.chain(head[header.end :], lines), name, header)
        self.titles, self.is_sparql = header.titles, header.cells[0].startswith("?")
        self._where: dict[str, list[int]] = {}
        plain = [title.rstrip(" 0123456789") for title in self.titles]
        for field, known in columns(self.titles).items():
            if field in listed:
                self._where[field] = [n for n, title in enumerate(plain) if title in known]
            elif title := next((title for title in known if title in self.titles), None):
                self._where[field] = [self.titles.index(title)]
                if self.titles.count(title) > 1:
                    raise FactlinkError(
                        f'{name}:{header.end}: two columns are "{title}". Rename one.'
                    )

    def titles_of(self, field: str) -> list[str]:
        return [self.titles[number] for number in self._where[field]]

    @property
    def unused(self) -> list[str]:
        """The titles that are of no field, as they are written."""
        used = {number for own in self._where.values() for number in own}
        cells = (cell.strip() for n, cell in enumerate(self._header.cells) if n not in used)
        return list(filter(None, cells))

    def __iter__(self) -> Iterator[tuple[str, dict[str, list[str]]]]:
        """Each row that is not empty, as the cells of each field, with its `file:line`."""
        header, width = self._header, len(self.titles)
        for place, cells in self._rows:
            if any(cell.strip() for cell in cells[width:]):
                raise FactlinkError(
                    f"{place}: the row has more cells than the header. Put a cell that holds "
                    f"{header.separator!r} in double quotes."
                )
            # A table of one column writes a blank cell as "", which is not an empty row.
            is_blank_cell = (width, cells) == (1, [""])
            if (any(map(str.strip, cells)) and cells != header.cells) or is_blank_cell:
                cells += [""] * (width - len(cells))
                yield place, {field: [cells[n] for n in own] for field, own in self._where.items()}


@dataclasses.dataclass(frozen=True)
class _Header:
    start: int
    end: int
    """Its range of lines."""
    separator: str
    cells: list[str]
    is_raw: bool
    """In the TSV of a SPARQL query, quotes and backslashes belong to the terms."""

    @property
    def titles(self) -> list[str]:
        return [" ".join(re.findall(r"[^\W_]+", cell.lower())) for cell in self.cells]


def _find_header(
    head: Sequence[str],
    name: str,
    columns: Callable[[Sequence[str]], Columns],
    required: Sequence[str],
) -> _Header:
    """Of the rows that have the required titles, the first with the most known ones."""
    best, most = None, 0
    for start, line in enumerate(head):
        for separator in [s for s in _SEPARATORS if s in line] or [_ONE_COLUMN]:
            reader = csv.reader(head[start:], delimiter=separator)
            cells = next(reader)
            is_raw = separator == "\t" and line.startswith("?")
            row = _Header(start, start + reader.line_num, separator, cells, is_raw)
            titles = row.titles
            fields = {f for f, known in columns(titles).items() if set(titles).intersection(known)}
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
    reader = csv.reader(
        remembered(),
        delimiter=separator,
        strict=True,
        skipinitialspace=is_spaced,
        quoting=csv.QUOTE_NONE if header.is_raw else csv.QUOTE_MINIMAL,
    )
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
