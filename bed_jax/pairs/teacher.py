"""Distillation: a trained pair scorer fills in the labels that a corpus leaves out."""

import dataclasses
from collections.abc import Sequence

import numpy as np
from jaxtyping import Float
from tqdm import tqdm

from bed_jax.batches import Sentence, by_length
from bed_jax.checkpoint import TrainedBed
from bed_jax.config import BedConfig
from bed_jax.pairs.examples import Example, Facts, complete_slots, may_pair, restating, spare_slots
from bed_jax.pairs.model import overlapping
from bed_jax.pairs.predictor import PairPredictor
from factlink_core.corpus.documents import Document
from factlink_core.kb.entries import Entry
from factlink_core.text.passages import Passage

_LIKELY_LINK, _KEPT_FACT = 0.15, 0.01
_TAUGHT_LINK = 0.3
"""The weight of the teacher's link, where no label says."""


def load_teacher(config: BedConfig) -> TrainedBed:
    return TrainedBed.load_matching(
        config.teacher, config, ("decision", "candidates", "mention_finder")
    )


def teach(
    teacher: TrainedBed,
    relations: Sequence[Entry],
    examples: Sequence[Example],
    origins: Sequence[tuple[Document, Passage]],
) -> list[Example]:
    """The examples with the teacher's answers. It must have found their candidates."""
    predictor = PairPredictor(teacher, relations)
    sentences = [
        Sentence.encode(passage, example.sentence.candidates, teacher.vocabulary)
        for (_, passage), example in zip(origins, examples, strict=True)
    ]
    taught = list(examples)
    for members in tqdm(by_length(sentences), desc="teacher", leave=False, disable=None):
        batch, memory, links = predictor.link([sentences[index] for index in members])
        slots = [_slots(examples[index], links[row]) for row, index in enumerate(members)]
        related = dict(predictor.relate(batch, memory, slots))
        for row, index in enumerate(members):
            answers = related.get(row, np.zeros((*[len(slots[row])] * 2, len(relations))))
            document = origins[index][0]
            taught[index] = _merged(examples[index], document, links[row], slots[row], answers)
    return taught


def _slots(example: Example, links: Float[np.ndarray, " candidate"]) -> list[int]:
    """The gold slots, then the teacher's choice at each other mention."""
    links = links[: len(example.link)]
    taken = (example.link_weight == 1) | (links < _LIKELY_LINK)
    overlap = overlapping(example.sentence.candidates.mentions)
    best_first = np.argsort(-links, kind="stable")
    return example.slots[: example.gold].tolist() + spare_slots(best_first, taken, overlap)


def _merged(
    example: Example,
    document: Document,
    links: Float[np.ndarray, " candidate"],
    slots: list[int],
    relations: Float[np.ndarray, "slot slot relation"],
) -> Example:
    """The corpus overrules the teacher, except that an aligned label is only weakened by it."""
    candidates, labels = example.sentence.candidates, tuple(example.facts.where.T)
    allowed = may_pair(candidates, slots)
    relations = relations * allowed[..., None]
    gold = relations[labels] ** 0.5 if document.aligned else 1
    sure = complete_slots(document, example.gold, len(slots))
    is_denied = ~restating(candidates, slots, example.facts)[..., None] & example.labelled
    relations[:sure, :sure] *= ~is_denied[:sure, :sure]
    relations[labels] = gold
    where = np.argwhere(relations >= _KEPT_FACT)
    is_known = example.link_weight == 1
    return dataclasses.replace(
        example,
        link=np.where(is_known, example.link, links[: len(is_known)]).astype(np.float16),
        link_weight=np.where(is_known, 1, _TAUGHT_LINK).astype(np.float16),
        slots=np.array(slots, np.int16),
        facts=Facts(where.astype(np.int16), relations[tuple(where.T)].astype(np.float16)),
        pair_weight=np.repeat(allowed[..., None], 2, axis=-1).astype(np.float16),
    )
