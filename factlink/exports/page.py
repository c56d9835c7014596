"""One HTML page that loads nothing and runs nothing."""

import contextlib
from collections.abc import Iterable, Iterator
from typing import TextIO

from factlink.exports import drawing
from factlink.exports.facts import Statement
from factlink_core.corpus.documents import Document
from factlink_core.kb.store import KnowledgeBase

_OPENING = f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Facts</title>
<style>
{drawing.STYLE}</style>
<body class="factlink factlink-page">
<h1>Facts</h1>
<main>
"""


def write_documents(documents: Iterable[Document], stream: TextIO, kb: KnowledgeBase) -> None:
    with _page(stream):
        for document in documents:
            stream.writelines(drawing.draw_document(document, kb.description_of))


def write_statements(merged: Iterable[Statement], stream: TextIO, kb: KnowledgeBase) -> None:
    with _page(stream):
        stream.writelines(drawing.draw_facts(merged, kb.description_of, with_evidence=True))


@contextlib.contextmanager
def _page(stream: TextIO) -> Iterator[None]:
    stream.write(_OPENING)
    yield
    stream.write("</main>\n</html>\n")
