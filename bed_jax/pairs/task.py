"""The pair scorer as a task for the trainer."""

import dataclasses
import logging
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np
from jaxtyping import Int

from bed_jax.batches import pad_sentences
from bed_jax.checkpoint import TrainedBed
from bed_jax.config import BedConfig
from bed_jax.pairs.examples import Example, make_example
from bed_jax.pairs.loss import pair_loss
from bed_jax.pairs.predictor import PairPredictor
from bed_jax.pairs.relations import disguise, pad_relations
from bed_jax.pairs.views import Swapper, View, draw, pad_targets
from bed_jax.training.preparation import prepare
from bed_jax.training.sampling import HEAD, TAIL, blank_descriptions
from bed_jax.training.sources import Source, read_source, report_left_out
from bed_jax.training.task import Batch, BiEncoderTask, Bucket, common_lengths
from factlink_core.corpus.documents import Document
from factlink_core.errors import FactlinkError
from factlink_core.kb.entries import Entry
from factlink_core.nn.batching import round_up

logger = logging.getLogger(__name__)

_FEW_SLOTS, _MANY_SLOTS = 6, 12


class PairTask(BiEncoderTask):
    predictor, untuned_threshold = PairPredictor, 0.5

    def __init__(
        self, config: BedConfig, sources: Sequence[Source], dev: Sequence[Document]
    ) -> None:
        sources = [source.hiding(config.hide_gold, needs_spans=True) for source in sources]
        is_aligned = 2 * sum(document.aligned for document in dev) > len(dev)
        if is_aligned and config.tune_threshold and not config.min_precision:
            # Aligned labels call each new fact wrong, and so push the best threshold above those.
            self.highest_threshold = self.untuned_threshold
            logger.info("Chosen: a threshold of at most 0.5, as the labels of dev are aligned.")
        trained = prepare(config, sources, _with_relations)
        self._examples = _make_examples(trained, sources)
        if not any(len(example.facts) for example in self._examples):
            raise FactlinkError("No training sentence names both entities of a triple. Add some.")
        self._swap = Swapper(self._examples if trained.config.swap_entities else [])
        super().__init__(trained, _buckets(self._examples), sources[0].kb, dev)

    def _draw(self, indices: Sequence[int], rng: np.random.Generator) -> Batch:
        config, trained = self._config, self._trained
        time, slots = self.buckets[indices[0]]
        size, width = config.batch_size, slots + config.train_candidates
        views = [draw(self._examples[index], slots, width, rng) for index in indices]
        swapped = rng.random(len(views)) < config.swap_entities
        views = [self._swap(v, time, rng) if s else v for v, s in zip(views, swapped, strict=True)]
        sentences = blank_descriptions(
            [view.sentence for view in views], map(_roles, views), config.blank_descriptions, rng
        )
        padded, texts = pad_sentences(sentences, (size, time, width))
        shown = disguise(list(trained.relations.values()), rng)
        relations, more = pad_relations(shown, [*trained.relations], trained.vocabulary, len(texts))
        targets = pad_targets(views, (size, width, slots, len(shown)))
        return Batch(padded, self._pack(texts + more), targets, relations)

    def _inputs(self, batch: Batch) -> tuple[Any, ...]:
        targets = batch.targets
        return batch.sentences, batch.entities, batch.relations, targets.slots, targets.log_weight

    def _losses(self, outputs: Any, targets: Any) -> jax.Array:
        return pair_loss(outputs[0], outputs[1], targets)


def _with_relations(start: TrainedBed, relations: dict[str, Entry]) -> TrainedBed:
    """A relation that is new to the checkpoint starts with no offset."""
    learnt = dict(zip(start.relations, start.params["offsets"], strict=True))
    unlearnt = np.zeros_like(start.params["offsets"][0])
    params = start.params | {"offsets": np.stack([learnt.get(r, unlearnt) for r in relations])}
    return dataclasses.replace(start, relations=relations, params=params)


def _make_examples(trained: TrainedBed, sources: Sequence[Source]) -> list[Example]:
    columns = {relation: column for column, relation in enumerate(trained.relations)}
    weight = trained.config.unlabelled_weight
    examples, left_out = [], []
    for source in sources:
        used = np.isin(list(columns), list(source.relations))
        listed = np.isin(list(columns), list(source.kb.relations)) | used
        for document, parts in read_source(source, trained):
            taught, labelled = set(), listed if document.complete else used
            for part in (part for part in parts if part.sentence.candidates.entities):
                example, held = make_example(document, part, columns, labelled, weight)
                taught.update(held)
                examples += [example] * source.documents[document]
            left_out += [document.place] * len(set(document.triples) - taught)
    report_left_out(left_out)
    return examples


def _buckets(examples: Sequence[Example]) -> list[Bucket]:
    """An example with many gold mentions is rare, and has room for the longest sentences."""
    lengths = common_lengths([len(example.sentence.tokens) for example in examples])

    def bucket(example: Example) -> Bucket:
        tokens = len(example.sentence.tokens)
        if example.gold > _FEW_SLOTS or tokens > lengths[-1]:
            return round_up(tokens, [2 * lengths[-1]] if len(lengths) > 1 else lengths), _MANY_SLOTS
        return round_up(tokens, lengths), _FEW_SLOTS

    return list(map(bucket, examples))


def _roles(view: View) -> Int[np.ndarray, " candidate"]:
    """Each gold slot that is no tail counts as a head."""
    example = view.example
    roles = np.zeros(len(example.link), int)
    roles[example.slots[: example.gold]] = HEAD
    roles[example.slots[example.facts[:, 1]]] = TAIL
    return roles[view.rows]
