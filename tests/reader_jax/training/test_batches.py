import dataclasses

import numpy as np
import pytest

from factlink_core.io import files
from reader_jax.text.mentions import KINDS
from reader_jax.training.batches import Batches
from reader_jax.training.links import CANDIDATES
from reader_jax.training.sources import Wording, read_sources
from reader_jax.training.start import starting_point


@pytest.fixture(scope="module")
def drawn(reader_data, reader_config):
    """Each row of a batch, with a function from tokens to their words."""
    sources = read_sources([reader_data])
    start = starting_point(reader_config, sources)
    batch = Batches(start, sources).draw(40, np.random.default_rng(0))

    def decode(ids):
        return start.subwords.tokenizer.decode(ids.tolist()).replace(" ", "").replace("▁", " ")[1:]

    names = [
        [decode(ids[start:end]) for start, end in spans]
        for ids, spans in zip(batch.rows.ids, batch.spans, strict=True)
    ]
    return batch, names, decode


def test_each_fact_points_at_its_mentions_in_the_packed_row(drawn):
    batch, names, _ = drawn
    ends = {0: set(), 1: set()}
    for row, place in np.argwhere(batch.targets.bags):
        pair, relation = divmod(batch.targets.cells[row, place], 2)
        head, tail = batch.pairs.heads[row, pair], batch.pairs.tails[row, pair]
        assert names[row][head] in ("ada moss", "bo novak", "di marsh", "ed ruiz", "he", "she")
        assert len(set(batch.rows.texts[row, batch.spans[row, [head, tail], 0]])) == 1
        assert batch.targets.negatives[row, pair, relation] == 0
        ends[relation].add(names[row][tail][:5])
    assert ends == {0: {"arden", "brill", "corby"}, 1: {"4 may"}}


def test_tags_stand_at_their_words(drawn):
    batch, _, decode = drawn
    begins = batch.targets.tags[..., 1 + KINDS.index("person")] == 1
    assert set(decode(batch.rows.ids[begins]).split()) == {"ada", "bo", "di", "ed"}
    assert not batch.targets.tags[batch.rows.cues == 0].any()


def test_the_right_candidate_has_the_description_that_the_text_gives(drawn):
    batch, names, decode = drawn
    targets, told = batch.targets, []
    for row, link in np.argwhere(targets.present.any(axis=-1) & (targets.chosen < CANDIDATES)):
        mention = targets.linked[row, link]
        start, is_person = batch.spans[row, mention, 0], " " in names[row][mention]
        if description := decode(batch.descriptions[row, link, targets.chosen[row, link]]):
            before = decode(batch.rows.ids[row, start - 1 : start])
            told += [description == before] * (is_person and before in ("painter", "singer"))
    assert len(told) > 10 and all(told)


def test_a_relation_under_an_inverse_wording_has_no_offset_and_swapped_ends(
    reader_data, reader_config, monkeypatch
):
    monkeypatch.setattr("reader_jax.training.batches._REWORDED", 1)
    [source] = read_sources([reader_data])
    source = dataclasses.replace(source, wordings={"born": [Wording("singer", "", True)]})
    start = starting_point(reader_config, [source])
    batch = Batches(start, [source]).draw(4, np.random.default_rng(0))
    assert batch.relations.offsets[0] == -1
    assert batch.relations.names[0, 0] == start.subwords.ids_of("singer")[0]
    rows, places = np.nonzero(batch.targets.bags * (batch.targets.cells % 2 == 0))
    heads = batch.pairs.heads[rows, batch.targets.cells[rows, places] // 2]
    tags = batch.targets.tags[rows, batch.spans[rows, heads, 0]].argmax(axis=-1)
    assert set(tags) == {1 + KINDS.index("place")}


@pytest.mark.parametrize("sentence", ["Ada died.\n", "ada died . "])
def test_every_part_of_a_long_text_is_drawn(tmp_path, reader_config, sentence):
    fact = {"head": "a", "relation": "r", "tail": "b", "head_span": [0, 3], "tail_span": [4, 8]}
    line = {"text": sentence * 100 + "It was Zed.", "triples": [fact]}
    files.write_records(tmp_path / "train.jsonl", [line])
    sources = read_sources([tmp_path])
    start = starting_point(reader_config, sources)
    batch = Batches(start, sources).draw(100, np.random.default_rng(0))
    assert start.subwords.ids_of("zed")[0] in batch.rows.ids
