"""Reading the statements of RDF, in any of its syntaxes and as it is published."""

import io
import json
import logging
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any
from xml.parsers import expat

from pyoxigraph import Quad, RdfFormat, parse

from factlink_core.errors import FactlinkError
from factlink_core.io import files
from factlink_core.kb.iris import BASE

logger = logging.getLogger(__name__)

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"

_SYNTAXES = {
    "nt": RdfFormat.N_TRIPLES,
    "nq": RdfFormat.N_QUADS,
    "ttl": RdfFormat.TURTLE,
    "trig": RdfFormat.TRIG,
    "xml": RdfFormat.RDF_XML,
    "jsonld": RdfFormat.JSON_LD,
}
_BLOCK, _ENTITIES = 1 << 16, 1 << 24
_LOCALE = re.compile(r'"@(?<=\S"@)[A-Za-z]{2,3}(?=[-\w]*_)[-\w]{1,16}(?=\s*[.;,\]<])')
"""A language tag that is written as a locale, such as `en_US`."""
_BACKSLASH = r"\\(?!u[0-9A-Fa-f]{4}|U[0-9A-Fa-f]{8})"
_ODD_IRI = re.compile(rf'<((?:http|file|urn)[^\s<>"\\]*+(?:{_BACKSLASH}|<[^\s<>"]*>)[^\s<>"]*)>')
"""One with a Windows path, or with a part in angle brackets, as older DOIs have."""
_ODD_ID = re.compile(r'rdf:ID="(?![^\W\d][\w.-]*")')
"""One that is no name of XML, such as a number. `rdf:about` says the same, and takes any."""
_ODD_TERM = re.compile("language|escape", re.IGNORECASE)
_SCHEMA_CONTEXT = re.compile(r"https?://(www\.)?schema\.org(/|/docs/jsonldcontext\.json(ld)?)?")
_SCHEMA = {"@vocab": "http://schema.org/", "schema": "http://schema.org/"}
_SCHEMA |= {"id": "@id", "type": "@type"}
_NOT_RDF = {
    "Ontology": "OWL/XML. Save it as RDF/XML or Turtle, as Protégé and ROBOT can",
    "DescriptorRecordSet": "MeSH's XML. Give its RDF, which is named mesh.nt.gz",
    "SupplementalRecordSet": "MeSH's XML. Give its RDF, which is named mesh.nt.gz",
}
"""By the root element."""


def read_statements(lines: Iterator[str], name: str, format_: str) -> Iterator[Quad]:
    """IRIs and language tags are taken as they are written, valid or not."""
    if format_ == "geonames-rdf":  # A place's address on one line, and its document on the next.
        for place, line in files.numbered(lines, name):
            if not line.startswith("http"):
                yield from _parsed(_plain_xml(iter([line]), place), place, RdfFormat.RDF_XML)
        return
    if format_ == "xml":
        blocks = _plain_xml((_ODD_ID.sub('rdf:about="#', block) for block in _blocks(lines)), name)
    elif format_ == "jsonld":
        blocks = _with_contexts("".join(lines), name)
    else:
        blocks = map(_mended, _blocks(lines))
    yield from _parsed(blocks, name, _SYNTAXES[format_])


def _mended(block: str) -> bytes:
    """Turtle or its kin, with the odd tags and IRIs in a form that the parser takes."""

    def escaped(iri: re.Match[str]) -> str:
        inner = re.sub(f"[<>]|{_BACKSLASH}", lambda own: f"\\u{ord(own[0]):04X}", iri[1])
        return f"<{inner}>"

    return _ODD_IRI.sub(escaped, _LOCALE.sub(lambda tag: tag[0].replace("_", "-"), block)).encode()


def _parsed(blocks: Iterator[bytes], name: str, syntax: RdfFormat) -> Iterator[Quad]:
    parser = parse(io.BufferedReader(_Bytes(blocks)), syntax, base_iri=BASE, lenient=True)
    odd = list[int | None]()
    while True:
        try:
            yield from parser
            break
        except SyntaxError as error:
            # These two go on at the next line. Any other syntax would lose more than one statement.
            if syntax in (RdfFormat.N_TRIPLES, RdfFormat.N_QUADS) and _ODD_TERM.search(error.msg):
                odd.append(error.lineno)
                continue
            is_rewritten = syntax == RdfFormat.JSON_LD
            place = f"{name}:{error.lineno}" if error.lineno and not is_rewritten else name
            cause = " ".join(error.msg.split())
            raise FactlinkError(
                f"{place}: not valid {syntax.name} ({cause:.200}). Fix it."
            ) from error
        except MemoryError as error:  # The parser's buffer is full.
            raise FactlinkError(f"{name}: a term is over 16 MiB. Shorten or remove it.") from error
    if odd:
        message = "%s:%s: skipped for a broken language tag or escape; such lines in all: %d."
        logger.warning(message, name, odd[0], len(set(odd)))


