"""Facts as HTML with no script, for the exported page and notebooks."""

from collections.abc import Callable, Iterable, Iterator
from html import escape
from pathlib import Path
from typing import Any

from factlink.exports.facts import best_pairs, shown_score, tail_node, tail_note
from factlink.exports.graph_drawing import Arrow, Node, draw_graph
from factlink_core.corpus.documents import NEW, Document
from factlink_core.kb import iris

STYLE = Path(__file__).with_suffix(".css").read_text("utf-8")
"""It applies within an element of the class `factlink`."""

Describe = Callable[[str], str]
"""An entity's description, by its id."""
_ZOOM = "".join(
    f'<label><input type="radio" name="zoom" value="{size}"{" checked" * (size == "Fit")}>'
    f"{size}</label>"
    for size in ("Fit", "60%", "100%", "150%")
)
"""The style sheet sizes a picture by the one that is checked, so no script is needed."""


def draw_for_notebook(documents: Iterable[Document], describe: Describe = lambda _: "") -> str:
    drawn = "".join(part for document in documents for part in draw_document(document, describe))
    # The second class keeps a notebook from reading "$5 and $6" as a formula.
    return (
        f'<style>{STYLE}</style><div class="factlink tex2jax_ignore mathjax_ignore">{drawn}</div>'
    )


def draw_document(document: Document, describe: Describe) -> Iterator[str]:
    """The text with its mentions marked, above its facts."""
    yield f'<section>\n<h2>{escape(str(document.id))}</h2>\n<p class="text">'
    yield from _marked(document, describe)
    yield "</p>\n"
    if document.triples:
        yield from draw_facts(best_pairs(document), describe, with_evidence=False)
    yield "</section>\n"


def draw_facts(facts: Iterable[Any], describe: Describe, *, with_evidence: bool) -> Iterator[str]:
    """A table, a graph, and the entities. A fact has a triple's fields, and maybe `evidence`."""
    nodes, arrows = dict[str, Node](), dict[Arrow, None]()
    yield '<div class="rows" tabindex="0"><table>\n<thead><tr><th>head<th>relation<th>tail<th>score'
    yield f"{'<th>evidence' * with_evidence}\n<tbody>\n"
    for fact in facts:
        arrow, ends = as_arrow(fact, describe)
        nodes |= ends
        arrows[arrow] = None
        head, tail = ends[arrow.head], ends[arrow.tail]
        yield f"<tr>{_cell(head.name, fact.head, head.about)}{_cell(arrow.label, fact.relation)}"
        yield _cell(tail.name, tail_note(fact), tail.about)
        yield f'<td class="score">{"" if fact.score is None else shown_score(fact.score)}'
        if page := getattr(fact, "page", None):
            yield f" <small>page {page}</small>"
        if with_evidence:
            yield f"<td>{'<br>'.join(escape(str(evidence)) for evidence in fact.evidence)}"
        yield "\n"
    yield "</table></div>\n"
    for part in draw_graph(nodes, arrows):
        if part.startswith("<svg"):
            zoom = f'<div class="zoom" role="radiogroup" aria-label="Zoom">{_ZOOM}</div>'
            part = f'<form class="graph">{zoom}<div class="view" tabindex="0">{part}</div></form>'
        yield f"{part}\n"
    yield '<ul class="entities" aria-label="Entities">\n'
    yield from (_entity(i, n.name, describe(i)) for i, n in nodes.items() if n.kind != "value")
    yield "</ul>\n"


def as_arrow(fact: Any, describe: Describe) -> tuple[Arrow, dict[str, Node]]:
    """A fact as part of a graph, with its two nodes by id."""
    arrow = Arrow(fact.head, fact.relation_name or fact.relation, tail_node(fact))
    name = fact.tail_name or fact.tail
    tail = Node(name, tail_note(fact), "value") if fact.value else _node(fact.tail, name, describe)
    head = _node(fact.head, fact.head_name or fact.head, describe)
    return arrow, {arrow.head: head, arrow.tail: tail}


def _node(id_: str, name: str, describe: Describe) -> Node:
    if id_.startswith(NEW):
        return Node(name, f"{id_}: not linked to the knowledge base", "new")
    return Node(name, ": ".join(filter(None, (id_, describe(id_)))))


def _cell(name: str, note: str, about: str = "") -> str:
    title = f' title="{escape(about)}"' if about else ""
    return f"<td{title}>{escape(name)} <small>{escape(note)}</small>"


def _entity(id_: str, name: str, description: str) -> str:
    shown = escape(id_)
    if link := iris.to_link(id_):
        shown = f'<a href="{escape(link)}" target="_blank" rel="noreferrer">{shown}</a>'
    return f"<li><b>{escape(name)}</b> <small>{shown}</small><br>{escape(description)}\n"


def _marked(document: Document, describe: Describe) -> Iterator[str]:
    done, text = 0, document.text
    marks = [(span, _node(id_, "", describe)) for id_, span in document.ends]
    marks += [(t.tail_span, Node("", tail_note(t), "value")) for t in document.triples if t.value]
    for (start, end), node in sorted((span, node) for span, node in marks if span):
        if end > done:
            start = max(start, done)
            yield escape(text[done:start])
            yield f'<mark class="{node.kind}" title="{escape(node.about)}">'
            yield f"{escape(text[start:end])}</mark>"
            done = end
    yield escape(text[done:])
