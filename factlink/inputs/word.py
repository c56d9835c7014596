"""The text of a Word file: its body, and then its notes, comments, headers and footers.

python-docx opens the package. Its own paragraphs leave out text boxes, insertions and notes, so the
XML is read here. Elements go by their local names, which the strict form of the standard shares.
"""

import io
import logging
import re
from typing import Any

from factlink_core.corpus.documents import Document
from factlink_core.errors import FactlinkError
from factlink_core.extras import import_extra

logger = logging.getLogger(__name__)

_STORIES = "diagramData", "footnotes", "endnotes", "comments", "header", "footer"
"""The parts that follow the body, by how the type of their relationship ends."""
_UNREAD = {"chart": "charts", "chartEx": "charts"}
_UNREAD |= dict.fromkeys(("aFChunk", "oleObject", "package", "subDocument"), "embedded files")
_SIGNS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-", "sym": " "}
_UNSEEN = frozenset(("del", "moveFrom", "pPr", "rt"))
"""Tracked deletions, a paragraph's tab stops, and the small letters that tell a pronunciation."""
OLD_OPENINGS = b"\xd0\xcf\x11\xe0", b"{\\rtf"


def read_word(content: bytes, name: str) -> Document:
    """A blank line stands between two paragraphs, and between two cells of a table."""
    _refuse_old(content, name)
    docx = import_extra("docx", "files", f"{name}: reading a Word file")
    try:
        main = _related(docx.opc.package.OpcPackage.open(io.BytesIO(content)), "officeDocument")
        if not main or not re.search("wordprocessingml|ms-word", main[0].content_type):
            raise KeyError("it has no text document")
        parts = [main[0], *(part for kind in _STORIES for part in _related(main[0], kind))]
        stories = [_story(docx.oxml.parse_xml(part.blob)) for part in parts]
    except Exception as error:  # Those of zipfile, zlib and lxml have no class in common.
        raise FactlinkError(
            f"{name}: it is damaged, cut off, or no Word file at all. Get a whole copy, or save it "
            "as .docx or .pdf."
        ) from error
    kinds = {_kind(relationship) for part in parts for relationship in part.rels.values()}
    if unread := sorted({_UNREAD[kind] for kind in kinds & _UNREAD.keys()}):
        message = "%s: its %s are not read. To have their text, save it as a PDF."
        logger.warning(message, name, " and ".join(unread))
    text = "\n\n".join(filter(None, dict.fromkeys(stories)))  # Sections repeat their headers.
    if not stories[0] and "image" in map(_kind, main[0].rels.values()):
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


def _kind(relationship: Any) -> str:
    return relationship.reltype.rpartition("/")[2]


def _related(source: Any, kind: str) -> list[Any]:
    own = (r.target_part for r in source.rels.values() if _kind(r) == kind and not r.is_external)
    return sorted(own, key=lambda part: (len(part.partname), part.partname))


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
        return " " * ("superscript" in element.attrib.values() and _is_number(element))
    if name == "AlternateContent":  # The same thing for newer and for older programs.
        return _first_with_text(element, paragraphs)
    place = len(paragraphs)
    text = _SIGNS.get(name, "") + "".join(_text(child, paragraphs) for child in element)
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


def _name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]
