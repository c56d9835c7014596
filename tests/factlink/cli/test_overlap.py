import json
import shutil
from pathlib import Path

import pytest

from factlink_core.kb.build import build_kb

BORN = "Marie Curie was born in Warsaw."
EXTRACT = "extract", "--checkpoint=small"


@pytest.fixture(autouse=True)
def place(tmp_path, monkeypatch, toy_data):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(toy_data, "data")
    shutil.copytree(Path(__file__).parents[2] / "stored/v1/pairs", "model")
    build_kb([toy_data / "entities.jsonl"], None, Path("kb"))
    for name, text in {
        "graph/nodes.csv": "id,name,text\na,Ada,Hello.",
        "graph/relationships.csv": "head,relation,tail",
        "facts.csv": "head,relation,tail\np0,born,t0",
        "texts/a.txt": BORN,
        "outside.txt": BORN,
    }.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    Path("link").symlink_to("kb")
    Path("data/more").symlink_to("../graph")
    Path("texts/b.txt").symlink_to("../outside.txt")
    Path("data/entities.jsonl").rename("shared.jsonl")
    Path("data/entities.jsonl").symlink_to("../shared.jsonl")


def everything():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.mark.parametrize(
    "words",
    [
        "extract --text=a --kb=kb --output=kb/entries.sqlite --format=jsonl",
        "extract --text=a --kb=kb --output=link/new.jsonl",
        "extract --text=a --kb=data --output=data/entities.jsonl",
        "extract --text=a --kb=data --output=data/train.jsonl",
        "extract --text=a --kb=data --output=data/more/new.jsonl",
        "extract --text=a --kb=data --output=shared.jsonl",
        "extract --text=a --kb=graph/nodes.csv --format=neo4j --output=graph",
        "extract --text=a --known=graph/relationships.csv --format=neo4j --output=graph",
        "extract --text=a --known=facts.csv --output=texts/../facts.csv",
        "extract --text=a --checkpoint=model --output=model/checkpoint.json",
        "extract --text=a --verifier=model --output=model/arrays/a",
        "extract --text=a --kb=kb --profile=kb",
        "extract graph --format=neo4j --output=graph",
        "extract . --format=neo4j --output=graph",
        "extract texts --output=texts/a.txt",
        "extract texts --output=outside.txt",
        "classify --text=a --checkpoint=model --output=model/vocabulary.json",
        "label texts --kb=kb --facts=facts.csv --output=kb/data",
        "kb build kb/kb.json --output=kb --overwrite",
        "split_new data --output=data/new --entities=2",
        "eval --data=data --profile=data/trace",
        "train --config=bed_wiki --data=data --workdir=data/run",
        "train --config=bed_finetune --data=data --set=start_from=model --workdir=model/run",
        "experiments --config=capsnet_nyt --data=data --workdir=data",
    ],
)
def test_no_command_writes_over_or_into_what_it_reads(command, words):
    before, result = everything(), command(*words.split())
    assert result.status == 1 and result.err.endswith("Write somewhere else.\n")
    assert everything() == before


def test_in_the_current_folder_only_the_parts_of_the_data_are_closed(command, monkeypatch):
    monkeypatch.chdir("data")
    for output, status in (("facts.csv", 0), ("facts.csv", 0), ("dev.jsonl", 1)):
        words = "extract", "--text=a", "--kb=.", "--checkpoint=../model", f"--output={output}"
        assert command(*words).status == status


def test_an_output_among_the_texts_is_no_text_until_it_is_changed(command):
    for flags in 2 * [["--output=texts/out.jsonl"], ["--output=texts/g/", "--format=neo4j"]]:
        assert "Documents: 2." in command(*EXTRACT, "texts", *flags).err
    assert len(Path("texts/out.jsonl").read_text().splitlines()) == 2
    Path("texts/out.jsonl").write_text(json.dumps({"text": "The user's own."}))
    assert "Documents: 3." in command(*EXTRACT, "texts").err
    assert command(*EXTRACT, "texts", "--output=texts/out.jsonl").status == 1


def test_an_output_in_a_linked_folder_of_the_texts_is_no_text(command):
    Path("far").mkdir()
    Path("texts/linked").symlink_to("../far")
    for _ in range(2):
        assert "Documents: 2." in command(*EXTRACT, "texts", "--output=texts/linked/o.jsonl").err
