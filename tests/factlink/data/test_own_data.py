import csv
import json
import shutil

import pytest

import factlink
from factlink_core.kb.build import build_kb
from factlink_core.kb.update import add_entities, remove_entities

BORN = "Ada Moss was born in Arden."


def test_check_reports_each_fault_with_its_line(command, bed_run, toy_data, tmp_path):
    clean = command("check", toy_data, f"--checkpoint={bed_run}")
    assert clean.status == 0 and "candidate recall 100.0%" in clean.out

    folder = shutil.copytree(toy_data, tmp_path / "data")
    triple = {"head": "p0", "relation": "born", "tail": "t0"}
    lines = [
        {"text": "Ada Moss of Arden.", "triples": [triple | {"tail": "t9"}]},
        {"text": "Ada Moss at Arden.", "triples": [triple | {"head_span": [0, 99]}]},
        {"text": "Ada Moss in Arden.", "triples": [triple | {"head_span": [1, 9]}]},
        json.loads((folder / "train.jsonl").read_text().splitlines()[0]),
        {"text": "She left Arden.", "triples": [triple | {"relation": "left"}]},
    ]
    (folder / "dev.jsonl").write_text("\n".join(map(json.dumps, lines)))
    result = command("check", folder, f"--checkpoint={bed_run}")
    assert result.status == 1
    for expected in (
        'error: dev.jsonl:1: entity "t9"',
        'error: dev.jsonl:2: "head_span" is [0, 99]',
        "error: dev.jsonl:3: the span [1, 9]",
        "error: dev.jsonl:4: this text is also at train.jsonl:1",
        'advice: dev.jsonl:5: relation "left" is rare',
        'advice: dev.jsonl:5: "p0" is no candidate',
        'Facts that training may leave out (2)\nadvice: dev.jsonl:1: no name of "t9"',
    ):
        assert expected in result.out.replace(f"{folder}/", "")


def test_each_kind_of_text_and_the_filters(command, bed_run, toy_data, tmp_path):
    (texts := tmp_path / "texts").mkdir()
    (texts / "a.csv").write_text(f"ID;Text\nx;{BORN}\ny;\nz;Ada Moss died in Brill.\n")
    (texts / "b.html").write_text("<p>Bo&nbsp;<i>Lindqvist</i> was born in Corby.")
    (texts / "c.md").write_text("**Cy Okafor** was born in [Arden](https://example.org/Brill).")
    (tmp_path / "known.csv").write_text("head,relation,tail\nAda Moss,born,Arden\n")
    flags = f"--checkpoint={bed_run}", f"--kb={toy_data}", f"--known={tmp_path}/known.csv"
    result = command("extract", texts, *flags, "--only=born")
    found = [json.loads(line) for line in result.out.splitlines()]
    assert [[d["text"][slice(*t["tail_span"])] for t in d["triples"]] for d in found] == [
        *([], [], []),
        *(["Corby"], ["Arden"]),
    ]
    assert "Left out by --only or --known: 2." in result.err


def test_an_open_extractor_follows_its_kb(bed_run, toy_data, jsonl, tmp_path):
    path = build_kb([toy_data / "entities.jsonl"], None, tmp_path / "kb").path
    extractor = factlink.load(bed_run, path)
    assert next(extractor.extract(BORN)).facts == {("p0", "born", "t0")}
    remove_entities(path, ["t0"])
    add_entities(path, [jsonl("e.jsonl", [{"id": "new", "name": "Arden", "description": "town"}])])
    assert next(extractor.extract(BORN)).facts == {("p0", "born", "new")}


@pytest.mark.slow
def test_from_spreadsheets_and_text_to_a_graph(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    people = [
        f"{a} {b}"
        for a in ("Ada", "Bo", "Cy", "Di", "Ed")
        for b in ("Moss", "Ruiz", "Novak", "Marsh")
    ]
    firms = ["Brillco", "Corbex", "Dunmore Labs", "Elgin Works"]
    (tmp_path / "entities.csv").write_text(
        "ID;Name\n" + "\n".join(f"e{n};{name}" for n, name in enumerate(people + firms))
    )
    pairs = [(person, firms[n % 4], firms[(n + 1) % 4]) for n, person in enumerate(people)]
    (tmp_path / "facts.csv").write_text(
        "head,relation,tail\n" + "\n".join(f"{p},audits,{f}" for p, f, _ in pairs[4:-1])
    )
    text = "{0} checks the books of {1}. {1} has its accounts checked by {0}. {0} wrote to {2}."
    (tmp_path / "text.txt").write_text("\n".join(text.format(*pair) for pair in pairs[:-1]))
    for words in (
        "kb build entities.csv --output=kb",
        "label text.txt --kb=kb --facts=facts.csv --output=data",
        "check data",
        "train --config=bed_finetune --data=data",
    ):
        assert (result := command(*words.split())).status == 0, result.err
    flags = "--checkpoint=runs/bed_finetune", "--kb=kb", "--merge", "--output=out.csv"
    assert command("extract", f"--text={text.format(*pairs[-1])}", *flags).status == 0
    (row,) = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines(True))
    assert [row[key] for key in ("head", "relation", "tail", "count")] == [
        "e19",
        "audits",
        "e23",
        "2",
    ]
    # Four facts of the training text are not in the list, so their sentences were negatives.
    result = command("extract", "text.txt", *flags[:3], "--known=facts.csv")
    found = [json.loads(line) for line in result.out.splitlines()]
    assert {(fact["head"], fact["tail"]) for fact in found} == {
        (f"e{n}", f"e2{n}") for n in range(4)
    }


def test_check_takes_values_and_a_folder_with_no_entities(command, jsonl):
    fact = {"head": "Telmar", "relation": "listed", "tail": "1990-05-03", "tail_type": "date"}
    for split, verb in ("train", "floated"), ("dev", "was listed"):
        path = jsonl(
            f"{split}.jsonl", [{"text": f"Telmar {verb} on 3 May 1990.", "triples": [fact]}]
        )
    result = command("check", path.parent)
    assert result.status == 0 and "leave out" not in result.out
