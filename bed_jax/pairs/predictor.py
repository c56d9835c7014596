"""Finding a batch's triples by pairs: link every candidate, then pair only the likely ones."""

import functools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from bed_jax.batches import Sentence, Sentences, full_batch, stand_ins
from bed_jax.candidates.finder import NewEntity
from bed_jax.checkpoint import TrainedBed
from bed_jax.encoders import Memory
from bed_jax.pairs.examples import may_pair
from bed_jax.pairs.model import PairScorer
from bed_jax.pairs.relations import pad_relations
from bed_jax.predictor import Found, Predictor
from factlink_core.kb.entries import Entry
from factlink_core.nn import profiling
from factlink_core.nn.batching import chunked, round_up

LOWEST_SCORE = 0.02
"""No triple below this comes out. Without a floor, each pair would have every relation."""
_SLOTS, _LENGTHS = (4, 8, 16, 32), (40, 64)


class PairPredictor(Predictor):
    network = PairScorer

    def __init__(self, trained: TrainedBed, relations: Sequence[Entry]) -> None:
        super().__init__(trained, relations)
        model = self.model
        self._link = profiling.jit("link", functools.partial(_link, model))
        self._relate = profiling.jit("relate", functools.partial(_relate, model))
        self._encode_relations = profiling.jit(
            "relation_encoder", functools.partial(model.apply, method=PairScorer.encode_relations)
        )
        read = list(map(trained.as_read, relations))
        self._relations = pad_relations(read, list(trained.relations), trained.vocabulary)

    def use(self, params: Any) -> None:
        super().use(params)
        self.__dict__.pop("_h_r", None)

    def warm_up(self) -> None:
        for sentences in stand_ins(self._config):
            batch, memory, _ = self.link(sentences)
            for width in _SLOTS:
                list(self.relate(batch, memory, [[0] * width]))

    @functools.cached_property
    def _h_r(self) -> Float[Array, "relation feature"]:
        relations, texts = self._relations
        return self._encode_relations({"params": self.params}, self._vectors(texts), relations)

    def __call__(
        self, sentences: Sequence[Sentence], min_score: float, new_entities: bool
    ) -> list[list[Found]]:
        min_score = max(min_score, LOWEST_SCORE)
        batch, memory, links = self.link(sentences)
        # A triple's score is at most that of each link, so nothing above `min_score` is lost.
        slots = [
            [
                row
                for row in np.flatnonzero(own >= min_score).tolist()
                if new_entities or not isinstance(sentence.candidates.entities[row], NewEntity)
            ]
            for sentence, own in zip(sentences, links, strict=False)
        ]
        found: list[list[Found]] = [[] for _ in sentences]
        for row, relations in self.relate(batch, memory, slots):
            rows, linked = slots[row], links[row, slots[row]]
            scores = (linked[:, None] * linked)[..., None] * relations
            if scores.max() < min_score:
                continue
            scores *= may_pair(sentences[row].candidates, rows)[..., None]
            found[row] = [
                Found(rows[head], relation, rows[tail], float(scores[head, tail, relation]))
                for head, tail, relation in np.argwhere(scores >= min_score).tolist()
            ]
        return found

    def link(
        self, sentences: Sequence[Sentence]
    ) -> tuple[Sentences, Memory, Float[np.ndarray, "batch candidate"]]:
        """The padded batch, its memory, and the probability of each candidate."""
        batch, h_e = self._batch(sentences)
        memory, links = jax.device_get(self._link(self.params, batch, h_e))
        return batch, memory, links

    def relate(
        self, batch: Sentences, memory: Memory, slots: Sequence[list[int]]
    ) -> Iterator[tuple[int, Float[np.ndarray, "slot slot relation"]]]:
        """Each row with two slots or more, and the probabilities of the relations between them."""
        groups = defaultdict(list)
        for row, own in enumerate(slots):
            if len(own) > 1:
                groups[round_up(len(own), _SLOTS)].append(row)
        time = round_up(batch.tokens.shape[1], _LENGTHS)
        for width, members in groups.items():
            size = max(1, 8 * full_batch() // width**2)
            for rows in chunked(members, size):
                padded = np.array(_repeated(rows, size))
                chosen = np.array([_repeated(slots[row], width) for row in padded])
                by_token = (
                    _longer(a[padded], time) for a in (memory.h_s, memory.mask, batch.tokens)
                )
                by_slot = (a[padded[:, None], chosen] for a in (memory.h_e, memory.mentions))
                related = np.asarray(self._relate(self.params, *by_slot, *by_token, self._h_r))
                for row, relations in zip(rows, related, strict=False):
                    yield row, relations[: len(slots[row]), : len(slots[row])]


def _link(model: PairScorer, params: Any, batch: Sentences, h_e: Array) -> tuple[Memory, Array]:
    bound = model.bind({"params": params})
    memory = bound.encode(batch, h_e)
    return memory, jnp.exp(bound.link(memory, 0.0).yes) * batch.present


def _relate(model: PairScorer, params: Any, *inputs: Any) -> Array:
    return jax.nn.sigmoid(model.bind({"params": params}).relate(*inputs))


def _repeated(values: list[int], size: int) -> list[int]:
    return values + values[:1] * (size - len(values))


def _longer(array: Any, time: int) -> np.ndarray:
    longer = np.zeros((len(array), time, *array.shape[2:]), array.dtype)
    longer[:, : array.shape[1]] = array
    return longer
