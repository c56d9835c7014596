"""The entities and relations that a graph describes."""

import re
from collections import Counter
from collections.abc import Iterator

from factlink_core.kb.entries import MAX_NAME, Item, Record, is_true
from factlink_core.kb.readers import geonames, mesh, wikidata
from factlink_core.kb.readers.classes import Taxonomy
from factlink_core.kb.readers.graph import Graph, Node
from factlink_core.kb.readers.statements import OWL, Role, expanded

_KINDS = "Object Datatype Annotation Transitive Symmetric Asymmetric Functional InverseFunctional"
_PROPERTIES = {
    *expanded("rdf:Property wikibase:Property"),
    *expanded(" ".join(f"owl:{k}Property" for k in f"{_KINDS} Reflexive Irreflexive".split())),
}
_OBSOLETE = set(expanded("owl:DeprecatedClass owl:DeprecatedProperty oboInOwl:ObsoleteClass"))
_NO_ENTRIES = {
    **dict.fromkeys(expanded("owl:Ontology skos:ConceptScheme"), "ontologies and concept schemes"),
    **dict.fromkeys(_OBSOLETE, "obsolete terms"),
    **dict.fromkeys(expanded("xl:Label oboInOwl:Synonym oboInOwl:Definition"), ""),
    **wikidata.PAGE_CLASSES,
}
"""By class, what the report calls them. Labels are not lost, so it has no word for those."""
_WIKIDATA_PROPERTY = re.compile(r"P\d+")
_TERM = re.compile(r"(^|/)(?!NCBITaxon|GAZ)[A-Za-z]+[_:]C?\d+$|/Thesaurus\.owl#C\d+$")
"""The id of an OBO ontology's term, but for a taxon's or a place's."""


class Ontology:
    def __init__(self, graph: Graph) -> None:
        self._graph, self._mesh, self._taxonomy = graph, mesh.Mesh(graph), Taxonomy(self._class)

    def items(self, name: str, skipped: Counter[str], *, of_relations: bool) -> Iterator[Item]:
        for id_, node in self._graph.nodes(of_relations=of_relations):
            if (reason := _unwanted(id_, node)) is None:
                is_property = bool(
                    not _PROPERTIES.isdisjoint(node[Role.CLASS])
                    or node[Role.DOMAIN] + node[Role.RANGE]
                    or _WIKIDATA_PROPERTY.fullmatch(id_)
                )
                record = self._record(id_, node, is_property)
                if aliases := sum(len(alias) > MAX_NAME for alias in record["aliases"]):
                    skipped[f"synonyms of over {MAX_NAME:,} characters"] += aliases
                    record["aliases"] = [a for a in record["aliases"] if len(a) <= MAX_NAME]
                yield f"{name}: <{id_}>", record, is_property
            elif reason:
                skipped[reason] += 1

    def _record(self, id_: str, node: Node, is_property: bool) -> Record:
        name, *others = node[Role.NAME] + node[Role.ALIAS]
        record: Record = {
            "id": id_,
            "name": name,
            "description": next(iter(node[Role.DEFINITION] + node[Role.NOTE]), ""),
            "aliases": others,
            "prior": next(filter(str.isdecimal, node[Role.PRIOR]), None),
        }
        if is_property:
            record["head_types"] = self._taxonomy.allowed(self._members(node[Role.DOMAIN]))
            record["tail_types"] = self._taxonomy.allowed(self._members(node[Role.RANGE]))
        elif mesh.is_record(id_):
            record |= self._mesh.record(node)
        else:
            record["types"] = self._types(id_, node)
            record["common_noun"] = f"{OWL}Class" in node[Role.CLASS] and bool(_TERM.search(id_))
        if features := node[Role.FEATURE]:
            kind = geonames.kind(features[0].rpartition("#")[2], node[Role.COUNTRY])
            record["description"] = record["description"] or kind["description"]
            record["types"] = kind["types"] + record["types"]
        return record | {"aliases": [alias for alias in record["aliases"] if alias != name]}

    def _types(self, id_: str, node: Node) -> list[str]:
        """A class that has others below it is of its own type too."""
        own = [id_] if self._graph.has_children(id_) else []
        classes = (*own, *node[Role.CLASS], *node[Role.PARENT])
        return [*node[Role.NAMESPACE], *self._taxonomy.types(classes)]

    def _class(self, id_: str) -> tuple[str, list[str]]:
        node = self._graph[id_]
        if not node and "//schema.org/" in id_:  # Its classes have both http: and https: IRIs.
            node = self._graph[re.sub("^https?", "http" if id_[4] == "s" else "https", id_)]
        return next(iter(node[Role.NAME]), ""), node[Role.PARENT]

    def _members(self, classes: list[str]) -> Iterator[str]:
        """With the classes of a union in its place."""
        seen = set(waiting := list(classes))
        for id_ in waiting:
            if members := id_.startswith("_:") and self._graph[id_][Role.MEMBER]:
                waiting += [own for own in members if own not in seen and not own.endswith("#nil")]
                seen.update(members)
            else:
                yield id_


def _unwanted(id_: str, node: Node) -> str | None:
    """Why it is no entry. That is "" for what is only a part of another one."""
    has_name = bool(node[Role.NAME])
    if (reason := mesh.unwanted(id_)) is not None:
        return reason
    for class_ in node[Role.CLASS]:
        if class_ in _NO_ENTRIES:
            return _NO_ENTRIES[class_]
    if id_.startswith("_:"):
        return "labels of blank nodes, which have no id" if has_name else ""
    if node[Role.SITELINK]:
        return "sitelinks"
    if (
        any(map(is_true, node[Role.OBSOLETE]))
        or not mesh.is_active(node)
        or not _OBSOLETE.isdisjoint(node[Role.PARENT])
    ):
        return "obsolete terms"
    if not has_name:
        return "" if node[Role.FORM] else "with no English or untagged label"
    if len(node[Role.NAME][0]) > MAX_NAME:
        return f"with a name of over {MAX_NAME:,} characters"
    if id_.startswith("Q") and (kind := wikidata.page_kind(node[Role.NAME][0])):
        return kind
    return None
