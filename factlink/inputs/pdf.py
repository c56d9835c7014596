"""The text of a PDF, page by page, with a report of the pages that have none to give."""

import contextlib
import ctypes
import itertools
import logging
import math
import re
import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from factlink.inputs import symbol_font
from factlink_core.corpus.documents import Document
from factlink_core.errors import FactlinkError
from factlink_core.extras import import_extra

logger = logging.getLogger(__name__)

_HYPHEN = "\x02"
"""What PDFium puts in place of a hyphen and the line end after it."""
_LINE = re.compile(f"[^\r\n{_HYPHEN}]+{_HYPHEN}?")
_CONTROL = re.compile("[\0-\x08\x0b-\x1f\ufffe\uffff]")
_DIGIT_IN_A_WORD = re.compile(r"(?<=\S)\d")
_PAGE_NUMBER = re.compile(r"(?i)\W*(page )?\0-?\d+\0( ?(of|/) ?\d+)?\W*")
"""As `_forms` gives it."""
_RUNNING = 3
"""The most lines of headers and footers at each end of a page's text."""
_MARGIN = 1 / 5
"""The share of a page's height, at its top and at its foot, in which those may stand."""
_STAMP = 200
"""A scanned page may have this many characters, such as an archive's stamp."""
_OCR = "Add a text layer with an OCR program, such as OCRmyPDF."
_SCAN = "has little or no text to read: it is a scan, a picture, blank or damaged. " + _OCR
_GARBLED = "has a font that does not say what its letters are, so its text may be garbled. " + _OCR


class _Letter(NamedTuple):
    size: float
    height: float
    """Of its baseline, towards the top of the letter, however that is turned."""
    is_in_margin: bool


class _Text(NamedTuple):
    """That of a page."""

    text: str
    marginal: set[str]
    """The words of the lines that, by their place and size, may be headers or footers."""
    fault: str


def read_pdf(content: bytes, name: str) -> Document:
    """A form feed stands between two pages."""
    pdfium = import_extra("pypdfium2", "files", f"{name}: reading a PDF")
    read, faults = list[_Text](), defaultdict[str, list[int]](list)
    try:
        with pdfium.PdfDocument(content) as pdf:
            pdf.init_forms()
            for number in range(1, len(pdf) + 1):
                with contextlib.closing(pdf[number - 1]) as page:
                    read.append(_Page(pdfium.raw, page).read())
                faults[read[-1].fault].append(number)
            is_xfa = pdf.get_formtype() == pdfium.raw.FORMTYPE_XFA_FULL
            attached = pdf.count_attachments()
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise FactlinkError(
                f"{name}: the PDF is encrypted. Save a copy with no password."
            ) from error
        raise FactlinkError(
            f"{name}: it is damaged, cut off, or no PDF at all. Get a whole copy."
        ) from error
    if is_xfa:
        raise FactlinkError(f"{name}: the PDF is an XFA form. Print it to a PDF, and give that.")
    if attached:
        logger.warning("%s: files are attached to it, and are not read. Save them apart.", name)
    if not any(pages := [page.text for page in read]):
        raise FactlinkError(f"{name}: the PDF has no text: it is a scan, blank or damaged. {_OCR}")
    if b"%%EOF" not in content.rstrip(b"\0")[-2048:]:
        logger.warning("%s: the PDF is cut off, so text may be missing. Get a whole copy.", name)
    for fault in filter(None, faults):
        logger.warning("%s: %s %s", name, _listed(faults[fault]), fault)
    starts = tuple(itertools.accumulate((len(page) + 1 for page in pages[:-1]), initial=0))
    unmarked = "\n".join(_without_running_lines(read))
    return Document(name, "\f".join(pages), unmarked=unmarked, pages=starts)


