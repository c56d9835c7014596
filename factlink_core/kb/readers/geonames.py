"""GeoNames: its tables with no header, such as `allCountries.txt`, and its feature codes."""

import functools
import re
from collections.abc import Iterable, Iterator, Sequence

from factlink_core.errors import FactlinkError
from factlink_core.io import files
from factlink_core.kb.entries import Item, Record

_WIDTH = 19
_KINDS = {
    r"A\.PCL.*": "country",
    r"A\.ADM1H?": "state or province",
    "A.*": "administrative area",
    r"P\.PPLC": "capital",
    r"P\.PPLX": "neighbourhood",
    r"P(\.(?!PPLX).*)?": "city",
    "P.*": "populated place",
    r"H\.STM[IS]?": "river",
    r"H\.LK[CINS]?": "lake",
    r"H\.(SEA|OCN)": "sea",
    "H.*": "body of water",
    r"L\.CONT": "continent",
    r"L\.RGN.?": "region",
    r"L\.PRK": "park",
    "L.*": "area",
    "R.*": "road or railway",
    r"S\.AIRP": "airport",
    r"S\.UNIV": "university",
    "S.*": "building or site",
    r"T\.(MT|MTS|PK|PKS|VLC)": "mountain",
    r"T\.ISLS?": "island",
    "T.*": "landform",
    "U.*": "undersea feature",
    "V.*": "vegetation",
    ".*": "place",
}
"""By feature class and code, the narrowest first. GeoNames tells no city from a village."""


def read_places(lines: Iterable[str], name: str) -> Iterator[Item]:
    """No cell is quoted, whatever it holds."""
    for place, line in files.numbered(lines, name):
        cells = line.split("\t")
        if len(cells) != _WIDTH:
            raise FactlinkError(
                f"{place}: a row of GeoNames has {_WIDTH} cells, and this has {len(cells)}. "
                "Get a whole copy, or fix the line."
            )
        id_, own, plain, others, _, _, class_, code, country, _, state, _, _, _, size = cells[:15]
        within = [state, country] if state.isalpha() else [country]
        record = {
            "id": id_,
            "name": own,
            "aliases": [alias for alias in (plain, *others.split(",")) if alias != own],
            "prior": size if size.isdecimal() else None,
        }
        yield place, record | kind(f"{class_}.{code}", within), False


def kind(feature: str, within: Sequence[str]) -> Record:
    """The types and a description, from a code such as `P.PPLC` and those of its regions."""
    types = _types(feature)
    word = "city, town or village" if types[0] == "city" else types[0]
    where = "" if word == "country" else ", ".join(filter(None, within))
    return {"types": list(types), "description": f"{word} in {where}" if where else word}


@functools.cache
def _types(feature: str) -> tuple[str, ...]:
    return tuple(word for codes, word in _KINDS.items() if re.fullmatch(codes, feature))
