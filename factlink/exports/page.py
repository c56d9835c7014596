"""One HTML page that loads nothing and runs nothing."""

from collections.abc import Iterable, Iterator
from html import escape
from typing import TextIO

from factlink.exports.facts import Statement, statements
from factlink_core.corpus import Document

_OPENING = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Facts</title>
<style>
:root { color-scheme: light dark; }
body { font: 1rem/1.5 system-ui, sans-serif; max-width: 60rem; margin: 2rem auto; padding: 0 1rem; }
h2, p, td { overflow-wrap: anywhere; }
h2 { font-size: 1.1rem; margin-top: 2rem; }
p { white-space: pre-wrap; }
table { border-collapse: collapse; width: 100%; }
th, td { border-top: 1px solid #8886; padding: .3rem .5rem; text-align: left; vertical-align: top; }
small { opacity: .7; }
</style>
<h1>Facts</h1>
"""


def write_documents(documents: Iterable[Document], stream: TextIO) -> None:
    """Each text with its mentions marked, above its facts."""
    stream.write(_OPENING)
    for document in documents:
        stream.write(f"<h2>{escape(str(document.id))}</h2>\n<p>")
        stream.writelines(_marked(document))
        stream.write("</p>\n")
        if document.triples:
            stream.writelines(_table(statements([document]), with_evidence=False))
    stream.write("</html>\n")


def write_statements(merged: Iterable[Statement], stream: TextIO) -> None:
    stream.write(_OPENING)
    stream.writelines(_table(merged, with_evidence=True))
    stream.write("</html>\n")


def _marked(document: Document) -> Iterator[str]:
    done, text = 0, document.text
    for (start, end), entity in sorted((span, e) for e, span in document.ends if span):
        if end > done:
            start = max(start, done)
            yield escape(text[done:start])
            yield f'<mark title="{escape(entity)}">{escape(text[start:end])}</mark>'
            done = end
    yield escape(text[done:])


def _table(rows: Iterable[Statement], *, with_evidence: bool) -> Iterator[str]:
    yield f"<table>\n<tr><th>head<th>relation<th>tail<th>score{'<th>evidence' * with_evidence}\n"
    for s in rows:
        parts = (s.head_name, s.head), (s.relation_name, s.relation), (s.tail_name, s.tail)
        cells = [f"{escape(name)} <small>{escape(id_)}</small>" for name, id_ in parts]
        cells.append(f"{s.score:.2f}")
        if with_evidence:
            cells.append("<br>".join(escape(str(evidence)) for evidence in s.evidence))
        yield f"<tr>{''.join(f'<td>{cell}' for cell in cells)}\n"
    yield "</table>\n"