class _Page:
    """PDFium gives lines. Paragraphs are told by the room between lines, and by their size."""

    def __init__(self, raw: Any, page: Any) -> None:
        self._raw, self._page, self._text = raw, page, page.get_textpage()
        self._box = page.get_bbox()

    def read(self) -> _Text:
        characters = "".join(map(self._character, range(self._text.count_chars())))
        lines = [line for line in _LINE.finditer(characters) if line[0].strip()]
        middles = [_middle(line) for line in lines]
        letters, words = list(map(self._letter, middles)), list(map(self._words, lines))
        gaps = self._gaps(lines, letters)
        body = "".join(gap + own for gap, own in zip(gaps, words, strict=False))
        text = "\n\n".join(filter(None, map(_clean, [body, *self._notes()])))
        if not text or (len(text) < _STAMP and self._is_a_picture()):
            return _Text(text, set(), _SCAN)
        unmapped = sum(self._raw.FPDFText_HasUnicodeMapError(self._text, n) == 1 for n in middles)
        fault = _GARBLED if unmapped > len(lines) / 2 else ""
        return _Text(text, _marginal(words, letters), fault)

    def _character(self, index: int) -> str:
        code = self._raw.FPDFText_GetUnicode(self._text, index)
        if code in symbol_font.PRIVATE:
            font = ctypes.create_string_buffer(256)
            self._raw.FPDFText_GetFontInfo(self._text, index, font, len(font), None)
            if b"Symbol" in font.value:
                return symbol_font.from_symbol_font(chr(code))
        return chr(code) if code < 0x110000 else "\ufffd"

    def _gaps(self, lines: Sequence[re.Match[str]], letters: Sequence[_Letter]) -> Iterator[str]:
        """What stands before each line."""
        pairs = list(itertools.pairwise(letters))
        steps = [a.height - b.height for a, b in pairs if a.height - b.height > b.size / 2]
        usual = statistics.median_low(steps or [0])
        yield ""
        for (before, line), (a, b) in zip(itertools.pairwise(lines), pairs, strict=True):
            is_apart = a.height - b.height > 1.25 * usual > 0 or abs(a.size - b.size) > a.size / 8
            goes_on = before[0].endswith(_HYPHEN) or line[0].lstrip()[0].islower()
            if abs(a.height - b.height) < max(a.size, b.size) / 2:  # Raised letters end a line too.
                yield " "
            else:
                yield "\n\n" if is_apart and not goes_on else "\n"

    def _words(self, line: re.Match[str]) -> str:
        """A footnote's number must not join the word before it."""

        def apart(digit: re.Match[str]) -> str:
            at = line.start() + digit.start()
            before, own = self._letter(at - 1), self._letter(at)
            is_raised = own.size < before.size and own.height - before.height > before.size / 5
            return f" {digit[0]}" if is_raised else digit[0]

        return _DIGIT_IN_A_WORD.sub(apart, line[0]).strip().replace(_HYPHEN, "-")

    def _letter(self, index: int) -> _Letter:
        matrix, x, y = self._raw.FS_MATRIX(), ctypes.c_double(), ctypes.c_double()
        self._raw.FPDFText_GetMatrix(self._text, index, matrix)
        self._raw.FPDFText_GetCharOrigin(self._text, index, x, y)
        size = math.hypot(matrix.c, matrix.d) * self._raw.FPDFText_GetFontSize(self._text, index)
        turn = math.atan2(matrix.b, matrix.a)
        left, bottom, right, top = self._box
        points = (x.value, y.value), (left, bottom), (right, top)
        own, *edges = (y * math.cos(turn) - x * math.sin(turn) for x, y in points)
        to_edge = min(abs(own - edge) for edge in edges)
        return _Letter(abs(size), own, to_edge < _MARGIN * abs(edges[0] - edges[1]))

    def _notes(self) -> Iterator[str]:
        """Comments, text boxes and the filled fields of a form, which lie above the page."""
        raw, form = self._raw, self._page.pdf.formenv
        for number in range(raw.FPDFPage_GetAnnotCount(self._page)):
            note = raw.FPDFPage_GetAnnot(self._page, number)
            kind = raw.FPDFAnnot_GetSubtype(note)
            if kind == raw.FPDF_ANNOT_WIDGET and form:
                ticked = raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON
                if raw.FPDFAnnot_GetFormFieldType(form, note) not in ticked:
                    yield _string(raw.FPDFAnnot_GetFormFieldValue, form, note)
            elif kind not in (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP):
                key = b"V" if kind == raw.FPDF_ANNOT_WIDGET else b"Contents"
                yield _string(raw.FPDFAnnot_GetStringValue, note, key)
            raw.FPDFPage_CloseAnnot(note)

    def _is_a_picture(self) -> bool:
        """Whether images cover half of the page."""
        covered = dict[Any, float]()
        for image in self._page.get_objects([self._raw.FPDF_PAGEOBJ_IMAGE]):
            while image.container:  # Only the outermost has its bounds on the page.
                image = image.container
            left, bottom, right, top = bounds = image.get_bounds()
            covered[bounds] = (right - left) * (top - bottom)
        return sum(covered.values()) > math.prod(self._page.get_size()) / 2


