"""MeSH's RDF: a record has concepts, a concept has terms, and a term has the spellings."""

import functools
import re

from factlink_core.kb.entries import Record
from factlink_core.kb.readers.graph import Graph, Node
from factlink_core.kb.readers.statements import MESH, Role

_START = r"https?://id\.nlm\.nih\.gov/mesh/(?:\d{4}/)?"
_ANY, _PART = re.compile(rf"{_START}[A-Z]\d"), re.compile(rf"{_START}[MT]\d{{6,}}")
_RECORD = re.compile(rf"{_START}[CD]\d{{6,}}")
_CATEGORIES = {
    "A": ("anatomy",),
    "B": ("organism",),
    "C": ("disease",),
    "D": ("chemical", "drug"),
    "E": ("technique",),
    "F": ("psychology",),
    "F03": ("disease", "psychology"),  # Mental Disorders.
    "G": ("phenomenon",),
    "H": ("discipline",),
    "I": ("social science",),
    "J": ("technology",),
    "K": ("humanities",),
    "L": ("information science",),
    "M": ("group of people",),
    "N": ("health care",),
    "V": ("publication type",),
    "Z": ("place",),
}
"""The types, by the start of a tree number."""
_SUPPLEMENTARY = {
    f"{MESH}SCR_{kind}": category
    for kind, category in {
        "Anatomy": "A",
        "Organism": "B",
        "Disease": "C",
        "Chemical": "D",
        "Protocol": "E",
        "Population": "M",
    }.items()
}
"""These records are in no tree, and are mapped to headings that are."""


def unwanted(id_: str) -> str | None:
    """What the report calls a node of MeSH that is no record. Concepts and terms are not lost."""
    if not _ANY.match(id_) or is_record(id_):
        return None
    return "" if _PART.fullmatch(id_) else "qualifiers, their pairs and tree numbers"


def is_record(id_: str) -> bool:
    """A descriptor or a supplementary record."""
    return bool(_RECORD.fullmatch(id_))


def is_active(node: Node) -> bool:
    return {"false", "0"}.isdisjoint(node[Role.ACTIVE])


def in_reading_order(term: str) -> str:
    """`Leukemia, Myeloid, Acute` is written as Acute Myeloid Leukemia."""
    return " ".join(reversed(re.split(r", (?![^()]*\))", term)))


class Mesh:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._branches_of = functools.cache(lambda heading: _branches(graph[heading]))

    def record(self, node: Node) -> Record:
        """What its parts and its trees say of it."""
        parts, seen = [node], set[str]()
        for part in parts:
            new = [id_ for id_ in part[Role.PART] if id_ not in seen]
            seen.update(new)
            parts += filter(is_active, map(self._graph.__getitem__, new))
        terms = [term for part in parts for term in part[Role.NAME] + part[Role.ALIAS]]
        # The preferred concept is the first part. Another one's note tells of a narrower thing.
        notes = [note for part in parts[:2] for note in part[Role.DEFINITION]] + node[Role.NOTE]
        return {
            "aliases": terms + [in_reading_order(term) for term in terms if ", " in term],
            "description": next(iter(notes), ""),
            "types": self._types(node),
            # Supplementary records, which are in no tree, are spelt as in a sentence already.
            "common_noun": any(branch[0] != "Z" for branch in _branches(node)),
        }

    def _types(self, node: Node) -> list[str]:
        """Its categories, and the headings at the top of its trees, such as Neoplasms."""
        branches = _branches(node)
        for category in filter(None, map(_SUPPLEMENTARY.get, node[Role.CLASS])):
            headings = (re.sub(r"Q\d+$", "", heading) for heading in node[Role.HEADING])
            mapped = (branch for heading in headings for branch in self._branches_of(heading))
            branches += [category, *(branch for branch in mapped if branch[0] == category)]
        words = (_CATEGORIES.get(branch) or _CATEGORIES.get(branch[0], ()) for branch in branches)
        tops = (self._tops[branch] for branch in branches if branch in self._tops)
        return [*(word for own in words for word in own), *tops]

    @functools.cached_property
    def _tops(self) -> dict[str, str]:
        found = self._graph.ending(Role.TREE, "/[A-Z][0-9][0-9]")
        named = ((number[-3:], self._graph[id_][Role.NAME]) for id_, number in found)
        return {branch: names[0].lower() for branch, names in named if names}


def _branches(node: Node) -> list[str]:
    """The C04 of the tree number C04.557."""
    return [branch for number in node[Role.TREE] if (branch := number.rpartition("/")[2][:3])]
