"""The one seam between the product and a model that extracts facts."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Protocol, runtime_checkable

from factlink_core.corpus.documents import Document
from factlink_core.kb.entries import Entry


class FactExtractor(Protocol):
    """A trained model on one knowledge base. Splitting, candidates and batching lie behind it."""

    @property
    def relations(self) -> Mapping[str, Entry]:
        """Those that can come out, by id."""

    @property
    def threshold(self) -> float:
        """The lowest score that is kept by default."""

    def extract(
        self,
        documents: Iterable[Document],
        min_score: float,
        *,
        new_entities: bool = False,
        workers: int = 0,
        on_read: Callable[[], object] = lambda: None,
    ) -> Iterator[Document]:
        """Each document with its facts, lazily and in order.

        It may use `workers` other processes. `on_read` is called for each sentence.
        """

    def warm_up(self) -> None:
        """Compiles now what the first texts otherwise would."""


@runtime_checkable
class FindsCandidates(Protocol):
    """What an extractor may offer besides, for the candidate recall of `eval` and `check`."""

    def candidates(
        self, documents: Iterable[Document], *, as_in_training: bool = False
    ) -> Iterator[set[str]]:
        """For each document, the ids of the entities that the model chooses among."""
