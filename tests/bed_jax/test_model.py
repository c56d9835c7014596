import dataclasses
import functools
import runpy

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import log_softmax, softmax

from bed_jax.batches import EntityPacker, pad_rows, pad_sentences
from bed_jax.checkpoint import TrainedBed
from bed_jax.decoder import NGramAttention
from bed_jax.examples import Targets
from bed_jax.loss import sequence_loss, usual_steps
from bed_jax.model import Bed, Logits
from bed_jax.search import decode
from bed_jax.variants import make_extractor
from factlink.inputs.resources import PRESETS
from factlink_core.corpus.documents import Document
from factlink_core.text.vocabulary import SEP, Vocabulary

TEXT = "Bo Lindqvist was born in Arden and died in Elgin."


@pytest.fixture(scope="module")
def extractor(bed_run, toy_kb):
    return make_extractor(TrainedBed.load(bed_run), toy_kb)


def inputs(extractor, shape, rows=4):
    reading, _ = extractor.read([Document(0, TEXT)])
    sentences, texts = pad_sentences([reading.sentence], shape)
    return sentences, pad_rows(EntityPacker(extractor.trained.vocabulary, 8)(texts), [rows])


def forced(extractor, sentences, packed, triples):
    triples = np.repeat(np.array(triples)[None], len(sentences.tokens), axis=0)
    apply = jax.jit(extractor.predictor.model.apply)
    logits = apply(
        {"params": extractor.trained.params}, sentences, packed, triples[..., ::2], triples[..., 1]
    )
    return Logits(*(np.asarray(part[0]) for part in logits))


def test_padding_does_not_change_scores(extractor):
    tight = forced(extractor, *inputs(extractor, (1, 12, 3)), [[0, 1, 2]])
    loose = forced(extractor, *inputs(extractor, (3, 20, 7), rows=9), [[0, 1, 2]])
    np.testing.assert_allclose(loose.heads[:, [0, 1, 2, -1]], tight.heads, atol=1e-4)
    np.testing.assert_allclose(loose.relations, tight.relations, atol=1e-4)
    assert softmax(loose.tails[0])[3:].sum() == 0


def test_a_candidates_place_does_not_matter(extractor):
    sentences, packed = inputs(extractor, (1, 12, 3))
    backwards = type(sentences)(sentences.tokens, *(array[:, ::-1] for array in sentences[1:]))
    first = forced(extractor, sentences, packed, [[0, 1, 1]])
    second = forced(extractor, backwards, packed, [[2, 1, 1]])
    np.testing.assert_allclose(second.tails[:, ::-1], first.tails, atol=1e-4)


def test_the_greedy_loop_agrees_with_teacher_forcing(extractor):
    model, (sentences, packed) = extractor.predictor.model, inputs(extractor, (1, 12, 3))
    h_e = model.apply({"params": extractor.trained.params}, packed, 3, method=Bed.encode_entities)
    run = jax.jit(functools.partial(decode, model, 5))
    decoded = run(extractor.trained.params, sentences, h_e[sentences.entity], sentences.entity)
    assert decoded.written[0] == 2
    triples = np.asarray(decoded.triples[0, :2])
    heads, relations, tails = (
        softmax(x, axis=-1) for x in forced(extractor, sentences, packed, triples)
    )
    steps = np.stack([heads[:2, :-1], tails]), relations
    assert heads[2].argmax() == 3
    assert np.array_equal(steps[0].argmax(-1).T, triples[:, ::2])
    np.testing.assert_allclose(
        decoded.scores[0, :2], steps[0].max(-1).prod(0) * steps[1].max(-1), atol=1e-5
    )


def test_ngram_attention_matches_the_literal_form():
    rng = np.random.default_rng(0)
    h, h_s = rng.normal(size=(1, 1, 4)), rng.normal(size=(1, 7, 4))
    mask = np.arange(7)[None] < 5
    actual, variables = NGramAttention(3).init_with_output(jax.random.key(0), h, h_s, mask)
    v, w = (np.asarray(variables["params"][name]["kernel"]) for name in "VW")
    expected = 0
    for n in (1, 2, 3):
        ngrams = np.array([h_s[0, i : i + n].mean(axis=0) for i in range(5 - n + 1)])
        expected += softmax(ngrams @ (h[0, 0] @ v[:, n - 1]) / 2) @ ngrams @ w[n - 1]
    np.testing.assert_allclose(actual[0, 0], expected, atol=1e-5)


