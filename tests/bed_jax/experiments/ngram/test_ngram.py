import numpy as np
import pytest

from bed_jax.experiments.ngram.checkpoint import TrainedNGram
from bed_jax.experiments.ngram.embeddings import distance, train_transe
from bed_jax.experiments.ngram.model import NGramConfig
from bed_jax.experiments.ngram.predictor import NGramPredictor, likeness
from bed_jax.experiments.ngram.task import train_ngram
from factlink_core.corpus.documents import read_corpus

ENTITIES = [*(f"p{n}" for n in range(6)), *(f"t{n}" for n in range(5))]


def trained_on(data, kb, workdir, **settings):
    sizes = {"batch_size": 4, "learning_rate": 0.01, "width": 32, "embedding_width": 24}
    train_ngram(NGramConfig(dropout=0.0, **sizes, **settings), data, kb, ENTITIES, workdir)
    return NGramPredictor(TrainedNGram.load(workdir), kb)


@pytest.mark.slow
def test_it_learns_the_toy_corpus_and_the_beam_prefers_named_entities(toy_data, toy_kb, tmp_path):
    predictor = trained_on(toy_data, toy_kb, tmp_path, epochs=8)
    gold = read_corpus(toy_data / "test.jsonl")
    found = predictor.extract([document.text for document in gold])
    assert np.mean([g.facts == f.facts for g, f in zip(gold, found, strict=True)]) > 0.85

    # Each misspelt town is the same unknown word to the network.
    texts = ["Ada Moss was born in Dunmoor.", "Ada Moss was born in Corbie."]
    assert len({frozenset(document.facts) for document in predictor.extract(texts)}) == 1
    tails = [d.triples[0].tail for d in predictor.extract(texts, name_weight=100)]
    assert tails == ["t3", "t2"]


@pytest.mark.slow
def test_pretrained_embeddings_are_stored_and_score_the_triples(toy_data, toy_kb, tmp_path):
    predictor = trained_on(toy_data, toy_kb, tmp_path, epochs=3, pretrained_embeddings=True)
    (document,) = predictor.extract(["Ada Moss was born in Arden."])
    assert 0 < document.triples[0].score < 1


def test_transe_puts_true_facts_closer_than_false_ones():
    facts = np.array([(n, 0, 8 + n % 2) for n in range(8)])
    start = np.random.default_rng(0).normal(size=(10, 8)).astype(np.float32)
    tables = train_transe(start, 1, np.repeat(facts, 700, axis=0), 0)
    false = np.column_stack([facts[:, :2], 17 - facts[:, 2]])
    assert np.all(distance(tables, facts) < distance(tables, false))


def test_likeness_is_whole_only_for_whole_words():
    key = "she left new yorke"
    assert likeness("new yorke", key) == 1 > likeness("new york", key) > likeness("rome", key) == 0
