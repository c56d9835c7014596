"""The node and relationship files of `neo4j-admin database import`, for its default options."""

import csv
import dataclasses
import json
import re
from collections.abc import Iterable
from pathlib import Path

from factlink.exports.facts import Statement
from factlink_core.errors import FactlinkError
from factlink_core.io import files
from factlink_core.kb.store import KnowledgeBase

NODES, RELATIONSHIPS = "nodes.csv", "relationships.csv"


def require_room(folder: Path) -> None:
    if not files.is_vacant(folder) and not (
        folder.is_dir() and {path.name for path in folder.iterdir()} == {NODES, RELATIONSHIPS}
    ):
        raise FactlinkError(f"{folder}: other files are already there. Choose a new folder.")


def write_neo4j(statements: Iterable[Statement], output: Path, kb: KnowledgeBase) -> None:
    """No field holds a line end, which the importer takes only with an option."""
    with (
        files.replacing_folder(output) as folder,
        files.replacing_file(folder / NODES) as node_file,
        files.replacing_file(folder / RELATIONSHIPS) as relationship_file,
    ):
        nodes, relationships = csv.writer(node_file), csv.writer(relationship_file)
        nodes.writerow(["id:ID", "name", "description", ":LABEL"])
        relationships.writerow(
            [":START_ID", ":END_ID", ":TYPE", "relation", "score:double", "evidence"]
        )
        written: set[str] = set()
        for statement in statements:
            for id_, name in statement.entities.items():
                if id_ not in written:
                    written.add(id_)
                    description = kb.description_of(id_)
                    nodes.writerow([_id(id_), _line(name), _line(description), "Entity"])
            kind = re.sub(r"\W+", "_", statement.relation_name).strip("_").upper() or "RELATED"
            evidence = json.dumps([dataclasses.asdict(e) for e in statement.evidence])
            ends = _id(statement.head), _id(statement.tail)
            relationships.writerow(
                [*ends, kind, _id(statement.relation), statement.score, evidence]
            )
        require_room(output)


def _line(text: str) -> str:
    return " ".join(text.split())


def _id(id_: str) -> str:
    if "\n" in id_ or "\r" in id_:
        raise FactlinkError(f"The id {id_!r:.60} holds a line end, and Neo4j's cannot. Change it.")
    return id_