def _middle(line: re.Match[str]) -> int:
    """The place of a letter that stands for the line. Its ends may be a footnote's marks."""
    places = [line.start() + n for n, character in enumerate(line[0]) if not character.isspace()]
    return places[len(places) // 2]


def _marginal(lines: Sequence[str], letters: Sequence[_Letter]) -> set[str]:
    """The words of the lines near the top or the foot. A title in larger letters is no header."""
    usual = statistics.median_low([letter.size for letter in letters] or [0])
    return {
        word
        for line, letter in zip(lines, letters, strict=True)
        if letter.is_in_margin and letter.size < 1.25 * usual
        for word in _clean(line).split()
    }


def _string(get: Any, *arguments: Any) -> str:
    buffer = (ctypes.c_ushort * (get(*arguments, None, 0) // 2))()
    get(*arguments, buffer, ctypes.sizeof(buffer))
    return bytes(buffer).decode("utf-16-le", "replace")


def _clean(text: str) -> str:
    """PDFium may give a character as its two halves of UTF-16."""
    whole = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    return _CONTROL.sub(" ", re.sub("\r\n?", "\n", whole)).strip()


def _without_running_lines(pages: Sequence[_Text]) -> list[str]:
    """Page numbers and repeated headers become spaces, so that a sentence goes on over the page.

    A header or a footer stays on the first page that has it.
    """
    parts = [re.split("(\n+)", page.text) for page in pages]  # Lines, and the ends between them.
    for edge, inwards in (0, 1), (-1, -1):
        open_ = set(range(len(pages)))
        for depth in range(_RUNNING):
            at = edge + inwards * 2 * depth
            lines = {n: parts[n][at] for n in sorted(open_) if len(parts[n]) > 2 * depth + 1}
            lines = {n: own for n, own in lines.items() if pages[n].marginal >= set(own.split())}
            open_, unread = _repeated(lines)
            for number, part in itertools.product(unread, (at, at + inwards)):
                parts[number][part] = " " * len(parts[number][part])
    return list(map("".join, parts))


def _repeated(lines: dict[int, str]) -> tuple[set[int], set[int]]:
    """The pages that share their line with one nearby, and those on which it is not read."""
    pages, repeated, unread = defaultdict[str, list[int]](list), set[int](), set[int]()
    for number, line in lines.items():
        for form in _forms(line, number):
            pages[form].append(number)
    for form, own in pages.items():
        for pair in itertools.pairwise(own):
            if pair[1] - pair[0] <= 2:
                repeated.update(pair)
                unread.update(pair if _PAGE_NUMBER.fullmatch(form) else pair[1:])
    return repeated, unread


def _forms(line: str, page: int) -> Iterator[str]:
    """What a line has in common with the same line of other pages, whichever number counts them."""
    if not line.endswith(".") or line.endswith(" et al."):
        yield line
        for own in re.finditer(r"\b\d{1,5}\b", line):
            yield f"{line[: own.start()]}\0{int(own[0]) - page}\0{line[own.end() :]}"


def _listed(numbers: Sequence[int]) -> str:
    """Such as "each of the pages 2, 5-7"."""
    runs = itertools.groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])
    ranges = ([number for _, number in run] for _, run in runs)
    listed = ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in ranges)
    return f"each of the pages {listed}" if numbers[1:] else f"page {listed}"
