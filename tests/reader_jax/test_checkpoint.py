import dataclasses

import jax
import numpy as np
import pytest

from factlink_core.corpus.documents import Document
from factlink_core.errors import FactlinkError
from factlink_core.io import files
from factlink_core.nn.bert import load_bert
from factlink_core.training.checkpoint import MANIFEST, save_checkpoint
from reader_jax.checkpoint import TrainedReader
from reader_jax.config import ReaderConfig
from reader_jax.extractor import ReaderExtractor
from reader_jax.training.task import train_reader

LIFE = [Document(0, "The singer Ada Moss was born in Brill. She died on 4 May 1961.")]


def reloaded(trained, folder, compact):
    save_checkpoint(folder, trained.to_checkpoint(compact=compact))
    loaded = TrainedReader.load(folder)
    assert (loaded.config, loaded.shape) == (trained.config, trained.shape)
    assert (loaded.relations, loaded.threshold) == (trained.relations, trained.threshold)
    assert loaded.subwords.ids_of(LIFE[0].text) == trained.subwords.ids_of(LIFE[0].text)
    return loaded


def test_a_saved_reader_gives_the_same_facts(tmp_path, trained, extractor, reader_kb):
    again = ReaderExtractor(reloaded(trained, tmp_path, compact=False), reader_kb)
    [before], [after] = (own.extract(LIFE, 0.5) for own in (extractor, again))
    assert before.triples and after == before


def test_a_compact_reader_gives_nearly_the_same_scores(tmp_path, trained, extractor, reader_kb):
    again = ReaderExtractor(reloaded(trained, tmp_path, compact=True), reader_kb)
    [before], [after] = (own.extract(LIFE, 0.5) for own in (extractor, again))
    assert before.triples and (after.facts, after.mentions) == (before.facts, before.mentions)
    scores = [triple.score for triple in before.triples]
    assert [triple.score for triple in after.triples] == pytest.approx(scores, abs=0.02)


def test_a_compact_reader_has_about_a_byte_a_weight(trained):
    stored = jax.tree.leaves(trained.to_checkpoint(compact=True).arrays)
    weights = sum(leaf.size for leaf in jax.tree.leaves(trained.params))
    assert sum(leaf.nbytes for leaf in stored) < 1.3 * weights


def test_a_damaged_checkpoint_says_so(tmp_path, trained):
    save_checkpoint(tmp_path, trained.to_checkpoint())
    files.write_json(tmp_path / MANIFEST, files.read_object(tmp_path / MANIFEST) | {"labels": [1]})
    with pytest.raises(FactlinkError, match="the checkpoint is damaged"):
        TrainedReader.load(tmp_path)


@pytest.mark.slow
def test_of_a_pretrained_encoder_only_the_change_is_kept(tmp_path_factory, reader_data, tiny_bert):
    config = ReaderConfig(pretrained=str(tiny_bert), epochs=1, window=96, pair_width=8)
    train_reader(
        dataclasses.replace(config, batch_size=8),
        reader_data,
        run := tmp_path_factory.mktemp("run"),
    )
    trained, published = TrainedReader.load(run), load_bert(str(tiny_bert)).params
    np.testing.assert_array_equal(trained.params["pretrained"]["word"], published["word"])
    compact = trained.to_checkpoint(compact=True)
    assert "word" not in compact.arrays["steps"]["pretrained"] and not compact.tables

    plain, small = (reloaded(trained, tmp_path_factory.mktemp("saved"), c) for c in (False, True))
    jax.tree.map(np.testing.assert_array_equal, plain.params, trained.params)
    assert jax.tree.structure(small.params) == jax.tree.structure(trained.params)
    encoders = published, trained.params["pretrained"], small.params["pretrained"]
    start, exact, rounded = (np.hstack([a.ravel() for a in jax.tree.leaves(e)]) for e in encoders)
    assert 0 < np.abs(rounded - exact).max() < np.abs(exact - start).max() / 200