def _blocks(lines: Iterator[str]) -> Iterator[str]:
    """Whole lines, enough at once that the calls between the parsers do not count."""
    taken, size = [], 0
    for line in lines:
        taken.append(line)
        if (size := size + len(line)) > _BLOCK:
            yield "".join(taken)
            taken, size = [], 0
    yield "".join(taken)


def _plain_xml(blocks: Iterator[str], name: str) -> Iterator[bytes]:
    """With what stands before its root element in the one form that the RDF parser reads.

    That parser also takes XML that is cut off for whole, and names no line.
    """
    checker, entities, roots = expat.ParserCreate("utf-8"), dict[str, str](), list[int]()
    sizes = Counter[str]()

    def on_entity(key: str, is_parameter: bool, value: str | None, *_: object) -> None:
        if value is not None and not is_parameter:
            # The RDF parser spells out each one, used or not, and they can nest to any size.
            sizes[key] = len(value) + sum(sizes[own] for own in re.findall(r"&([^;]+);", value))
            if sizes.total() > _ENTITIES:
                raise FactlinkError(f"{name}: its XML entities are over 16 MiB. Shorten them.")
            entities[key] = re.sub('["<>]', lambda match: f"&#{ord(match[0])};", value)

    def on_root(tag: str, attributes: dict[str, str]) -> None:
        if tag in _NOT_RDF and "rdf:about" not in attributes:
            raise FactlinkError(f"{name}: this is {_NOT_RDF[tag]}.")
        roots.append(checker.CurrentByteIndex)
        checker.StartElementHandler = None

    checker.EntityDeclHandler, checker.StartElementHandler = on_entity, on_root
    start = b""
    try:
        for block in map(str.encode, blocks):
            had_root = bool(roots)
            checker.Parse(block)
            if had_root:
                yield block
            elif (start := start + block) and roots:
                listed = "".join(f'<!ENTITY {key} "{value}">' for key, value in entities.items())
                yield f"<!DOCTYPE rdf [{listed}]>".encode() + start[roots[0] :]
        checker.Parse(b"", True)
    except expat.ExpatError as error:
        place = name if re.search(r":\d+$", name) else f"{name}:{error.lineno}"
        cause = expat.ErrorString(error.code)
        raise FactlinkError(f"{place}: not whole XML ({cause}). Fix it.") from error


def _with_contexts(text: str, name: str) -> Iterator[bytes]:
    """One or more documents of JSON-LD, as a list that names no context on the web."""

    def inline(context: object) -> object:
        if isinstance(context, str) and not _SCHEMA_CONTEXT.fullmatch(context):
            raise FactlinkError(
                f"{name}: its context is at {context:.200}, and factlink fetches nothing. "
                'Put the object that is there in place of the address, after "@context".'
            )
        return _SCHEMA if isinstance(context, str) else context

    def resolved(node: dict[str, Any]) -> dict[str, Any]:
        if context := node.get("@context"):
            node["@context"] = [*map(inline, context if isinstance(context, list) else [context])]
        return node

    decoder, end = json.JSONDecoder(object_hook=resolved), 0
    yield b"[{}"
    while start := re.compile(r"\S").search(text, end):
        try:
            document, end = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError) as error:
            line, cause = getattr(error, "lineno", 1), getattr(error, "msg", "too deep or too long")
            raise FactlinkError(f"{name}:{line}: not valid JSON ({cause}). Fix it.") from error
        for node in document if isinstance(document, list) else [document]:
            yield b"," + json.dumps(node).encode()
    yield b"]"


class _Bytes(io.RawIOBase):
    """Blocks as the stream that the parser reads."""

    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks, self._rest = filter(None, blocks), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._rest = self._rest or memoryview(next(self._blocks, b""))
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        return size
