"""Reading RDF: its statements, and the entries that its labels describe."""

import io
import itertools
from collections import Counter
from collections.abc import Iterator
from typing import Any
from xml.parsers import expat

from pyoxigraph import Literal, NamedNode, Quad, RdfFormat, parse

from factlink_core.errors import FactlinkError
from factlink_core.io import scratch
from factlink_core.kb.iris import BASE, ENTITY, to_id

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
_SKOS, _OWL = "http://www.w3.org/2004/02/skos/core#", "http://www.w3.org/2002/07/owl#"

_SYNTAXES = {
    "nt": RdfFormat.N_TRIPLES,
    "nq": RdfFormat.N_QUADS,
    "ttl": RdfFormat.TURTLE,
    "trig": RdfFormat.TRIG,
    "xml": RdfFormat.RDF_XML,
}

_NAMES = (
    *(f"{_SKOS}prefLabel", f"{RDFS}label", "http://schema.org/name", "https://schema.org/name"),
    "http://xmlns.com/foaf/0.1/name",
)
_ALIASES = f"{_SKOS}altLabel", f"{_SKOS}hiddenLabel"
_DESCRIPTIONS = (
    *(f"{_SKOS}definition", "http://schema.org/description", "https://schema.org/description"),
    f"{RDFS}comment",
)
_TEXTS = *_NAMES, *_ALIASES, *_DESCRIPTIONS
_PROPERTY, _SCHEME, _SITELINK = range(len(_TEXTS), len(_TEXTS) + 3)
_TYPES = {
    f"{RDF}Property": _PROPERTY,
    **{f"{_OWL}{kind}Property": _PROPERTY for kind in ("Object", "Datatype", "Annotation")},
    f"{_OWL}Ontology": _SCHEME,
    f"{_SKOS}ConceptScheme": _SCHEME,
}
_FOREIGN = 4


def read_statements(lines: Iterator[str], name: str, format_: str) -> Iterator[Quad]:
    syntax = _SYNTAXES[format_]
    if syntax == RdfFormat.RDF_XML:
        lines = _well_formed(lines, name)
    try:
        yield from parse(io.BufferedReader(_Bytes(lines)), syntax, base_iri=BASE)
    except SyntaxError as error:
        place = f"{name}:{error.lineno}" if error.lineno else name
        raise FactlinkError(
            f"{place}: not valid {syntax.name} ({error.msg:.200}). Fix it."
        ) from error
    except MemoryError as error:  # The parser's buffer is full.
        raise FactlinkError(f"{name}: a term is over 16 MiB. Shorten or remove it.") from error


def _well_formed(lines: Iterator[str], name: str) -> Iterator[str]:
    """The RDF parser takes XML that is cut off for whole, and names no line."""
    checker = expat.ParserCreate()
    try:
        for line in lines:
            checker.Parse(line)
            yield line
        checker.Parse("", True)
    except expat.ExpatError as error:
        cause = expat.ErrorString(error.code)
        raise FactlinkError(f"{name}:{error.lineno}: not whole XML ({cause}). Fix it.") from error


def labelled(
    statements: Iterator[Quad], name: str, skipped: Counter[str]
) -> Iterator[tuple[str, dict[str, Any], bool]]:
    """Each labelled subject's place, its object in our own format, and whether it is a property.

    Its statements may stand anywhere in the file, so they are sorted on disk.
    """
    with scratch.temporary_database(f"{name}: sorting its labels") as database:
        database.execute("CREATE TABLE said (subject TEXT, language INT, kind INT, text TEXT)")
        database.executemany("INSERT INTO said VALUES (?,?,?,?)", _rows(statements, skipped))
        rows = database.execute("SELECT * FROM said ORDER BY subject, language, kind, text")
        for subject, group in itertools.groupby(rows, lambda row: row[0]):
            said = [(kind, text) for _, language, kind, text in group if language < _FOREIGN]
            names, aliases, descriptions = (
                [text for kind, text in said if kind < _PROPERTY and _TEXTS[kind] in predicates]
                for predicates in (_NAMES, _ALIASES, _DESCRIPTIONS)
            )
            if (_SCHEME, "") in said:
                skipped["ontologies and concept schemes"] += 1
            elif (_SITELINK, "") in said:
                skipped["sitelinks"] += 1
            elif not names:
                skipped["with no English or untagged label"] += 1
            else:
                record = {
                    "id": to_id(subject, BASE),
                    "name": names[0],
                    "description": next(iter(descriptions), ""),
                    "aliases": [alias for alias in names + aliases if alias != names[0]],
                }
                is_property = (_PROPERTY, "") in said or subject.startswith(f"{ENTITY}P")
                yield f"{name}: <{subject}>", record, is_property


def _rows(statements: Iterator[Quad], skipped: Counter[str]) -> Iterator[tuple[str, int, int, str]]:
    for statement in statements:
        subject, predicate, value = statement.subject, statement.predicate.value, statement.object
        if not isinstance(subject, NamedNode):
            skipped["labels of blank nodes"] += predicate in _NAMES
        elif isinstance(value, Literal) and predicate in _TEXTS and value.value.strip():
            language = _rank(value.language)
            yield (
                subject.value,
                language,
                _TEXTS.index(predicate),
                value.value * (language < _FOREIGN),
            )
        elif isinstance(value, NamedNode) and predicate == f"{RDF}type" and value.value in _TYPES:
            yield subject.value, 0, _TYPES[value.value], ""
        elif predicate == "http://schema.org/about" and str(value).startswith(f"<{ENTITY}"):
            yield subject.value, 0, _SITELINK, ""


def _rank(language: str | None) -> int:
    """English comes first, then its regional forms, then text of no language."""
    if language and language.startswith("en-"):
        return 1
    return {"en": 0, None: 2, "mul": 3}.get(language, _FOREIGN)


class _Bytes(io.RawIOBase):
    """Lines as the UTF-8 stream that the parser reads."""

    def __init__(self, lines: Iterator[str]) -> None:
        self._lines, self._rest = lines, memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._rest = self._rest or memoryview(next(self._lines, "").encode())
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        return size
