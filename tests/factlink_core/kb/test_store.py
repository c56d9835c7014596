import json
from pathlib import Path, PureWindowsPath

import numpy as np
import pytest
from rank_bm25 import BM25Okapi

from factlink_core.errors import FactlinkError
from factlink_core.kb.build import build_kb, open_kb
from factlink_core.kb.entries import Entry
from factlink_core.kb.store import KnowledgeBase
from factlink_core.kb.update import remove_entities

ENTITIES = [
    {"id": "Q10", "name": "Paris", "description": "town in Texas"},
    {"id": "Q90", "name": "Paris", "description": "capital", "aliases": ["Lutetia", "PARIS"]},
    {"id": "Q9", "name": "Paris"},
    {"id": 5, "name": "Paris Hilton", "description": None, "aliases": None},
]


@pytest.mark.parametrize("order", [1, -1])
def test_search_puts_exact_and_prominent_names_first(jsonl, order):
    kb = open_kb(jsonl("e.jsonl", ENTITIES[::order]))
    assert [entry.id for entry in kb.search("paris")] == ["Q90", "Q9", "Q10", "5"]
    assert kb.search("lutetia") == [Entry("Q90", "Paris", "capital", ("Lutetia", "PARIS"))]
    assert kb.continues("paris") and not kb.continues("paris hilton") and not kb.continues("par")


@pytest.mark.parametrize("text", ["", "'; DROP TABLE forms; --", 'key:* AND "', "%"])
def test_a_query_is_only_text(jsonl, text):
    assert open_kb(jsonl("e.jsonl", ENTITIES)).search(text) == []


def test_bm25_scores_match_the_reference(jsonl):
    class Lucene(BM25Okapi):
        def _calc_idf(self, counts):
            self.idf = {
                w: np.log1p((self.corpus_size - n + 0.5) / (n + 0.5)) for w, n in counts.items()
            }

    rng = np.random.default_rng(0)
    names = [[f"w{i}" for i in rng.integers(60, size=rng.integers(1, 6))] for _ in range(300)]
    kb = open_kb(jsonl("e.jsonl", [{"id": i, "name": " ".join(n)} for i, n in enumerate(names)]))
    reference = Lucene(names, k1=1.2, b=0.75)
    for _ in range(20):
        query = [f"w{i}" for i in rng.permutation(60)[:3]]
        expected = reference.get_scores(query)
        scores, forms = zip(*kb.similar(" ".join(query), 10), strict=True)
        np.testing.assert_allclose(scores, np.sort(expected)[::-1][:10], rtol=1e-4)
        np.testing.assert_allclose(scores, [expected[int(f.entity)] for f in forms], rtol=1e-4)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ({"id": "Q9", "name": "Rome"}, 'the id "Q9" was given before'),
        ({"id": "x", "name": " "}, '"name" is missing'),
        ({"id": "x", "name": "y", "aliases": "a|b"}, '"aliases" is not a list'),
        ({"id": "x", "name": "y", "prior": -1}, '"prior" is -1'),
        ({"id": "x", "name": "y" * 2001}, "a name or alias is over"),
    ],
)
def test_a_failed_build_names_the_line_and_keeps_the_old_kb(jsonl, tmp_path, line, message):
    build_kb([jsonl("e.jsonl", ENTITIES[:1])], None, tmp_path / "kb")
    with pytest.raises(FactlinkError, match=f"e.jsonl:5: {message}"):
        build_kb([jsonl("e.jsonl", [*ENTITIES, line])], None, tmp_path / "kb", overwrite=True)
    assert len(KnowledgeBase(tmp_path / "kb")) == 1
    assert sorted(path.name for path in tmp_path.iterdir()) == ["e.jsonl", "kb"]


def test_a_build_replaces_nothing_unasked_and_never_other_files(jsonl, tmp_path):
    source = jsonl("e.jsonl", ENTITIES * 2)
    assert len(build_kb([source], None, tmp_path / "kb")) == 4
    with pytest.raises(FactlinkError, match="--overwrite"):
        build_kb([source], None, tmp_path / "kb")
    (tmp_path / "kb" / "notes.txt").touch()
    with pytest.raises(FactlinkError, match="other files"):
        build_kb([source], None, tmp_path / "kb", overwrite=True)


def test_a_newer_or_damaged_kb_is_refused(jsonl, tmp_path):
    path = build_kb([jsonl("e.jsonl", ENTITIES)], None, tmp_path / "kb").path
    (path / "entries.sqlite").write_text("x" * 1000)
    with pytest.raises(FactlinkError, match="cannot be read"):
        KnowledgeBase(path)
    (path / "kb.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(FactlinkError, match="format version 99"):
        KnowledgeBase(path)


@pytest.mark.parametrize("damage", [lambda data: data[:-20], lambda data: bytes(8) + data[8:]])
def test_a_damaged_index_is_an_error_with_a_remedy(jsonl, tmp_path, damage):
    path = build_kb([jsonl("e.jsonl", ENTITIES)], None, tmp_path / "kb").path
    for file in (path / "bm25").glob("*.term"):
        file.write_bytes(damage(file.read_bytes()))
    with pytest.raises(FactlinkError, match="cannot be read"):
        KnowledgeBase(path).similar("paris", 5)


def test_a_kb_built_on_the_fly_leaves_nothing_behind(jsonl):
    kb = open_kb(jsonl("e.jsonl", ENTITIES))
    path = kb.path
    del kb
    assert not path.parent.exists()


def test_a_file_managers_clutter_blocks_no_build(jsonl, tmp_path):
    (tmp_path / "kb").mkdir()
    for count in (1, 2):
        (tmp_path / "kb" / ".DS_Store").write_text("x")
        source = jsonl("e.jsonl", ENTITIES[:count])
        assert len(build_kb([source], None, tmp_path / "kb", overwrite=count > 1)) == count


def test_a_build_keeps_an_update_that_was_made_meanwhile(jsonl, tmp_path, monkeypatch):
    source, path = jsonl("e.jsonl", ENTITIES), tmp_path / "kb"
    build_kb([source], None, path)
    monkeypatch.setattr(
        "factlink_core.kb.build.store_forms", lambda *_: remove_entities(path, ["5"])
    )
    with pytest.raises(FactlinkError, match="arrived"):
        build_kb([source], None, path, overwrite=True)
    assert len(KnowledgeBase(path)) == 3


def test_sqlite_is_given_a_path_since_it_refuses_the_uri_of_a_share(jsonl, tmp_path, monkeypatch):
    path = build_kb([jsonl("e.jsonl", ENTITIES)], None, tmp_path / "a #?%20 b").path
    share = PureWindowsPath(r"\\server\share\entries.sqlite").as_uri()
    monkeypatch.setattr(Path, "as_uri", lambda _: share)
    assert len(KnowledgeBase(path)) == 4
    (path / "entries.sqlite").unlink()
    with pytest.raises(FactlinkError, match=r"it has no entries\.sqlite"):
        KnowledgeBase(path)
    assert not (path / "entries.sqlite").exists()


def test_an_empty_source_among_others_is_reported(jsonl, tmp_path, caplog):
    build_kb([jsonl("e.jsonl", ENTITIES), jsonl("lost.csv", [])], None, tmp_path / "kb")
    assert "lost.csv: there is no entry in it" in caplog.text and "e.jsonl" not in caplog.text
