import dataclasses
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from factlink.inputs.resources import PRESETS, SAMPLE
from factlink_core.corpus.documents import read_corpus, require_known
from factlink_core.kb.build import open_kb

ROOT = Path(__file__).parents[3]
BORN = "Ada Moss was born in Arden."


def lines(result):
    assert result.status == 0, result.err
    return [json.loads(line) for line in result.out.splitlines()]


def test_extract_then_score_equals_eval(command, bed_run, toy_data, tmp_path):
    test, output = toy_data / "test.jsonl", tmp_path / "found.jsonl"
    extracted = command(
        "extract", test, f"--checkpoint={bed_run}", f"--kb={toy_data}", f"--output={output}"
    )
    assert (extracted.status, extracted.out) == (0, "")
    assert str(bed_run) in extracted.err and str(toy_data) in extracted.err
    (scored,) = lines(
        command(
            "score", test, output, f"--train={toy_data}/train.jsonl", f"--kb={toy_data}", "--json"
        )
    )
    (evaluated,) = lines(command("eval", f"--checkpoint={bed_run}", "--json"))
    assert scored.items() <= evaluated.items()
    assert scored["f1"] > 0.9 > scored["lookup"]["f1"]
    assert (evaluated["candidate_recall"], evaluated["kb_size"]) == (1, 11)


def test_a_folder_is_read_by_name_and_a_table_holds_no_control_characters(
    command, bed_run, jsonl, tmp_path
):
    kb = jsonl(
        "kb.jsonl",
        [
            {"id": "a\x1b[2J", "name": "Ada Moss", "description": "person"},
            {"id": "b", "name": "Arden", "description": "town"},
        ],
    )
    (tmp_path / "texts").mkdir()
    (tmp_path / "texts" / "b.TXT").write_text(f"Hello.\n{BORN}", "utf-16")
    (tmp_path / "texts" / "c.pdf").write_bytes(b"\xff")
    jsonl("texts/a.jsonl", [{"id": 7, "text": BORN}])
    result = command(
        "extract", tmp_path / "texts", f"--checkpoint={bed_run}", f"--kb={kb}", "--format=table"
    )
    _, first, second = result.out.splitlines()
    assert first.startswith("7 ") and "Ada Moss (a\\x1b[2J)  place of birth (born)" in first
    assert "b.TXT" in second and second.endswith("7-15 28-33")
    assert "c.pdf" in result.err


def test_kb_build_info_and_search(command, toy_data, tmp_path):
    built = command(
        "kb",
        "build",
        toy_data / "entities.jsonl",
        f"--relations={toy_data}/relations.jsonl",
        f"--output={tmp_path}/kb",
    )
    assert built.status == 0
    (info,) = lines(command("kb", "info", tmp_path / "kb", "--json"))
    assert (info["entities"], info["relations"]) == (11, 2)
    found = command("kb", "search", tmp_path / "kb", "moss").out.splitlines()
    assert found == ["id  name      match    description", "p0  Ada Moss  inexact  person"]


def test_classify_takes_marks_and_spans(command, capsnet_run, jsonl, tmp_path):
    marked = "<e1>Ada Moss</e1> was born in <e2>Arden</e2>."
    (tmp_path / "s.txt").write_text(f"{marked}\n\n<e2>Ada Moss</e2> was born in <e1>Arden</e1>.\n")
    spans = jsonl(
        "s.jsonl", [{"id": "s", "text": BORN, "head_span": [0, 8], "tail_span": [21, 26]}]
    )
    first, backwards, by_span = lines(
        command("classify", tmp_path / "s.txt", spans, f"--checkpoint={capsnet_run}")
    )
    assert (first["text"], [r["relation"] for r in first["relations"]]) == (marked, ["born"])
    assert (backwards["relations"], by_span["id"]) == ([], "s")
    assert by_span["relations"] == first["relations"]
    (scores,) = lines(command("eval", f"--checkpoint={capsnet_run}", "--json"))
    assert scores["f1"] > 0.9


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("extract nowhere.txt", "nowhere.txt: there is no such file"),
        ("extract --text=a --kb=nowhere", "nowhere: No such file"),
        ("extract --text=a --checkpoint=nowhere", "nowhere: does not exist"),
        ("extract --text=a --checkpoint={capsnet}", "classifies marked pairs"),
        ("extract --text=a --min_score=7", "7 is not a number from 0 to 1"),
        ("extract --text=a --checkpoint={bed} --new_entities", "the preset bed_pairs"),
        ("extract --text=a --checkpoint=small --verifier={bed}", 'of the model "bed"'),
        ("extract --text=a --checkpoint=small --verifier={capsnet}", "it can verify nothing"),
        ("train --config=capsnet_nyt --data={data} --data={data}", "Give --data once"),
        ("extract --txt=a", "unrecognized arguments: --txt=a"),
        (
            "extract bad.jsonl --checkpoint={bed} --kb={data} --output=kept",
            "bad.jsonl:2: not valid",
        ),
        ("extract kept --output=kept", "both an input and the output"),
        ("classify --text=a --checkpoint={bed}", 'of the model "bed"'),
        (
            "classify marks.txt --checkpoint={capsnet} --output=kept",
            "marks.txt:2: <e2> is not closed",
        ),
        ("train --config=nowhere", "The presets: bed_base, "),
        ("train --config=bed_wiki --data=nowhere", "nowhere: there is no such file or folder"),
        ("train --config=bed_wiki --data=.", "has no train.jsonl"),
        ("eval --checkpoint={bed} --data={sample}/test.jsonl", 'test.jsonl:1: entity "Q'),
        ("score {data}/test.jsonl {data}/dev.jsonl", "dev.jsonl:1: the text differs"),
        ("kb info .", "has no entities.jsonl"),
        ("kb build bad.jsonl --output=kept", "other files are already there"),
    ],
)
def test_a_fault_gets_a_short_error_and_loses_nothing(
    command, bed_run, capsnet_run, toy_data, tmp_path, monkeypatch, words, message
):
    monkeypatch.chdir(tmp_path)
    Path("bad.jsonl").write_text('{"text": "a"}\n{"text": \n')
    Path("marks.txt").write_text("\n<e1>a</e1> <e2>b\n")
    Path("kept").write_text("kept")
    paths = {"bed": bed_run, "capsnet": capsnet_run, "data": toy_data, "sample": SAMPLE}
    result = command(*(word.format(**paths) for word in words.split()))
    assert result.status != 0 and not result.out
    assert message in result.err.splitlines()[-1]
    assert sorted(path.name for path in Path().iterdir()) == ["bad.jsonl", "kept", "marks.txt"]
    assert Path("kept").read_text() == "kept"


