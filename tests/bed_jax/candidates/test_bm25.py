import dataclasses

import numpy as np
import pytest
from rank_bm25 import BM25Okapi

from bed_jax.candidates.bm25 import Bm25Finder
from factlink_core.kb.build import build_kb, open_kb
from factlink_core.kb.update import remove_entities
from factlink_core.text.passages import split_passages


class Lucene(BM25Okapi):
    """With the idf that is never negative."""

    def _calc_idf(self, counts):
        size = self.corpus_size
        self.idf = {word: np.log1p((size - n + 0.5) / (n + 0.5)) for word, n in counts.items()}


def found(finder, text):
    (passage,) = split_passages(text)
    candidates = finder(passage)
    pairs = zip(candidates.entities, candidates.mentions, strict=True)
    return [(entity.id, passage.text(*mention)) for entity, mention in pairs]


@pytest.mark.parametrize("count", [1, 2, 3])
def test_the_64_candidates_are_those_of_rank_bm25(jsonl, published, count):
    rng = np.random.default_rng(count)
    names = [[f"W{n}" for n in rng.integers(40, size=rng.integers(1, 9))] for _ in range(600)]
    kb = open_kb(jsonl("e.jsonl", [{"id": n, "name": " ".join(w)} for n, w in enumerate(names)]))
    finder = Bm25Finder(dataclasses.replace(published, candidates=64), kb)
    reference = Lucene(names, k1=1.2, b=0.75)
    for _ in range(10):
        spans = [[f"W{n}" for n in pair] for pair in rng.permutation(40).reshape(-1, 2)[:count]]
        scores = np.array([reference.get_scores(span) for span in spans]).round(5)
        ranks = np.argsort(-scores, kind="stable").argsort()
        order = np.lexsort((-scores.ravel(), ranks.ravel())) % len(names)
        expected = list(dict.fromkeys(map(str, order)))[:64]
        assert [id_ for id_, _ in found(finder, ", ".join(map(" ".join, spans)))] == expected


def test_a_long_names_lookalikes_do_not_crowd_out_a_noun(jsonl, published):
    names = ["piano", *(f"Ada Maria Moss {n}" for n in range(20)), *(f"x{n}" for n in range(900))]
    kb = open_kb(jsonl("e.jsonl", [{"id": name, "name": name} for name in names]))
    assert ("piano", "piano") in found(Bm25Finder(published, kb), "Ada Maria Moss plays the piano")


def test_one_entitys_many_aliases_take_one_place(jsonl, published):
    many = {"id": "many", "name": "Arden", "aliases": [f"Arden {n}" for n in range(100)]}
    kb = open_kb(jsonl("e.jsonl", [many, {"id": "far", "name": "Old Forest of Arden"}]))
    assert found(Bm25Finder(published, kb), "in Arden") == [("many", "Arden"), ("far", "Arden")]


def test_a_hidden_or_removed_entity_is_not_found(jsonl, published, tmp_path):
    source = jsonl("e.jsonl", [{"id": id_, "name": "Arden"} for id_ in "abc"])
    finder = Bm25Finder(published, build_kb([source], None, tmp_path / "kb"), {"a"})
    assert [id_ for id_, _ in found(finder, "in Arden")] == ["b", "c"]
    remove_entities(tmp_path / "kb", ["b"])
    assert [id_ for id_, _ in found(finder, "in Arden")] == ["c"]
