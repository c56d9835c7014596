"""Extracted documents as a pandas table, a NetworkX graph, or a drawing in a notebook."""

import itertools
from collections import deque
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from factlink_core.corpus.documents import Document
from factlink_core.errors import FactlinkError
from factlink_core.extras import import_extra

if TYPE_CHECKING:
    from factlink_core.kb.store import KnowledgeBase

_DRAWN = 20


class Results(Iterator[Document]):
    """The documents of one `extract`. As with any iterator, each can be read once."""

    def __init__(self, documents: Iterator[Document], kb: "KnowledgeBase") -> None:
        self._documents, self._ahead, self._kb = documents, deque[Document](), kb
        self._fault: BaseException | None = None

    def __next__(self) -> Document:
        return self._ahead.popleft() if self._ahead else self._next_new()

    def _next_new(self) -> Document:
        """A generator that has failed looks finished, which would pass for a whole result."""
        if self._fault:
            cause = str(self._fault) or type(self._fault).__name__
            raise FactlinkError(f"This extraction has stopped ({cause}). Call extract again.")
        try:
            return next(self._documents)
        except StopIteration:
            raise
        except BaseException as error:
            self._fault = error
            raise

    def to_pandas(self) -> Any:
        """The documents that have not been read yet. They can still be read afterwards."""
        return to_pandas(self._peek(None))

    def to_networkx(self) -> Any:
        """The documents that have not been read yet. They can still be read afterwards."""
        return to_networkx(self._peek(None))

    def _repr_html_(self) -> str:
        from factlink.exports.drawing import draw_for_notebook

        first = self._peek(_DRAWN + 1)
        more = f"<p>These are the first {_DRAWN} documents.</p>" if len(first) > _DRAWN else ""
        return draw_for_notebook(first[:_DRAWN], self._kb.description_of) + more

    def _peek(self, count: int | None) -> list[Document]:
        missing = None if count is None else max(0, count - len(self._ahead))
        self._ahead.extend(itertools.islice(iter(self._next_new, None), missing))
        return list(itertools.islice(self._ahead, count))


def draw(document: Document) -> str:
    from factlink.exports.drawing import draw_for_notebook  # Here, since it loads SciPy.

    return draw_for_notebook([document])


def to_pandas(documents: Iterable[Document]) -> Any:
    """A `DataFrame` with a row for each fact in each sentence, and the columns of `csv`."""
    from factlink.exports.facts import statements
    from factlink.exports.spreadsheet import COLUMNS, row_of

    pandas = import_extra("pandas", "pandas", "to_pandas")
    table = pandas.DataFrame(list(map(row_of, statements(documents))), columns=COLUMNS)
    return table.astype({"page": "Int64"})


def to_networkx(documents: Iterable[Document]) -> Any:
    """A `MultiDiGraph` with an edge for each distinct fact, whose key is the relation's id."""
    from factlink.exports.facts import merged, statements, tail_node

    graph = import_extra("networkx", "networkx", "to_networkx").MultiDiGraph()
    for fact in merged(statements(documents)):
        graph.add_nodes_from((id_, {"name": name}) for id_, name in fact.entities.items())
        if value := fact.value:
            about = {"name": fact.tail_name, "value": value.text, "type": value.type}
            graph.add_node(tail_node(fact), **about | ({"unit": value.unit} if value.unit else {}))
        values = {"relation": fact.relation, "name": fact.relation_name, "score": fact.score}
        evidence = [piece.to_dict() for piece in fact.evidence]
        graph.add_edge(fact.head, tail_node(fact), fact.relation, evidence=evidence, **values)
    return graph