@pytest.mark.parametrize("part", ["checkpoint.json", "vocabulary.json", "arrays/manifest.ocdbt"])
def test_a_damaged_checkpoint_is_named(command, bed_run, tmp_path, part):
    copy = shutil.copytree(next((bed_run / "best").iterdir()), tmp_path / "copy")
    (copy / part).write_text("{")
    result = command("extract", "--text=a", f"--checkpoint={copy}")
    assert result.status == 1 and "damaged" in result.err


def test_a_pipe_gives_json_lines_and_names_the_defaults():
    words = [sys.executable, "-m", "factlink", "extract", "--checkpoint=small"]
    result = subprocess.run(
        words, input=b"Marie Curie was born in Warsaw.", capture_output=True, check=True
    )
    assert json.loads(result.stdout)["triples"][0]["tail"] == "Q270"
    assert [line.split(b":")[0] for line in result.stderr.splitlines()] == [
        b"Model",
        b"Knowledge base",
        b"Documents",
    ]


def test_a_folder_that_holds_the_redirected_output_is_refused(tmp_path):
    (tmp_path / "a.txt").write_text(BORN)
    with (tmp_path / "out.jsonl").open("w") as output:
        words = [sys.executable, "-m", "factlink", "extract", tmp_path]
        result = subprocess.run(words, stdout=output, stderr=subprocess.PIPE, check=False)
    assert b"out.jsonl: it is both an input and the output" in result.stderr


def test_help_starts_no_jax():
    code = "import sys, factlink.cli.main; sys.exit('jax' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_the_sample_is_consistent():
    kb = open_kb(SAMPLE)
    documents = [
        d for part in ("train", "dev", "test") for d in read_corpus(SAMPLE / f"{part}.jsonl")
    ]
    require_known(documents, kb, kb.relations)
    assert len({document.text for document in documents}) == len(documents)
    for document in documents:
        for entity, span in (end for triple in document.triples for end in triple.ends):
            names = [name.lower() for name in (kb[entity].name, *kb[entity].aliases)]
            assert document.text[slice(*span)].lower() in names


@pytest.mark.slow
@pytest.mark.parametrize("preset", sorted(path.stem for path in PRESETS.glob("*.py")))
def test_each_preset_trains_and_evaluates_through_the_scripts(preset, tmp_path, tiny_bert):
    def script(*words):
        return subprocess.run(
            [sys.executable, ROOT / words[0], *words[1:]],
            cwd=tmp_path,
            capture_output=True,
            text=True,
            check=True,
        )

    changes = [
        "--set",
        "epochs=2",
        *([f"--set=pretrained={tiny_bert}"] if re.search("bert|base|teacher", preset) else []),
    ]
    assert (
        "the bundled sample" in script("train.py", f"--config=configs/{preset}.py", *changes).stderr
    )
    first, second = map(
        json.loads, (tmp_path / "runs" / preset / "metrics.jsonl").read_text().splitlines()
    )
    assert second["loss"] < first["loss"]
    assert "is finished" in script("train.py", f"--config={preset}", *changes).stderr
    evaluated = script(
        "eval.py", f"--checkpoint=runs/{preset}", f"--data={SAMPLE}/dev.jsonl", "--json"
    )
    report = json.loads(evaluated.stdout)
    if preset.startswith("reader"):  # Its training scores by spans, with no knowledge base.
        assert report["threshold"] in (first["dev_threshold"], second["dev_threshold"])
    else:
        assert report["f1"] == max(first["dev_f1"], second["dev_f1"])


@pytest.mark.slow
def test_the_experiments_write_their_report_and_resume(command, capsnet, toy_data, tmp_path):
    config = dataclasses.replace(capsnet, epochs=2)
    (tmp_path / "tiny.py").write_text(f"from capsnet_jax.config import *\nconfig = {config!r}")
    words = [
        "experiments",
        f"--config={tmp_path}/tiny.py",
        f"--data={toy_data}",
        f"--workdir={tmp_path}/grid",
        "--seeds=2",
        "--baselines=same",
    ]
    first, second = command(*words), command(*words)
    assert first.out == second.out == (tmp_path / "grid" / "report.md").read_text()
    assert first.out.count("Max-pooling+CNN") == 3 and "F1 of each seed" in first.out
    assert "Epoch" in first.err and "Epoch" not in second.err
    for picture in ("curves.png", "routing.png"):
        assert (tmp_path / "grid" / picture).read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
def test_the_bundled_model_on_real_sentences(command, real_data):
    data = f"--data={real_data}/wikidata/dev.jsonl.gz"
    (scores,) = lines(command("eval", "--checkpoint=small", data, "--json"))
    assert scores["kb_size"] == 378_462
    # Many labels are not stated, and most stated facts have none, so precision says little.
    assert scores["recall"] > 0.3
