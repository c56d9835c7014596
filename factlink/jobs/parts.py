"""Reading a very long document in parts, so that a job resumes and spreads within it."""

import dataclasses
import itertools
from collections import deque
from collections.abc import Callable, Iterable, Iterator

from factlink_core.corpus.documents import Document, Span, Triple
from factlink_core.text.sentences import InAName, split_sentences

Extract = Callable[[Iterable[Document]], Iterator[Document]]

PART = 500_000
"""A part ends with the first sentence past so many characters. A document of two is left whole."""
_RUN_UP = 2_000
"""The characters before a cut that the sentence splitter is shown."""


def in_parts(
    extract: Extract, documents: Iterable[Document], in_a_name: InAName
) -> Iterator[Document]:
    """Each document with the triples of all its parts."""
    waiting: deque[tuple[Document, list[int]] | None] = deque()

    def parts() -> Iterator[Document]:
        for document in documents:
            if len(document.text) <= 2 * PART:
                waiting.append(None)
                yield document
                continue
            starts = _starts(document.readable, in_a_name)
            waiting.append((document, starts))
            for start, end in itertools.pairwise([*starts, len(document.text)]):
                yield _part(document, start, end)

    results = extract(parts())
    for result in results:
        if whole := waiting.popleft():
            own = zip(whole[1], itertools.chain([result], results), strict=False)
            triples = (_moved(triple, start) for start, part in own for triple in part.triples)
            result = whole[0].with_triples(triples)
        yield result


def _starts(text: str, in_a_name: InAName) -> list[int]:
    """Only the text near each cut is split here. The model splits the rest."""
    starts = [0]
    while (due := starts[-1] + PART) < len(text):
        near = split_sentences(text, in_a_name, max(starts[-1], due - _RUN_UP))
        if not (start := next((start for start, _ in near if start >= due), None)):
            break
        starts.append(start)
    return starts


def _part(document: Document, start: int, end: int) -> Document:
    names = document.names and tuple(
        _shifted(span, -start) for span in document.names if start <= span[0] < end
    )
    return Document(document.id, document.readable[start:end], names=names)


def _moved(triple: Triple, by: int) -> Triple:
    assert triple.head_span and triple.tail_span
    head, tail = _shifted(triple.head_span, by), _shifted(triple.tail_span, by)
    return dataclasses.replace(triple, head_span=head, tail_span=tail)


def _shifted(span: Span, by: int) -> Span:
    return span[0] + by, span[1] + by
