"""Classes as types: the words that a user writes in `head_types` and `tail_types`."""

import functools
import math
import re
from collections.abc import Callable, Iterable
from urllib.parse import unquote

from factlink_core.kb import iris

_WIKIDATA_STEPS = 3
"""Further up, nearly every class of Wikidata leads to the same few dozen abstractions."""
_ITEM = re.compile(r"Q\d+")
_XSD = r"http://www\.w3\.org/2001/XMLSchema#|xsd:"
_SCHEMA = r"https?://schema\.org/"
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
)
"""Classes that anything may be of, and datatypes."""
_BELOW = {
    "Place": "AdministrativeArea CivicStructure Landform LocalBusiness TouristAttraction",
    "AdministrativeArea": "City Country State",
    "CivicStructure": "Airport EducationalOrganization Museum Park",
    "Landform": "BodyOfWater Continent Mountain",
    "Organization": """Airline Corporation EducationalOrganization GovernmentOrganization NGO
        LocalBusiness MedicalOrganization NewsMediaOrganization PerformingGroup
        SportsOrganization""",
    "EducationalOrganization": "CollegeOrUniversity School",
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

    def _types(self, classes: tuple[str, ...]) -> tuple[str, ...]:
        """The words for these and for those above them, the nearest first."""
        steps = dict.fromkeys(classes, 0)
        for id_ in (waiting := list(steps)):
            if steps[id_] < (_WIKIDATA_STEPS if _ITEM.fullmatch(id_) else math.inf):
                for parent in self._class(id_)[1]:
                    if parent not in steps:
                        steps[parent] = steps[id_] + 1
                        waiting.append(parent)
        words = (word for id_ in steps if (word := self._class(id_)[0]))
        return tuple(dict.fromkeys([*words, *filter(_ITEM.fullmatch, classes)]))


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
