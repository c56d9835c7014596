"""Facts as HTML with no script, for the exported page, the server's page and notebooks."""

from collections.abc import Callable, Iterable, Iterator
from html import escape
from pathlib import Path
from typing import Any

from factlink.exports.facts import best_pairs, tail_node, tail_note
from factlink.exports.graph_drawing import draw_graph
from factlink_core.corpus.documents import Document
from factlink_core.kb import iris

STYLE = Path(__file__).with_suffix(".css").read_text("utf-8")
"""It applies within an element of the class `factlink`."""

Describe = Callable[[str], str]
"""An entity's description, by its id."""


def draw_for_notebook(documents: Iterable[Document], describe: Describe = lambda _: "") -> str:
    drawn = "".join(part for document in documents for part in draw_document(document, describe))
    # The second class keeps a notebook from reading "$5 and $6" as a formula.
    return (
        f'<style>{STYLE}</style><div class="factlink tex2jax_ignore mathjax_ignore">{drawn}</div>'
    )


def draw_document(document: Document, describe: Describe) -> Iterator[str]:
    """The text with its mentions marked, above its facts."""
    yield f'<section>\n<h2>{escape(str(document.id))}</h2>\n<p class="text">'
    yield from _marked(document)
    yield "</p>\n"
    if document.triples:
        yield from draw_facts(best_pairs(document), describe, with_evidence=False)
    yield "</section>\n"


def draw_facts(facts: Iterable[Any], describe: Describe, *, with_evidence: bool) -> Iterator[str]:
    """A table, a graph, and the entities. A fact has a triple's fields, and maybe `evidence`."""
    names, entities = dict[str, str](), dict[str, str]()
    edges = dict[tuple[str, str], dict[str, None]]()
    yield '<div class="facts"><table>\n<thead><tr><th>head<th>relation<th>tail<th>score'
    yield f"{'<th>evidence' * with_evidence}\n<tbody>\n"
    for fact in facts:
        head, relation, tail = (
            getattr(fact, f"{key}_name") or getattr(fact, key)
            for key in ("head", "relation", "tail")
        )
        entities |= {fact.head: head} | ({} if fact.value else {fact.tail: tail})
        names |= {fact.head: head, tail_node(fact): tail}
        edges.setdefault((fact.head, tail_node(fact)), {})[relation] = None
        parts = (head, fact.head), (relation, fact.relation), (tail, tail_note(fact))
        cells = "".join(f"<td>{escape(name)} <small>{escape(note)}</small>" for name, note in parts)
        score = "" if fact.score is None else f"{fact.score:.2f}"
        score += f" <small>page {page}</small>" if (page := getattr(fact, "page", None)) else ""
        yield f'<tr>{cells}<td class="score">{score}'
        if with_evidence:
            yield f"<td>{'<br>'.join(escape(str(evidence)) for evidence in fact.evidence)}"
        yield "\n"
    yield '</table>\n<div class="graph">\n'
    yield from draw_graph(names, {ends: list(labels) for ends, labels in edges.items()})
    yield '</div></div>\n<ul class="entities" aria-label="Entities">\n'
    yield from (_entity(id_, name, describe(id_)) for id_, name in entities.items())
    yield "</ul>\n"


def _entity(id_: str, name: str, description: str) -> str:
    shown = escape(id_)
    if link := iris.to_link(id_):
        shown = f'<a href="{escape(link)}" target="_blank" rel="noreferrer">{shown}</a>'
    return f"<li><b>{escape(name)}</b> <small>{shown}</small><br>{escape(description)}\n"


def _marked(document: Document) -> Iterator[str]:
    done, text = 0, document.text
    values = [(tail_note(triple), triple.tail_span) for triple in document.triples if triple.value]
    for (start, end), note in sorted((span, n) for n, span in document.ends + values if span):
        if end > done:
            start = max(start, done)
            yield escape(text[done:start])
            yield f'<mark title="{escape(note)}">{escape(text[start:end])}</mark>'
            done = end
    yield escape(text[done:])
