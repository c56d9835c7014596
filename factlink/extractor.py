"""Extraction from Python."""

import functools
from collections.abc import Callable, Iterable

from bed_jax.predictor import Predictor, Reading
from bed_jax.trained import TrainedBed
from factlink.inputs import resources
from factlink.jobs.parts import in_parts
from factlink.results import Results
from factlink.verifier import Verifier
from factlink_core.corpus.documents import Document
from factlink_core.errors import FactlinkError
from factlink_core.io import files
from factlink_core.kb.build import open_kb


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
        _require_pairs(trained, new_entities or new_relations)
        self.kb, self.new_entities, self._verifier = open_kb(source), new_entities, None
        if verifier:
            self._verifier = Verifier(resources.find_checkpoint(verifier), trained.relations.keys())
        self.predictor = Predictor(
            trained, self.kb, new_relations=new_relations, verify=self._verifier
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
        texts: str | Document | Iterable[str | Document],
        min_score: float | None = None,
        *,
        new_entities: bool | None = None,
        workers: int = 0,
        on_read: Callable[[], object] = lambda: None,
    ) -> Results:
        """A document for each text, lazily and in order. A plain string's id is its number.

        `workers` processes find the candidates. `on_read` is called for each sentence.
        """
        new = self.new_entities if new_entities is None else new_entities
        _require_pairs(self.predictor.trained, new)
        extract = functools.partial(
            self.predictor.extract,
            min_score=self.threshold if min_score is None else min_score,
            new_entities=new,
            workers=max(0, workers),
            on_read=lambda item: isinstance(item, Reading) and on_read(),
        )
        items = enumerate([texts] if isinstance(texts, str | Document) else texts, 1)
        documents = (_document(item, number) for number, item in items)
        return Results(in_parts(extract, documents, self.kb.stands_across), self.kb)

    def warm_up(self) -> None:
        """Compiles now what the first texts otherwise would."""
        self.predictor.decider.warm_up()
        if self._verifier:
            self._verifier.warm_up()


def _require_pairs(trained: TrainedBed, is_needed: bool) -> None:
    if is_needed and trained.config.decision != "pairs":
        raise FactlinkError(
            "This model has a decoder, which takes no new entities or relations. Use the "
            "bundled model, or train one with the preset bed_pairs."
        )


def _document(item: object, number: int) -> Document:
    document = Document(str(number), item) if isinstance(item, str) else item
    text = document.text if isinstance(document, Document) else document
    if not isinstance(document, Document) or not isinstance(text, str):
        raise FactlinkError(
            f"text {number}: it is a {type(text).__name__}. Give a string or a factlink.Document."
        )
    files.require_unicode(document.text, f"text {number}")
    return document
