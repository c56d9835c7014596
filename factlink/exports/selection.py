"""Keeping some relations only, and leaving out known facts."""

from collections import Counter
from collections.abc import Collection, Container, Iterable

from factlink_core.corpus.documents import Document, Fact
from factlink_core.errors import FactlinkError


class Selection:
    def __init__(
        self, relations: Collection[str], only: Iterable[str], known: Container[Fact]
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
        kept = tuple(
            triple
            for triple in document.triples
            if triple.relation in self._only and triple.fact not in self._known
        )
        self.totals.update(documents=1, facts=len(kept), left=len(document.triples) - len(kept))
        return document.with_triples(kept)
