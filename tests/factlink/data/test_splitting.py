import pytest

from factlink_core.io import files

BORN = {"head": "p0", "relation": "born", "tail": "t0", "head_span": [0, 8]}


def line(number, **more):
    return {
        "id": number,
        "text": f"Ada Moss was born in Arden, {number}.",
        "triples": [BORN],
    } | more


def read(path):
    return [record for _, record in files.read_records(path)]


def test_reviewed_texts_become_a_folder_that_check_passes(
    command, jsonl, toy_data, bed_run, tmp_path
):
    denied = line(10, triples=[], denied=[BORN | {"relation": "died"}], unsure=[BORN])
    first = jsonl("a.jsonl", [*map(line, range(10)), denied, line(11, reviewed=False)])
    second = jsonl("b.jsonl", [line(0, complete=True)])
    result = command("split", first, second, f"--kb={toy_data}", f"--output={tmp_path / 'data'}")
    assert "train: 9. In dev: 2." in result.err
    assert "is reviewed: 1." in result.err and "repeats them: 1." in result.err
    train, dev = (read(tmp_path / "data" / f"{split}.jsonl") for split in ("train", "dev"))
    assert dev == [line(1), line(6)]
    assert train == [line(0, complete=True), *map(line, (2, 3, 4, 5, 7, 8, 9)), denied]
    assert [r["id"] for r in read(tmp_path / "data" / "relations.jsonl")] == ["born", "died"]
    assert command("check", tmp_path / "data", f"--checkpoint={bed_run}").status == 0


def test_the_servers_own_relations_keep_their_descriptions(command, jsonl, toy_data, tmp_path):
    fact = BORN | {"relation": "hails from", "score": 0.9}
    review = jsonl("a.jsonl", [line(n, triples=[fact], reviewed=True) for n in (1, 2)])
    words = "split", review, f"--kb={toy_data}", f"--output={tmp_path / 'data'}"
    assert "and any --relation, that the server had" in command(*words).err
    assert command(*words, "--relation=hails from: a person's home town").status == 0
    [relation] = read(tmp_path / "data" / "relations.jsonl")
    assert (relation["id"], relation["description"]) == ("hails from", "a person's home town")


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        (line(2, triples=[]), "Fewer than 2 texts have an accepted fact"),
        (
            line(2, denied=[BORN | {"tail": "t9"}]),
            ':2: entity "t9" is not in the knowledge base. G',
        ),
        (line(2, unsure=[BORN | {"head_span": [0, 99]}]), ':2: "head_span" is [0, 99]'),
        (line(2, triples=[BORN | {"Score": 0.9}]), ":2: these facts have scores"),
        ({"text": "Only text."}, ':2: "triples" is missing'),
    ],
)
def test_a_fault_leaves_no_folder(command, jsonl, toy_data, tmp_path, second, cause):
    review = jsonl("a.jsonl", [line(1), second])
    result = command("split", review, f"--kb={toy_data}", f"--output={tmp_path / 'data'}")
    assert result.status == 1 and cause in result.err and not (tmp_path / "data").exists()
