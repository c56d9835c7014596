"""Decoding with N-gram Attention: greedy or by its modified beam, and its triple classifier."""

import difflib
import functools
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np
from jaxtyping import Array, Float, Int

from bed_jax.experiments.ngram.checkpoint import TrainedNGram, pad_tokens
from bed_jax.experiments.ngram.embeddings import distance
from bed_jax.experiments.ngram.model import END
from bed_jax.search import HEAD, RELATION
from factlink_core.corpus.documents import Document, Triple
from factlink_core.kb.store import KnowledgeBase
from factlink_core.nn.batching import chunked, round_up
from factlink_core.text.passages import name_key, split_words

MAX_TRIPLES = 4
_BEAM, _BATCH, _LENGTHS = 10, 128, (32, 64)


class NGramPredictor:
    def __init__(self, trained: TrainedNGram, kb: KnowledgeBase) -> None:
        self.trained, self.params = trained, jax.device_put(trained.params)
        self._best = jax.jit(functools.partial(_best, trained.model), static_argnums=3)
        self._name = functools.cache(lambda number: name_key(kb[trained.entities[number]].name))

    def extract(self, texts: Sequence[str], name_weight: float = 0.0) -> list[Document]:
        """The modified beam takes the best of ten entities by log p + `name_weight` * likeness.

        With TransE, a triple's score is exp(-distance). A threshold on it is the classifier.
        """
        trained = self.trained
        tokens = [trained.vocabulary.encode(split_words(text)) for text in texts]
        found: dict[int, Document] = {}
        for rows in chunked(sorted(range(len(texts)), key=lambda row: len(tokens[row])), _BATCH):
            time = round_up(len(tokens[rows[-1]]), _LENGTHS)
            padded = pad_tokens([tokens[row] for row in rows], _BATCH, time)
            written = self._decode(padded, [name_key(texts[row]) for row in rows], name_weight)
            scores: Any = np.ones(written.shape[:2])
            if trained.transe:
                distances = distance(trained.transe, written.reshape(-1, 3))
                scores = np.exp(-np.asarray(distances)).reshape(scores.shape)
            for row, own, own_scores in zip(rows, written.tolist(), scores.tolist(), strict=False):
                triples = (
                    Triple(trained.entities[h], trained.relations[r], trained.entities[t], score=s)
                    for (h, r, t), s in zip(own, own_scores, strict=True)
                    if END not in (h, t) and h != t
                )
                found[row] = Document(row, texts[row], tuple(triples))
        return [found[row] for row in range(len(texts))]

    def _decode(
        self, tokens: Int[np.ndarray, "batch time 2"], keys: Sequence[str], name_weight: float
    ) -> Int[np.ndarray, "batch triple 3"]:
        written = np.full((len(tokens), MAX_TRIPLES, 3), END, np.int32)
        running = np.arange(len(keys))
        for step in range(3 * MAX_TRIPLES):
            triple, role = divmod(step, 3)
            log_p, ids = jax.device_get(
                self._best(self.params, tokens, written[:, : triple + 1], role)
            )
            if role == HEAD:
                running = running[ids[running, 0] != END]
            if not len(running):
                break
            for row in running.tolist():
                rank = 0
                if name_weight and role != RELATION:
                    # The head is named in the text too, so it would often win as the tail.
                    own = np.where(ids[row] == written[row, triple, HEAD], END, ids[row])
                    rank = self._rerank(log_p[row], own.tolist(), keys[row], name_weight)
                written[row, triple, role] = ids[row, rank]
        return written

    def _rerank(
        self, log_p: Float[np.ndarray, " beam"], ids: list[int], key: str, weight: float
    ) -> int:
        best, best_score = 0, -np.inf
        for rank, number in enumerate(ids):
            if number != END and log_p[rank] + weight > best_score:
                score = log_p[rank] + weight * likeness(self._name(number), key)
                if score > best_score:
                    best, best_score = rank, score
        return best


def likeness(name: str, key: str) -> float:
    """From 0 to 1: how close the name is to the closest n-gram, of its length, of a text's key."""
    if f" {name} " in f" {key} ":
        return 1.0
    words, n = key.split(), name.count(" ") + 1
    ngrams = [" ".join(words[start : start + n]) for start in range(len(words))]
    closest = difflib.get_close_matches(name, ngrams, n=1, cutoff=0.6)
    return difflib.SequenceMatcher(None, closest[0], name).ratio() if closest else 0.0


def _best(model: Any, params: Any, tokens: Array, written: Array, role: int) -> Any:
    """The likeliest ids for this role of the last triple."""
    query = model.apply({"params": params}, tokens, written)[:, role - 4]
    table = params["relation_table" if role == RELATION else "entity_table"]
    return jax.lax.top_k(jax.nn.log_softmax(query @ table.T), min(_BEAM, len(table)))
