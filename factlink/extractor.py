"""Extraction from Python."""

import logging
import typing
from collections.abc import Callable, Iterable

from factlink.inputs import models, resources
from factlink.inputs.relations import Described, described_relations, some_relations
from factlink.jobs.verifier import Verifier
from factlink.results import Results
from factlink_core.corpus.documents import Document
from factlink_core.errors import FactlinkError
from factlink_core.io import files
from factlink_core.kb.build import open_kb
from factlink_core.kb.type_rules import warn_of_unknown_types, well_typed
from factlink_core.nn.precision import throughout, using
from factlink_core.training.config import Precision

logger = logging.getLogger(__name__)


class Extractor:
    """A model on a knowledge base. `factlink.load` makes one."""

    def __init__(
        self,
        checkpoint: resources.Location,
        kb: resources.Location,
        new_entities: bool | None,
        new_relations: bool,
        relations: Described | None,
        verifier: resources.Location,
        precision: str,
    ) -> None:
        if precision not in typing.get_args(Precision):
            raise FactlinkError(f'precision is {precision!r}. Give "float32" or "bfloat16".')
        self._precision = precision
        path, source = resources.checkpoint_path(checkpoint), resources.kb_path(kb)
        self.kb, self._verifier = open_kb(source), None
        if relations:
            self.kb.relations = described_relations(relations, self.kb.relations)
        self.model = models.load_extractor(
            path, self.kb, new_relations=new_relations or bool(relations)
        )
        self.trained_relations = models.trained_relations(path)
        for id_ in self.kb.relations.keys() & self.trained_relations if relations else ():
            logger.info('The model was trained on "%s", so it does not read its description.', id_)
        listed = self.kb.relations.values()
        if left := {r.id: r.name for r in listed if r.id not in self.model.relations}:
            remedy = "To have them, give --new_relations, or train a model on them."
            if not self.model.relations:
                raise FactlinkError(
                    f"{source}: the model knows none of its relations, {some_relations(left)}. "
                    f"{remedy} For the model's own, build the knowledge base with no relations."
                )
            message = "Left out, since the model was not trained on them: the KB's relations %s. %s"
            logger.warning(message, some_relations(left), remedy)
        warn_of_unknown_types(self.model.relations.values(), self.kb)
        if verifier:
            found = resources.find_checkpoint(verifier)
            self._verifier = Verifier(found, self.trained_relations.keys(), self.kb.stands_across)
        self.takes_new_entities = True
        try:
            list(self.extract([], new_entities=True))  # A model that takes none says so now.
        except FactlinkError:
            if new_entities:
                raise
            self.takes_new_entities = False
        is_wanted = kb is None if new_entities is None else new_entities
        self.new_entities = is_wanted and self.takes_new_entities

    @property
    def relations(self) -> dict[str, str]:
        """The id and name of each relation that can come out."""
        return {id_: relation.name for id_, relation in self.model.relations.items()}

    @property
    def threshold(self) -> float:
        """The default `min_score`."""
        return self.model.threshold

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
        items = enumerate([texts] if isinstance(texts, str | Document) else texts, 1)
        found = self.model.extract(
            (_document(item, number) for number, item in items),
            self.threshold if min_score is None else min_score,
            new_entities=self.new_entities if new_entities is None else new_entities,
            workers=max(0, workers),
            on_read=on_read,
        )
        found = well_typed(found, self.model.relations, self.kb)
        found = self._verifier(found) if self._verifier else found
        return Results(throughout(self._precision, found), self.kb)

    def warm_up(self) -> None:
        """Compiles now what the first texts otherwise would."""
        with using(self._precision):
            self.model.warm_up()
            if self._verifier:
                self._verifier.warm_up()


def _document(item: object, number: int) -> Document:
    document = Document(str(number), item) if isinstance(item, str) else item
    text = document.text if isinstance(document, Document) else document
    if not isinstance(document, Document) or not isinstance(text, str):
        raise FactlinkError(
            f"text {number}: it is a {type(text).__name__}. Give a string or a factlink.Document."
        )
    files.require_unicode(document.text, f"text {number}")
    return document