def test_the_loss_is_the_mean_surprise_of_the_steps_and_end():
    rng = np.random.default_rng(0)
    logits = Logits(*(rng.normal(size=shape) for shape in ((2, 3, 4), (2, 2, 5), (2, 2, 3))))
    right = np.zeros((2, 2, 2, 3), bool)
    right[0, 0, 0, 1] = right[0, 0, 1, 2] = True
    targets = Targets(np.array([1, -1]), np.full((2, 2), 4), right, np.zeros((2, 3)))
    heads, relations, tails = (log_softmax(part[0], axis=-1) for part in logits)
    expected = -(heads[0, 1] + relations[0, 4] + tails[0, 2] + heads[1, 3]) / 4
    np.testing.assert_allclose(sequence_loss(logits, targets), [expected, 0], atol=1e-6)


@pytest.mark.parametrize("equal_steps", [False, True])
def test_empty_sentences_teach_end_only_as_often_as_they_are_empty(equal_steps):
    """Half of them are, so the loss is flat where the first step gives END a half."""
    lengths = np.array([0, 0, 1, 2])
    right = np.tile((np.arange(2) < lengths[:, None])[..., None, None], (2, 1))
    targets = Targets(lengths, np.zeros((4, 2), int), right, np.zeros((4, 1)))

    def loss(end):
        heads = jax.numpy.zeros((4, 3, 2)).at[:, 0, 1].set(end)
        logits = Logits(heads, np.zeros((4, 2, 1)), np.zeros((4, 2, 1)))
        return sequence_loss(logits, targets, usual_steps(lengths.tolist()), equal_steps)

    slopes = jax.jacobian(loss)(0.0)
    assert slopes.sum() == pytest.approx(0, abs=1e-6)
    assert slopes[2] / slopes[3] == pytest.approx(1 if equal_steps else 7 / 4)


def test_a_facts_marginal_adds_up_its_sequences(extractor, toy_kb):
    """Halved weights make the decoder unsure, so that a fact ends several sequences."""
    params = jax.tree.map(lambda leaf: leaf / 2, extractor.trained.params)
    config = dataclasses.replace(extractor.trained.config, marginals=True, beam=32)
    unsure = make_extractor(
        dataclasses.replace(extractor.trained, config=config, params=params), toy_kb
    )
    model, (sentences, packed) = unsure.predictor.model, inputs(unsure, (1, 12, 3))
    h_e = model.apply({"params": params}, packed, 3, method=Bed.encode_entities)
    run = jax.jit(functools.partial(decode, model, 64))
    _, (triples,), (scores,) = run(params, sentences, h_e[sentences.entity], sentences.entity)
    reading, _ = unsure.read([Document(0, TEXT)])
    best = max(unsure.predictor([reading.sentence], 0, False)[0], key=lambda found: found.score)
    own = np.asarray(scores)[(np.asarray(triples) == best[:3]).all(axis=1)]
    assert best.score == pytest.approx(own.sum(), abs=1e-4) and best.score > own.max() + 1e-3


def test_with_no_limit_a_long_description_is_whole():
    vocabulary = Vocabulary.learn([["a", "b"]] * 2, 10, subwords=False)
    packed = EntityPacker(vocabulary, None)([("a", "b " * 300), ("a", "")])
    assert np.bincount(packed.entity[packed.entity >= 0]).tolist() == [302, 2]


@given(st.lists(st.tuples(st.integers(1, 9), st.integers(0, 9)), min_size=1, max_size=30))
def test_packing_keeps_each_text_in_one_piece(lengths):
    vocabulary = Vocabulary.learn([["a", "b"]] * 2, 10, subwords=False)
    packed = EntityPacker(vocabulary, 8)([("a " * n, "b " * m) for n, m in lengths])
    (a, _), (b, _) = vocabulary.encode("ab")
    for number, (n, m) in enumerate(lengths):
        rows, columns = np.nonzero(packed.entity == number)
        assert len(set(rows)) == 1 and np.all(np.diff(columns) == 1)
        assert packed.tokens[rows, columns, 0].tolist() == ([a] * n + [SEP] + [b] * m)[:8]


def test_an_entitys_vector_does_not_depend_on_its_neighbours(extractor):
    pack = EntityPacker(extractor.trained.vocabulary, 12)

    def encode(texts):
        variables = {"params": extractor.trained.params}
        return extractor.predictor.model.apply(
            variables, pack(texts), 2, method=Bed.encode_entities
        )

    together = encode([("Ada Moss", "person"), ("Arden", "")])
    np.testing.assert_allclose(together[1], encode([("Arden", "")])[0], atol=1e-5)


def test_bed_wiki_has_about_the_papers_size(extractor):
    config = runpy.run_path(str(PRESETS / "bed_wiki.py"))["config"]
    written = np.zeros((1, 1, 2), int), np.zeros((1, 1), int)
    init = Bed(config, config.vocabulary_size, 158).init
    shapes = jax.eval_shape(init, jax.random.key(0), *inputs(extractor, (1, 12, 3)), *written)
    assert sum(leaf.size for leaf in jax.tree.leaves(shapes)) == pytest.approx(39.3e6, rel=0.01)
