"""The statements of RDF and OBO files, sorted on disk, since a subject's may stand anywhere."""

import itertools
import operator
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator

from factlink_core.kb.readers.statements import NODE, Role, Row

Node = defaultdict[int, list[str]]
"""What is said of a subject, by role, the preferred text first."""

_ORDER = "subject, role, language, rank, text"
_LABEL_ROLES = f"{Role.FORM.value}, {Role.NAME.value}"


class Graph:
    """Add all the files, then `sort`, then read."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        database.executescript(f"""
            PRAGMA journal_mode = OFF;
            PRAGMA cache_size = -100000;
            CREATE TABLE said ({_ORDER}, listed);
        """)

    def add(self, rows: Iterable[Row], *, of_relations: bool) -> None:
        self._database.executemany(f"INSERT INTO said VALUES (?,?,?,?,?,{of_relations:d})", rows)

    def sort(self) -> None:
        """A label or a note that is a node of its own, as in SKOS-XL, becomes its text."""
        self._database.executescript(f"""
            CREATE INDEX by_subject ON said ({_ORDER}, listed);
            CREATE INDEX parents ON said (text) WHERE role = {Role.PARENT.value};
            INSERT INTO said
                SELECT link.subject, link.role, own.language, link.rank, own.text, link.listed
                FROM said link CROSS JOIN said own ON own.subject = link.text
                WHERE link.language = {NODE} AND own.language != {NODE}
                AND own.role IN ({_LABEL_ROLES});
        """)

    def __getitem__(self, subject: str) -> Node:
        query = f"SELECT subject, role, text FROM said WHERE subject = ? AND language != {NODE}"
        return _node(self._database.execute(f"{query} ORDER BY {_ORDER}", [subject]))

    def nodes(self, *, of_relations: bool) -> Iterator[tuple[str, Node]]:
        """The subjects of the sources, or of the file of relations."""
        query = f"SELECT subject, role, text FROM said WHERE listed = ? AND language != {NODE}"
        rows = self._database.execute(f"{query} ORDER BY {_ORDER}", [of_relations])
        groups = itertools.groupby(rows, operator.itemgetter(0))
        return ((subject, _node(own)) for subject, own in groups)

    def has_children(self, subject: str) -> bool:
        query = f"SELECT 1 FROM said WHERE role = {Role.PARENT.value} AND text = ?"
        return bool(self._database.execute(query, [subject]).fetchone())

    def ending(self, role: Role, pattern: str) -> list[tuple[str, str]]:
        """Each subject and text of this role, where the text ends as SQL's GLOB says."""
        query = "SELECT subject, text FROM said WHERE role = ? AND text GLOB ?"
        return self._database.execute(query, [role.value, f"*{pattern}"]).fetchall()


def _node(rows: Iterable[tuple[str, int, str]]) -> Node:
    node: Node = defaultdict(list)
    for _, role, text in rows:
        node[role].append(text)
    return node
