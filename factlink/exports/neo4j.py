"""The node and relationship files of `neo4j-admin database import`, for its default options."""

import csv
import json
import logging
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from factlink.exports.facts import Statement, tail_node
from factlink_core.errors import FactlinkError
from factlink_core.io import files
from factlink_core.kb.store import KnowledgeBase

logger = logging.getLogger(__name__)

NODES, RELATIONSHIPS = "nodes.csv", "relationships.csv"
MOST_BYTES = 4_000_000
"""In a field. The importer's default `--read-buffer-size` is 4 MiB, and must hold the row."""


def require_room(folder: Path) -> None:
    if not folder.is_dir() or files.listing(folder) != {NODES, RELATIONSHIPS}:
        files.require_vacant(folder)


def write_neo4j(statements: Iterable[Statement], output: Path, kb: KnowledgeBase) -> None:
    """No field holds a line end, which the importer takes only with an option."""
    require_room(output)
    with (
        files.replacing_folder(output, overwrite=True) as folder,
        files.replacing_file(folder / NODES) as node_file,
        files.replacing_file(folder / RELATIONSHIPS) as relationship_file,
    ):
        nodes, relationships = csv.writer(node_file), csv.writer(relationship_file)
        nodes.writerow(["id:ID", "name", "description", ":LABEL", "value", "unit"])
        relationships.writerow(
            [":START_ID", ":END_ID", ":TYPE", "relation", "score:double", "evidence"]
        )
        written: set[str] = set()
        for statement in statements:
            nodes.writerows(_new_nodes(statement, kb, written))
            kind = re.sub(r"\W+", "_", statement.relation_name).strip("_").upper() or "RELATED"
            ends = _id(statement.head), _id(tail_node(statement))
            for evidence in _evidence(statement):
                relationships.writerow(
                    [*ends, kind, _id(statement.relation), statement.score, evidence]
                )


def _new_nodes(statement: Statement, kb: KnowledgeBase, written: set[str]) -> Iterator[list[str]]:
    for id_, name in statement.entities.items():
        if id_ not in written:
            written.add(id_)
            description = _fitting(_line(kb.description_of(id_)), f"The description of {id_!r:.60}")
            yield [_id(id_), _line(name), description, "Entity", "", ""]
    if (value := statement.value) and (id_ := tail_node(statement)) not in written:
        written.add(id_)
        cells = statement.tail_name, "", f"Value;{value.type.title()}", value.text, value.unit or ""
        yield [_id(id_), *map(_line, cells)]


def _evidence(statement: Statement) -> Iterator[str]:
    """One JSON list or, if the importer cannot take so much, several."""
    pieces, size = list[str](), 0
    for evidence in statement.evidence:
        piece = _fitting(json.dumps(evidence.to_dict()), "A document's id")
        if pieces and size + _size(piece) > MOST_BYTES:
            message = "%s %s %s has too much evidence for one relationship, so it gets another."
            logger.warning(message, statement.head, statement.relation, statement.tail)
            yield f"[{', '.join(pieces)}]"
            pieces, size = [], 0
        pieces.append(piece)
        size += _size(piece)
    yield f"[{', '.join(pieces)}]"


def _size(text: str) -> int:
    """As CSV writes it, with what stands around it."""
    return len(text.encode()) + text.count('"') + 4


def _fitting(text: str, what: str) -> str:
    if _size(text) > MOST_BYTES:
        raise FactlinkError(f"{what} is too long for Neo4j's importer. Shorten it to under 4 MB.")
    return text


def _line(text: str) -> str:
    return " ".join(text.split())


def _id(id_: str) -> str:
    if "\n" in id_ or "\r" in id_:
        raise FactlinkError(f"The id {id_!r:.60} holds a line end, and Neo4j's cannot. Change it.")
    return _fitting(id_, f"The id {id_!r:.60}")
