"""`nlp.add_pipe("factlink")`. spaCy imports this module on each start, so it loads no JAX."""

import os
from collections.abc import Iterable, Iterator
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.util import filter_spans, minibatch

import factlink
from factlink_core.corpus.documents import Document, Triple
from factlink_core.errors import FactlinkError

KEY = "factlink"
"""Of `doc.spans`, and of `doc.user_data`, which holds the triples as plain values that save."""
_LABEL = "ENTITY"


@Language.factory(
    "factlink",
    assigns=["doc._.triples", "doc.spans", "token.ent_kb_id"],
    default_config=dict.fromkeys(("checkpoint", "kb", "min_score"))
    | dict.fromkeys(("new_entities", "new_relations", "use_ents"), False),
)
def make_component(
    nlp: Language,
    name: str,
    checkpoint: str | None,
    kb: str | None,
    min_score: float | None,
    new_entities: bool,
    new_relations: bool,
    use_ents: bool,
) -> Any:
    model = {"checkpoint": checkpoint, "kb": kb}
    new = {"new_entities": new_entities, "new_relations": new_relations}
    return Component(model | new, min_score, use_ents)


class Component:
    def __init__(self, options: dict[str, Any], min_score: float | None, use_ents: bool) -> None:
        self._options, self._min_score, self._use_ents = options, min_score, use_ents
        self._extractor, self._process = factlink.load(**options), os.getpid()
        Doc.set_extension("triples", getter=_triples, force=True)

    def __reduce__(self) -> tuple[Any, ...]:
        """A process that is spawned opens the model for itself."""
        return Component, (self._options, self._min_score, self._use_ents)

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 256) -> Iterator[Doc]:
        if os.getpid() != self._process:
            raise FactlinkError(
                "JAX cannot run in a forked process. Leave out n_process, or first call "
                'multiprocessing.set_start_method("spawn").'
            )
        for batch in minibatch(docs, batch_size):
            results = self._extractor.extract(map(self._document, batch), self._min_score)
            for doc, result in zip(batch, results, strict=True):
                _annotate(doc, result)
                yield doc

    def _document(self, doc: Doc) -> Document:
        if not self._use_ents:
            return Document("", doc.text)
        if len(doc) and not doc.has_annotation("ENT_IOB"):
            raise FactlinkError("use_ents: the doc has no entities set. Add factlink after `ner`.")
        return Document("", doc.text, names=tuple((e.start_char, e.end_char) for e in doc.ents))


def _triples(doc: Doc) -> list[Triple]:
    return list(map(Triple.from_dict, doc.user_data.get(KEY, ())))


def _annotate(doc: Doc, result: Document) -> None:
    """A mention that ends inside one of spaCy's tokens gets the whole token."""
    doc.user_data[KEY] = [triple.to_dict() for triple in result.triples]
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
