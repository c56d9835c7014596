"""The text of a Word file: its body, and then its notes, comments, headers and footers.

python-docx opens the package. Its own paragraphs leave out text boxes, insertions and notes, so the
XML is read here. Elements go by their local names, which the strict form of the standard shares.
"""

import io
import logging
from collections import defaultdict
from typing import Any

from factlink.inputs.symbol_font import from_symbol_font
from factlink_core.corpus.documents import Document
from factlink_core.errors import FactlinkError
from factlink_core.extras import import_extra

logger = logging.getLogger(__name__)

_STORIES = "diagramData", "footnotes", "endnotes", "comments", "header", "footer"
"""The parts that follow the body, by how the type of their relationship ends."""
_UNREAD = {"chart": "charts", "chartEx": "charts"}
_UNREAD |= dict.fromkeys(("aFChunk", "oleObject", "package", "subDocument"), "embedded files")
_SIGNS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_UNSEEN = frozenset(("del", "moveFrom", "pPr", "rt"))
"""Tracked deletions, a paragraph's tab stops, and the small letters that tell a pronunciation."""
OLD_OPENINGS = b"\xd0\xcf\x11\xe0", b"{\\rtf"


def read_word(content: bytes, name: str) -> Document:
    """A blank line stands between two paragraphs, and between two cells of a table."""
    _refuse_old(content, name)
    docx = import_extra("docx", "files", f"{name}: reading a Word file")
    try:
        stories, kinds = _read_package(docx, content)
    except Exception as error:  # Those of zipfile, zlib and lxml have no class in common.
        raise FactlinkError(
            f"{name}: it is damaged, cut off, or no Word file at all. Get a whole copy, or save it "
            "as .docx or .pdf."
        ) from error
    if unread := sorted({_UNREAD[kind] for kind in kinds & _UNREAD.keys()}):
        message = "%s: its %s are not read. To have their text, save it as a PDF."
        logger.warning(message, name, " and ".join(unread))
    text = "\n\n".join(filter(None, dict.fromkeys(stories)))  # Sections repeat their headers.
    if not stories[0] and "image" in kinds:
        message = f"{name}: its pages have pictures and no text. Read them with an OCR program."
        if not text:
            raise FactlinkError(message)
        logger.warning(message)
    return Document(name, text)


def _refuse_old(content: bytes, name: str) -> None:
    """An encrypted file is wrapped in the container of the old formats."""
    if content.startswith(OLD_OPENINGS):
        if "EncryptedPackage".encode("utf-16-le") in content:
            raise FactlinkError(f"{name}: the file is encrypted. Save a copy with no password.")
        what = "RTF" if content.startswith(b"{") else "an old format of Office, such as .doc"
        raise FactlinkError(f"{name}: this is {what}, which is not read. Save it as .docx or .pdf.")


def _read_package(docx: Any, content: bytes) -> tuple[list[str], set[str]]:
    """The text of the body and of each part that follows it, and the kinds of all their parts.

    No other part is opened. Word shows a file whose picture or link leads nowhere.
    """
    package, parse = docx.opc.phys_pkg.PhysPkgReader(io.BytesIO(content)), docx.oxml.parse_xml

    def related(source: Any) -> dict[str, list[Any]]:
        """The names of the parts that this one refers to, by kind."""
        parts, listed = defaultdict[str, list[Any]](list), package.rels_xml_for(source)
        for link in parse(listed).iterfind("{*}Relationship") if listed else ():
            own = parts[link.get("Type").rpartition("/")[2]]
            if link.get("TargetMode") != "External":
                own.append(source.from_rel_ref(source.baseURI, link.get("Target")))
        return parts

    main = related(docx.opc.packuri.PACKAGE_URI)["officeDocument"][0]
    if _name(body := parse(package.blob_for(main))) != "document":
        raise ValueError("it is a workbook or a presentation")
    of_main = related(main)
    others = [part for kind in _STORIES for part in sorted(of_main.get(kind, ()), key=_by_number)]
    roots = [body, *(parse(package.blob_for(part)) for part in others)]
    return list(map(_story, roots)), set(of_main).union(*map(related, others))


def _by_number(part: str) -> tuple[int, str]:
    """`header10.xml` follows `header9.xml`."""
    return len(part), part


def _story(root: Any) -> str:
    paragraphs: list[str] = []
    _text(root, paragraphs)
    return "\n\n".join(filter(None, map(str.strip, paragraphs)))


def _text(element: Any, paragraphs: list[str]) -> str:
    """What it adds to its paragraph. A paragraph within, as in a text box, follows that one."""
    name = _name(element)
    if name == "t":
        return (element.text or "") + "".join(_text(child, paragraphs) for child in element)
    if name in _UNSEEN:
        return ""
    if name == "vertAlign":  # A footnote's number must not join the word before it.
        return " " if _attribute(element, "val") == "superscript" and _is_number(element) else ""
    if name == "sym":
        code = _attribute(element, "char") if _attribute(element, "font") == "Symbol" else ""
        return from_symbol_font(chr(0xF000 | int(code or "20", 16)))
    if name == "AlternateContent":  # The same thing for newer and for older programs.
        return _first_with_text(element, paragraphs)
    place = len(paragraphs)
    text = _SIGNS.get(name, "") + "".join(_text(child, paragraphs) for child in element)
    if name == "r" and _attribute(element.find("{*}rPr/{*}rFonts"), "ascii") == "Symbol":
        return from_symbol_font(text)
    if name != "p":
        return text
    paragraphs.insert(place, text)
    return ""


def _first_with_text(choices: Any, paragraphs: list[str]) -> str:
    for choice in choices:
        own: list[str] = []
        if (text := _text(choice, own)) or any(own):
            paragraphs += own
            return text
    return ""


def _is_number(alignment: Any) -> bool:
    """Whether the raised run starts with a digit, unlike the end of "7th"."""
    run = alignment.getparent().getparent()
    return "".join(child.text or "" for child in run if _name(child) == "t")[:1].isdigit()


def _attribute(element: Any, name: str) -> str:
    given = () if element is None else element.attrib.items()
    return next((value for key, value in given if key.rpartition("}")[2] == name), "")


def _name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]
