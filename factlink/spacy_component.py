"""`nlp.add_pipe("factlink")`. spaCy imports this module on each start, so it loads no JAX."""

import os
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.util import filter_spans, minibatch

import factlink
from factlink_core.corpus.documents import Document, Triple
from factlink_core.errors import FactlinkError

KEY = "factlink"
"""Of `doc.spans`, and of the attribute in `doc._` that has the triples as plain values."""
_STORED = "._.", "factlink_triples"
"""In `doc.user_data`, the triples are a value of the first token. spaCy moves the keys of such
values when it joins or cuts docs, so a key says where the text that was read now starts."""
ErrorHandler = Callable[[str, Any, list[Doc], Exception], object]
_LABEL = "ENTITY"
_VALUES = "DATE", "TIME", "MONEY", "PERCENT", "QUANTITY", "CARDINAL", "ORDINAL"
"""The labels of spaCy's English pipelines that are no names."""


@Language.factory(
    "factlink",
    assigns=["doc._.triples", "doc._.factlink", "doc.spans", "token.ent_kb_id"],
    default_config=dict.fromkeys(("checkpoint", "kb", "min_score", "new_entities", "relations"))
    | dict.fromkeys(("new_relations", "use_ents"), False)
    | {"precision": "float32"},
)
def make_component(
    nlp: Language,
    name: str,
    checkpoint: str | None,
    kb: str | None,
    min_score: float | None,
    new_entities: bool | None,
    new_relations: bool,
    relations: list[str] | None,
    use_ents: bool,
    precision: str,
) -> Any:
    model = {"checkpoint": checkpoint, "kb": kb, "precision": precision}
    new = {"new_entities": new_entities, "new_relations": new_relations, "relations": relations}
    return Component(name, model | new, min_score, use_ents, nlp.default_error_handler)


class Component:
    def __init__(
        self,
        name: str,
        options: dict[str, Any],
        min_score: float | None,
        use_ents: bool,
        error_handler: ErrorHandler,
    ) -> None:
        self.name, self._options, self._error_handler = name, options, error_handler
        self._min_score, self._use_ents = min_score, use_ents
        self._extractor, self._process = factlink.load(**options), os.getpid()
        Doc.set_extension("triples", getter=_triples, force=True)

    def __reduce__(self) -> tuple[Any, ...]:
        """A process that is spawned opens the model for itself."""
        settings = self._options, self._min_score, self._use_ents
        return Component, (self.name, *settings, self._error_handler)

    def set_error_handler(self, error_handler: ErrorHandler) -> None:
        self._error_handler = error_handler

    def get_error_handler(self) -> ErrorHandler:
        return self._error_handler

    def __call__(self, doc: Doc) -> Doc:
        self._require_own_process()
        return self._annotated([doc])[0]

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 256) -> Iterator[Doc]:
        """As in spaCy's own components, a doc that fails goes to the handler and is left out."""
        self._require_own_process()
        for batch in minibatch(docs, batch_size):
            yield from self._handling_errors(batch)

    def _handling_errors(self, docs: list[Doc]) -> Iterable[Doc]:
        try:
            return self._annotated(docs)
        except Exception as error:
            if len(docs) > 1:
                return (done for doc in docs for done in self._handling_errors([doc]))
            self._error_handler(self.name, self, docs, error)
            return []

    def _annotated(self, docs: list[Doc]) -> list[Doc]:
        results = list(self._extractor.extract(map(self._document, docs), self._min_score))
        for doc, result in zip(docs, results, strict=True):
            _annotate(doc, result)
        return docs

    def _require_own_process(self) -> None:
        if os.getpid() != self._process:
            raise FactlinkError(
                "JAX cannot run in a forked process. Leave out n_process, or first call "
                'multiprocessing.set_start_method("spawn").'
            )

    def _document(self, doc: Doc) -> Document:
        if not self._use_ents:
            return Document("", doc.text)
        if len(doc) and not doc.has_annotation("ENT_IOB"):
            raise FactlinkError("use_ents: the doc has no entities set. Add factlink after `ner`.")
        names = tuple((e.start_char, e.end_char) for e in doc.ents if e.label_ not in _VALUES)
        return Document("", doc.text, names=names)


def _triples(doc: Doc) -> list[Triple]:
    return list(map(Triple.from_dict, _plain_triples(doc)))


def _plain_triples(doc: Doc) -> list[dict[str, Any]]:
    """Those that lie within the doc, with offsets in its text."""
    triples, length = [], len(doc.text)
    for start, key in _stores(doc):
        for triple in doc.user_data[key]:
            spans = {k: [start + at for at in v] for k, v in triple.items() if k.endswith("_span")}
            if all(0 <= at <= length for span in spans.values() for at in span):
                triples.append(triple | spans)
    return triples


def _store(doc: Doc, triples: Iterable[dict[str, Any]]) -> None:
    for _, key in _stores(doc):
        del doc.user_data[key]
    doc.user_data[*_STORED, 0, None] = list(triples)


def _stores(doc: Doc) -> list[tuple[int, Any]]:
    """Each key of `doc.user_data` that has triples, after the offset that theirs count from."""
    keys = (key for key in doc.user_data if isinstance(key, tuple) and key[:2] == _STORED)
    return sorted((key[2], key) for key in keys) + [(0, KEY)] * (KEY in doc.user_data)


def _annotate(doc: Doc, result: Document) -> None:
    """A mention that ends inside one of spaCy's tokens gets the whole token."""
    _store(doc, (triple.to_dict() for triple in result.triples))
    ents, spans = {(ent.start, ent.end): ent for ent in doc.ents}, list[Span]()
    for place, entity in sorted({(span, entity) for entity, span in result.ends if span}):
        span = doc.char_span(*place, _LABEL, entity, alignment_mode="expand")
        if (ent := ents.get((span.start, span.end))) is not None:
            span.label = ent.label
            for token in ent:
                token.ent_kb_id_ = token.ent_kb_id_ or entity
        spans.append(span)
    doc.spans[KEY] = spans
    if not doc.has_annotation("ENT_IOB"):
        doc.set_ents(filter_spans(spans), default="unmodified")


Doc.set_extension(KEY, getter=_plain_triples, setter=_store, force=True)
