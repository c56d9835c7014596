"""A reader's output beside the lessons of a dev split, matched by their places in the text."""

import dataclasses
from collections.abc import Container

from factlink_core.corpus.documents import Document, Fact, Span, Triple
from reader_jax.training.lessons import Lesson


def side_by_side(
    lesson: Lesson, found: Document, covered: Container[str]
) -> tuple[Document, Document]:
    """The gold facts, and the found ones that the labels can judge, with the same ids."""
    ids = [mention.entity or str(mention.span) for mention in lesson.mentions]
    gold, aliases, unsure = [], dict[Fact, Fact](), set()
    for claim in (claim for claim in lesson.claims if claim.pairs and claim.status != "denied"):
        head, tail = (ids[end] for end in claim.pairs[0])
        facts = [(tail, r[1:], head) if r[0] == "-" else (head, r, tail) for r in claim.relations]
        if claim.status == "unsure":
            unsure.update(facts)
        else:
            gold.append(Triple(*facts[0]))
            aliases |= dict.fromkeys(facts, facts[0])

    def entity_at(id_: str, span: Span) -> str:
        shared = [min(span[1], m.span[1]) - max(span[0], m.span[0]) for m in lesson.mentions]
        return ids[shared.index(max(shared))] if max(shared, default=0) > 0 else id_

    def is_judged(triple: Triple) -> bool:
        spans = [span for _, span in triple.ends if span]
        parts = (r for (a, b), r in lesson.annotated if all(a <= span[0] < b for span in spans))
        return any(triple.relation in own for own in (parts if lesson.annotated else [covered]))

    # A corpus may leave pronouns unmarked. One counts as the entity at its first marked mention.
    marked = {id_: at for id_, span in reversed(found.mentions) if (at := entity_at("", span))}
    judged = []
    for triple in filter(is_judged, found.triples):
        head, tail = (entity_at(marked.get(id_, id_), span or (0, 0)) for id_, span in triple.ends)
        if (fact := (head, triple.relation, tail)) in aliases or fact not in unsure:
            judged.append(Triple(*aliases.get(fact, fact), None, None, triple.score))
    return dataclasses.replace(found, triples=tuple(gold)), found.with_triples(judged)
