"""What RDF's statements say of an entry, in the vocabularies that factlink knows."""

import enum
import html
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from pyoxigraph import BlankNode, Literal, NamedNode, Quad

from factlink_core.kb.iris import BASE, ENTITY, PROPERTY, to_id
from factlink_core.kb.rdf import RDF, RDFS

OWL, MESH = "http://www.w3.org/2002/07/owl#", "http://id.nlm.nih.gov/mesh/vocab#"
_PREFIXES = {
    "rdf": [RDF],
    "rdfs": [RDFS],
    "owl": [OWL],
    "skos": ["http://www.w3.org/2004/02/skos/core#"],
    "xl": ["http://www.w3.org/2008/05/skos-xl#"],
    "schema": ["http://schema.org/", "https://schema.org/"],
    "foaf": ["http://xmlns.com/foaf/0.1/"],
    "dct": ["http://purl.org/dc/terms/"],
    "obo": ["http://purl.obolibrary.org/obo/"],
    "oboInOwl": ["http://www.geneontology.org/formats/oboInOwl#"],
    "efo": ["http://www.ebi.ac.uk/efo/"],
    "ncit": ["http://ncicb.nci.nih.gov/xml/owl/EVS/Thesaurus.owl#"],
    "meshv": [MESH],
    "gn": ["http://www.geonames.org/ontology#", "https://www.geonames.org/ontology#"],
    "wdt": [PROPERTY],
    "wikibase": ["http://wikiba.se/ontology#"],
}


class Role(enum.IntEnum):
    """What a statement tells of its subject. Those up to `FORM` are texts in a language."""

    NAME = enum.auto()
    ALIAS = enum.auto()
    DEFINITION = enum.auto()
    NOTE = enum.auto()
    FORM = enum.auto()
    """The text of a node that stands for a label or a note."""
    FOREIGN = enum.auto()
    """That it has a name in another language."""
    CLASS = enum.auto()
    PARENT = enum.auto()
    CHILD = enum.auto()
    """It is stored as that one's `PARENT`."""
    NAMESPACE = enum.auto()
    DOMAIN = enum.auto()
    RANGE = enum.auto()
    MEMBER = enum.auto()
    """A union's list, a list's first class, or its rest."""
    PRIOR = enum.auto()
    OBSOLETE = enum.auto()
    ACTIVE = enum.auto()
    SITELINK = enum.auto()
    PART = enum.auto()
    """A concept or a term of a MeSH record."""
    TREE = enum.auto()
    HEADING = enum.auto()
    FEATURE = enum.auto()
    COUNTRY = enum.auto()


_PREDICATES = {
    Role.NAME: "skos:prefLabel xl:prefLabel rdfs:label schema:name foaf:name gn:name",
    Role.ALIAS: """skos:altLabel skos:hiddenLabel xl:altLabel xl:hiddenLabel schema:alternateName
        schema:legalName dct:alternative oboInOwl:hasExactSynonym oboInOwl:hasNarrowSynonym
        oboInOwl:hasRelatedSynonym oboInOwl:hasBroadSynonym oboInOwl:hasSynonym obo:IAO_0000111
        obo:IAO_0000118 efo:alternative_term ncit:P90 meshv:prefLabel meshv:altLabel
        gn:officialName gn:shortName gn:alternateName gn:colloquialName gn:historicalName""",
    Role.DEFINITION: """skos:definition obo:IAO_0000115 oboInOwl:hasDefinition efo:definition
        ncit:P97 schema:description meshv:scopeNote""",
    Role.NOTE: "rdfs:comment skos:scopeNote dct:description meshv:note",
    Role.FORM: "xl:literalForm rdf:value",
    Role.CLASS: "rdf:type wdt:P31",
    Role.PARENT: "rdfs:subClassOf skos:broader wdt:P279",
    Role.CHILD: "skos:narrower",
    Role.NAMESPACE: "oboInOwl:hasOBONamespace",
    Role.DOMAIN: "rdfs:domain schema:domainIncludes",
    Role.RANGE: "rdfs:range schema:rangeIncludes",
    Role.MEMBER: "owl:unionOf rdf:first rdf:rest",
    Role.PRIOR: "wikibase:sitelinks gn:population",
    Role.OBSOLETE: "owl:deprecated",
    Role.ACTIVE: "meshv:active",
    Role.SITELINK: "schema:about",
    Role.PART: "meshv:preferredConcept meshv:concept meshv:preferredTerm meshv:term",
    Role.TREE: "meshv:treeNumber",
    Role.HEADING: "meshv:preferredMappedTo meshv:mappedTo",
    Role.FEATURE: "gn:featureCode gn:featureClass",
    Role.COUNTRY: "gn:countryCode",
}
"""Of each role, the one that is preferred comes first."""
_LANGUAGES = {"en": 0, "eng": 0, None: 2, "": 2, "und": 2, "abbr": 2, "mul": 3}
"""English comes first, then its regional forms, then text of no language."""
NODE = -1
"""In place of a language: the text is that of this node."""

