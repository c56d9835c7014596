"""Keeping some relations only, and leaving out known facts."""

import dataclasses
from collections import Counter
from collections.abc import Container, Iterable, Mapping

from factlink.inputs.relations import chosen_relations
from factlink_core.corpus.documents import Document, Key
from factlink_core.corpus.known_facts import is_among


class Selection:
    def __init__(
        self, relations: Mapping[str, str], only: Iterable[str], known: Container[Key]
    ) -> None:
        """`relations` has the names of all that may come out. With no `only`, all are kept."""
        self._only, self._known = chosen_relations(only, relations) or set(relations), known
        self.totals: Counter[str] = Counter()

    def __call__(self, document: Document) -> Document:
        """The mentions all stay. The totals count each distinct fact of a document."""
        wanted = (triple for triple in document.triples if triple.relation in self._only)
        triples = tuple(triple for triple in wanted if not is_among(triple, self._known))
        kept = dataclasses.replace(document, triples=triples)
        facts = len(kept.keys)
        self.totals.update(documents=1, facts=facts, left=len(document.keys) - facts)
        return kept
