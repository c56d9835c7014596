"""Classes as types: the words that a user writes in `head_types` and `tail_types`."""

import functools
import math
import re
from collections.abc import Callable, Iterable
from urllib.parse import unquote

from factlink_core.kb import iris
from factlink_core.kb.entries import TYPE_FIELDS, Record

_WIKIDATA_STEPS = 3
"""Further up, nearly every class of Wikidata leads to the same few dozen abstractions."""
_ITEM = re.compile(r"Q\d+")
_XSD = r"http://www\.w3\.org/2001/XMLSchema#|xsd:"
_SCHEMA = r"https?://schema\.org/"
_PREFIXES = {"schema": "http://schema.org/", "wd": iris.ENTITY, "xsd": "xsd:", "owl": "owl:"}
"""Those that people write in a table with no declaration."""
_VALUES = {
    "date": re.compile(rf"({_XSD})(date|gYear|gMonth|gDay)\w*|{_SCHEMA}Date(Time)?"),
    "quantity": re.compile(
        rf"({_XSD})(decimal|double|float|int|long|short|\w*[iI]nteger|unsigned\w+)"
        rf"|{_SCHEMA}(Number|Integer|Float|Quantity|QuantitativeValue|MonetaryAmount"
        r"|Distance|Duration|Energy|Mass)|http://www\.w3\.org/2002/07/owl#(real|rational)"
        r"|http://dbpedia\.org/datatype/\w+"
    ),
}
_SAYS_NOTHING = re.compile(
    r"http://www\.w3\.org/(1999/02/22-rdf-syntax-ns|2000/01/rdf-schema|2002/07/owl"
    r"|2004/02/skos/core|2001/XMLSchema)#.*|xsd:.*|owl:Thing|_:.*|http://wikiba\.se/ontology.*"
    rf"|{_SCHEMA}(Thing|Text|URL|DataType|DefinedTerm)|http://www\.geonames\.org/ontology#Feature"
    r"|.*/\.well-known/genid/.*"
)
"""Classes that anything may be of, datatypes, and Wikidata's "unknown value"."""
_BELOW = {
    "Place": "AdministrativeArea CivicStructure Landform LocalBusiness TouristAttraction",
    "AdministrativeArea": "City Country State",
    "CivicStructure": "Airport EducationalOrganization Hospital Museum Park StadiumOrArena",
    "Landform": "BodyOfWater Continent Mountain",
    "Organization": """Airline Corporation EducationalOrganization GovernmentOrganization NGO
        LocalBusiness MedicalOrganization NewsMediaOrganization PerformingGroup
        SportsOrganization""",
    "EducationalOrganization": "CollegeOrUniversity School",
    "MedicalOrganization": "Hospital MedicalClinic Pharmacy",
    "LocalBusiness": """FinancialService FoodEstablishment Library LodgingBusiness
        ProfessionalService Store""",
    "FoodEstablishment": "Bakery BarOrPub CafeOrCoffeeShop Restaurant",
    "LodgingBusiness": "Hotel",
    "Event": "BusinessEvent Festival MusicEvent SportsEvent",
    "Article": "NewsArticle ScholarlyArticle",
    "PerformingGroup": "MusicGroup",
    "SportsOrganization": "SportsTeam",
    "CreativeWork": "Article Book Movie MusicRecording Painting SoftwareApplication",
}
"""The commonest of schema.org's classes, since data comes without its hierarchy."""

Lookup = Callable[[str], tuple[str, Iterable[str]]]
"""A class's label, or "", and the classes right above it."""


class Taxonomy:
    """The classes of a source, by their ids."""

    def __init__(self, lookup: Lookup = lambda _: ("", ())) -> None:
        self._class = functools.lru_cache(1 << 17)(functools.partial(_described, lookup))
        self.types = functools.lru_cache(1 << 12)(self._types)

    def allowed(self, classes: Iterable[str]) -> list[str]:
        """A relation's types. There are none if one of the classes lets anything in."""
        words = [_value(id_) or self._class(id_)[0] for id_ in classes]
        return words if all(words) else []

    def in_words(self, record: Record) -> Record:
        """A user's own entry, with words in place of the classes that it gives as IRIs."""
        for field in record.keys() & TYPE_FIELDS:
            given = record[field] if isinstance(record[field], list) else [record[field]]
            if ids := tuple(filter(None, map(_class_id, given))):
                words = [own for own in given if not _class_id(own)]
                found = self.types(ids) if field == "types" else self.allowed(ids)
                record[field] = [*words, *found] if found or field == "types" else []
        return record

    def _types(self, classes: tuple[str, ...]) -> tuple[str, ...]:
        """The words for these and for those above them, the nearest first, and then any Q ids."""
        steps = dict.fromkeys(classes, 0)
        for id_ in (waiting := list(steps)):
            if steps[id_] < (_WIKIDATA_STEPS if _ITEM.fullmatch(id_) else math.inf):
                for parent in self._class(id_)[1]:
                    if parent not in steps:
                        steps[parent] = steps[id_] + 1
                        waiting.append(parent)
        words = (word for id_ in steps if (word := self._class(id_)[0]))
        return tuple(dict.fromkeys([*words, *filter(_ITEM.fullmatch, steps)]))


def _class_id(given: object) -> str:
    """Empty for a word."""
    prefix, colon, rest = (text := str(given).strip()).partition(":")
    if colon and prefix in _PREFIXES:
        return iris.to_id(_PREFIXES[prefix] + rest)
    return iris.to_id(text) if colon and iris.is_absolute(text) else ""


def _described(lookup: Lookup, id_: str) -> tuple[str, tuple[str, ...]]:
    if _SAYS_NOTHING.fullmatch(id_):
        return "", ()
    label, parents = lookup(id_)
    if not parents and (own := re.fullmatch(rf"{_SCHEMA}(\w+)", id_)):
        parents = [f"http://schema.org/{p}" for p, all_ in _BELOW.items() if own[1] in all_.split()]
    if label and not iris.is_absolute(id_):
        return label, tuple(parents)
    return _spaced(label or _local_name(id_)), tuple(parents)


def _local_name(id_: str) -> str:
    return unquote(re.split("[/#]", id_.rstrip("/#"))[-1]) if iris.is_absolute(id_) else id_


def _spaced(name: str) -> str:
    """`MusicGroup` is a music group."""
    if re.fullmatch("([A-Z][a-z]+)+", name):
        return " ".join(re.findall("[A-Z][a-z]+", name)).lower()
    return name


def _value(id_: str) -> str:
    return next((kind for kind, own in _VALUES.items() if own.fullmatch(id_)), "")
