"""Extraction from Python."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from bed_jax.predictor import Predictor
from bed_jax.trained import TrainedBed
from factlink import resources
from factlink.verifier import Verifier
from factlink_core import files
from factlink_core.corpus import Document
from factlink_core.errors import FactlinkError
from factlink_core.kb_build import open_kb


class Extractor:
    """A model on a knowledge base. `factlink.load` makes one."""

    def __init__(
        self,
        checkpoint: resources.Location,
        kb: resources.Location,
        new_entities: bool,
        new_relations: bool,
        verifier: resources.Location,
    ) -> None:
        model, source = resources.checkpoint_path(checkpoint), resources.kb_path(kb)
        trained = TrainedBed.load(model)
        self.predictor = Predictor(
            trained,
            open_kb(source),
            new_entities=new_entities,
            new_relations=new_relations,
            verify=Verifier(Path(verifier), trained.relations.keys()) if verifier else None,
        )
        if not self.predictor.relations:
            raise FactlinkError(
                f"{source}: the model knows none of its relations, only such as "
                f"{', '.join(list(trained.relations)[:3])}. Build the knowledge base with no "
                "relations, give --new_relations, or train a model on yours."
            )

    @property
    def relations(self) -> dict[str, str]:
        """The id and name of each relation that can come out."""
        return {relation.id: relation.name for relation in self.predictor.relations}

    @property
    def threshold(self) -> float:
        """The default `min_score`."""
        return self.predictor.trained.threshold

    def extract(
        self,
        texts: str | Iterable[str | Document],
        min_score: float | None = None,
        *,
        on_read: Callable[[], object] = lambda: None,
    ) -> Iterator[Document]:
        """A document for each text, lazily and in order. A plain string's id is its number.

        `on_read` is called for each sentence, to show progress.
        """
        items = enumerate([texts] if isinstance(texts, str) else texts, 1)
        documents = (_document(item, number) for number, item in items)
        lowest = self.threshold if min_score is None else min_score
        return self.predictor.extract(documents, lowest, on_read)


def _document(item: object, number: int) -> Document:
    document = Document(str(number), item) if isinstance(item, str) else item
    if not isinstance(document, Document):
        raise FactlinkError(
            f"text {number}: it is a {type(item).__name__}. Give a string or a factlink.Document."
        )
    files.require_unicode(document.text, f"text {number}")
    return document