_WIKIDATA_PAGE = "https://www.wikidata.org/wiki/Special:EntityData/"
"""Wikidata's RDF gives the number of sitelinks to an item's page of data, and not to the item."""
_MARKUP = f"{RDF}XMLLiteral", f"{RDF}HTML"

Row = tuple[str, int, int, int, str]
"""A subject's id, a role, the ranks of the language and of the predicate, and a text or an id."""


def expanded(names: str) -> list[str]:
    """The IRIs of names such as `skos:prefLabel`."""
    parts = (name.split(":") for name in names.split())
    return [start + local for prefix, local in parts for start in _PREFIXES[prefix]]


def shortened(iri: str) -> str:
    starts = ((prefix, start) for prefix, own in _PREFIXES.items() for start in own)
    return next((iri.replace(s, f"{p}:", 1) for p, s in starts if iri.startswith(s)), f"<{iri}>")


_MEANINGS = {
    iri: (role.value, rank)
    for role, names in _PREDICATES.items()
    for rank, iri in enumerate(expanded(names))
}


def text_role(predicate: str) -> tuple[int, int] | None:
    """The role and rank of an IRI, or of a name such as `skos:altLabel`, if it gives a text."""
    prefix, _, local = predicate.partition(":")
    meaning = _MEANINGS.get(_PREFIXES[prefix][0] + local if prefix in _PREFIXES else predicate)
    return meaning if meaning and meaning[0] < Role.FORM else None


def rows(statements: Iterable[Quad], file: int, passed: Counter[str]) -> Iterator[Row]:
    """Those of no known predicate are counted in `passed`."""
    last_foreign = ""
    for statement in statements:
        if not (meaning := _MEANINGS.get(predicate := statement.predicate.value)):
            passed[predicate] += 1
            continue
        (role, rank), subject, value = meaning, _id(statement.subject, file), statement.object
        if role == Role.SITELINK:  # A book, too, may be about an item.
            if "/wiki/" in subject and str(value).startswith(f"<{ENTITY}"):
                yield subject, role, 0, rank, ""
        elif role == Role.CHILD:
            yield _id(value, file), Role.PARENT.value, 0, rank, subject
        elif not isinstance(value, Literal):
            yield subject, role, NODE if role <= Role.FORM else 0, rank, _id(value, file)
        elif not (text := _text(value)):
            continue
        elif role > Role.FORM:
            yield subject.removeprefix(_WIKIDATA_PAGE), role, 0, rank, text
        elif (language := _rank(value.language)) is not None:
            yield subject, role, language, rank, text
        elif role == Role.NAME and subject != last_foreign:  # Wikidata has hundreds in a row.
            last_foreign = subject
            yield subject, Role.FOREIGN.value, 0, 0, ""


def _text(literal: Literal) -> str:
    text = literal.value
    if ("<" in text or "&" in text) and literal.datatype.value in _MARKUP:
        text = html.unescape(re.sub("<[^<>]*>", "", text))
    return text.strip()


def _id(node: object, file: int) -> str:
    """A blank node's name holds within its file."""
    if isinstance(node, NamedNode):
        return to_id(node.value, BASE)
    return f"{node}/{file}" if isinstance(node, BlankNode) else "_:quoted"


def _rank(language: str | None) -> int | None:
    return 1 if language and language[:3] in ("en-", "en_") else _LANGUAGES.get(language)
