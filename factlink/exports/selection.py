"""Keeping some relations only, and leaving out known facts."""

import dataclasses
from collections import Counter
from collections.abc import Collection, Container, Iterable

from factlink_core.corpus.documents import Document, Key
from factlink_core.corpus.known_facts import is_among
from factlink_core.errors import FactlinkError


class Selection:
    def __init__(
        self, relations: Collection[str], only: Iterable[str], known: Container[Key]
    ) -> None:
        """`relations` are all that may come out. With no `only`, all are kept."""
        self._only, self._known = {id_.strip() for id_ in only} - {""}, known
        if unknown := self._only.difference(relations):
            raise FactlinkError(
                f'This model and knowledge base give no relation "{min(unknown)}". '
                f"Keep only ids such as {','.join(list(relations)[:3])}."
            )
        self._only = self._only or set(relations)
        self.totals: Counter[str] = Counter()

    def __call__(self, document: Document) -> Document:
        """The mentions all stay. The totals count each distinct fact of a document."""
        wanted = (triple for triple in document.triples if triple.relation in self._only)
        triples = tuple(triple for triple in wanted if not is_among(triple, self._known))
        kept = dataclasses.replace(document, triples=triples)
        facts = len(kept.keys)
        self.totals.update(documents=1, facts=facts, left=len(document.keys) - facts)
        return kept
