"""N-Triples and Turtle: each fact, its entities' labels, and its evidence as reified statements."""

import hashlib
from collections.abc import Iterable, Iterator
from typing import TextIO

from pyoxigraph import Literal, NamedNode, RdfFormat, Triple, serialize

from factlink.exports.facts import Statement
from factlink_core.corpus.literals import TERMS, UNIT, XSD, to_literal
from factlink_core.kb import iris
from factlink_core.kb.rdf import RDF, RDFS

_PREFIXES = {"wd": iris.ENTITY, "wdt": iris.PROPERTY, "rdf": RDF, "rdfs": RDFS, "factlink": TERMS}
_PREFIXES |= {"xsd": XSD}


def write_rdf(statements: Iterable[Statement], stream: TextIO, syntax: str, base: str) -> None:
    stream.flush()
    kind = RdfFormat.TURTLE if syntax == "ttl" else RdfFormat.N_TRIPLES
    serialize(_triples(statements, base), stream.buffer, kind, prefixes=_PREFIXES | {"": base})


def _triples(statements: Iterable[Statement], base: str) -> Iterator[Triple]:
    labelled: set[str] = set()
    for statement in statements:
        head, value, unit = _node(statement.head, base), statement.value, statement.tail_unit
        tail = to_literal(value) if value else _node(statement.tail, base)
        relation = _node(statement.relation, base, relation=True)
        yield Triple(head, relation, tail)
        for id_, name in statement.entities.items():
            if id_ not in labelled:
                labelled.add(id_)
                yield Triple(_node(id_, base), NamedNode(f"{RDFS}label"), Literal(name))
        for evidence in statement.evidence:
            # Named by its content, so that a file that is loaded twice adds nothing.
            content = f"{head}{relation}{tail}{unit or ''}{evidence}"
            digest = hashlib.blake2b(content.encode(), digest_size=12)
            node = NamedNode(f"{TERMS}evidence-{digest.hexdigest()}")
            (head_start, head_end), (tail_start, tail_end) = evidence.head_span, evidence.tail_span
            fact = {"subject": head, "predicate": relation, "object": tail}
            values: dict[str, str | int | float] = {
                "score": evidence.score,
                "document": str(evidence.document),
                "headStart": head_start,
                "headEnd": head_end,
                "tailStart": tail_start,
                "tailEnd": tail_end,
                "sentence": evidence.sentence,
            }
            if evidence.page:
                values["page"] = evidence.page
            yield Triple(node, NamedNode(f"{RDF}type"), NamedNode(f"{RDF}Statement"))
            yield from (Triple(node, NamedNode(RDF + key), end) for key, end in fact.items())
            yield from (Triple(node, NamedNode(TERMS + k), Literal(v)) for k, v in values.items())
            if unit:
                yield Triple(node, NamedNode(UNIT), Literal(unit))


def _node(id_: str, base: str, *, relation: bool = False) -> NamedNode:
    try:
        return NamedNode(iris.to_iri(id_, base, relation=relation))
    except ValueError:  # The id only opens like an IRI.
        return NamedNode(iris.under(base, id_))
