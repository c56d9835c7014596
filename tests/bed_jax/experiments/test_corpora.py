import json
import zipfile

import pytest

from bed_jax.experiments.corpora import fetch_corpus
from bed_jax.experiments.new_split import write_new_split
from factlink_core.corpus.documents import read_corpus
from factlink_core.errors import FactlinkError
from factlink_core.kb.build import open_kb
from factlink_core.kb.entries import Entry


def line(text, *facts):
    return {"id": 1, "input": text, "meta_obj": {"non_formatted_wikidata_id_output": facts}}


@pytest.fixture
def genie(mirror):
    archives = {
        "wikipedia_nre": {
            f"{part}_dataset": [line(part, ["Q1", "P1", "Q2"])] for part in ("train", "val", "test")
        },
        "geo_nre": {"trip_dataset": [line("trip", ["Q1", "P1", "Q3"])]},
        "surface_form_dicts": {
            "ent_id2surface_form": [
                {"wikidata_id": "Q1", "information": {"en_title": "Ada (poet)", "en_label": "Ada"}},
                {"wikidata_id": "Q2", "information": {"en_title": "Arden"}},
            ],
            "rel_id2surface_form": [{"wikidata_id": "P1", "information": {"en_label": "born"}}],
        },
    }
    for name, members in archives.items():
        with zipfile.ZipFile(mirror.folder / f"{name}.zip", "w") as archive:
            for member, records in members.items():
                archive.writestr(f"{name}/{member}.jsonl", "\n".join(map(json.dumps, records)))
    return mirror


def test_the_papers_corpora_become_data_folders(genie):
    wiki, geo = fetch_corpus("wiki-nre"), fetch_corpus("geo-nre")
    assert genie.requests == 3
    assert [read_corpus(folder / "test.jsonl")[0].text for folder in (wiki, geo)] == [
        "test",
        "trip",
    ]
    assert read_corpus(geo / "dev.jsonl")[0].facts == {("Q1", "P1", "Q2")}
    kb = open_kb(geo)
    assert kb["Q1"] == Entry("Q1", "Ada", "", ("Ada (poet)",))
    assert (kb["Q2"].name, kb["Q3"].name, kb.relations["P1"].name) == ("Arden", "Q3", "born")


def test_a_broken_download_does_not_block_the_next(genie):
    genie.break_off = True
    with pytest.raises(FactlinkError, match="the download failed"):
        fetch_corpus("wiki-nre")
    genie.break_off = False
    archive = genie.folder / "wikipedia_nre.zip"
    whole = archive.read_bytes()
    archive.write_text("<html>Try later</html>")
    with pytest.raises(FactlinkError, match="not a whole zip file"):
        fetch_corpus("wiki-nre")
    archive.write_bytes(whole)
    assert len(read_corpus(fetch_corpus("wiki-nre") / "train.jsonl")) == 1


def test_each_new_text_has_an_entity_that_training_never_shows(tmp_path, toy_data):
    sizes = write_new_split(toy_data, tmp_path / "new", 2, seed=1)
    train, dev, new = (
        read_corpus(tmp_path / "new" / f"{p}.jsonl") for p in ("train", "dev", "test_new")
    )
    known = {entity for document in train + dev for entity in document.entities}
    assert len({entity for document in new for entity in document.entities} - known) == 2
    assert all(document.entities - known for document in new)
    assert (sizes["train"], len(open_kb(tmp_path / "new"))) == (len(train), 11)
    with pytest.raises(FactlinkError, match="already there"):
        write_new_split(toy_data, tmp_path / "new", 2, seed=1)
