"""A tiny reader through the commands."""

import json
import shutil

import pytest

from factlink.inputs.resources import SAMPLE

TINY = "width=32", "layers=1", "window=64", "pair_width=16", "vocabulary_size=300", "epochs=1"


@pytest.mark.slow
def test_it_trains_on_the_sample_and_on_its_own_output_and_is_scored(command, tmp_path):
    def run(*words):
        result = command(*words)
        assert result.status == 0, result.err
        return result

    train = "train", "--config=configs/reader_small.py", *(f"--set={value}" for value in TINY)
    assert "--data=DIR" in run(*train, f"--workdir={tmp_path}/run").err
    report = json.loads(run("eval", f"--checkpoint={tmp_path}/run", "--json").out)
    assert (report["kb_size"], report["documents"]) == (494, 62)

    (data := tmp_path / "data").mkdir()
    for split in ("train", "dev", "test"):
        texts, found = SAMPLE / f"{split}.jsonl", f"--output={data}/{split}.jsonl"
        run("extract", texts, "--checkpoint=small", "--new_entities", found)
    run(*train, f"--data={data}", f"--workdir={tmp_path}/own")
    assert "has no entities" in run("eval", f"--checkpoint={tmp_path}/own").err


def test_a_setting_with_no_effect_is_refused(command):
    result = command("train", "--config=reader_base", "--set=layers=2")
    assert result.status == 1 and "brings its own layers" in result.err


def test_bed_trains_on_the_linked_part_of_a_readers_output(command, toy_data, tmp_path):
    data = shutil.copytree(toy_data, tmp_path / "data")
    born = {"head": "p0", "relation": "born", "head_span": [12, 15], "tail_span": [28, 33]}
    triples = [{"tail": "t0"}, {"tail": "new:x"}, {"tail": "t1", "tail_type": "text"}]
    line = {"text": "Ada Moss? Y she was born in Arden.", "triples": [born | t for t in triples]}
    line["mentions"] = [{"entity": "new:y", "span": [10, 11]}, {"entity": "p0", "span": [12, 15]}]
    with (data / "train.jsonl").open("a") as file:
        file.write(json.dumps(line))
    sizes = "epochs=1", "width=8", "embedding_width=8", "entity_width=8", "pair_width=8"
    flags = f"--data={data}", f"--workdir={tmp_path}/run", *(f"--set={size}" for size in sizes)
    result = command("train", "--config=bed_pairs", *flags)
    assert result.status == 0 and "2 triples with a value or a new: id are left out" in result.err
