import pytest

from factlink_core.corpus.documents import (
    Document,
    Triple,
    read_corpus,
    require_known,
    write_corpus,
)
from factlink_core.errors import FactlinkError

TRIPLE = {"head": "a", "relation": "r", "tail": "b"}


def test_a_written_corpus_reads_back(tmp_path):
    documents = [
        Document("x", "😀 a b", (Triple("a", "r", "b", (2, 3), (4, 5)), Triple("b", "r", "a"))),
        Document(7, ""),
    ]
    write_corpus(tmp_path / "c.jsonl.gz", documents)
    assert read_corpus(tmp_path / "c.jsonl.gz") == documents


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"triples": []}, '"text" is missing'),
        ({"text": "ab"}, '"triples" is missing'),
        ({"text": "ab", "triples": [["a", "r", "b"]]}, "a triple is not a JSON object"),
        ({"text": "ab", "triples": [{"head": "a", "tail": "b"}]}, '"relation" is missing'),
        ({"text": "ab", "triples": [TRIPLE | {"head_span": [1, 3]}]}, '"head_span" is .* not fit'),
        ({"text": "ab", "triples": [TRIPLE | {"tail_span": [1, 1]}]}, '"tail_span" is .* not fit'),
    ],
)
def test_a_bad_line_is_named(jsonl, record, message):
    with pytest.raises(FactlinkError, match=f"c.jsonl:2: {message}"):
        read_corpus(jsonl("c.jsonl", [{"text": "", "triples": []}, record]))


def test_whole_numbers_with_a_point_are_offsets(jsonl):
    record = {"text": "ab", "triples": [TRIPLE | {"head_span": [0.0, 2.0]}]}
    (document,) = read_corpus(jsonl("c.jsonl", [record]))
    assert document.text[slice(*document.triples[0].head_span)] == "ab"


def test_unknown_ids_are_named(jsonl):
    documents = read_corpus(jsonl("c.jsonl", [{"text": "ab", "triples": [TRIPLE]}]))
    require_known(documents, {"a", "b"}, ())
    with pytest.raises(FactlinkError, match=r'c.jsonl:1: entity "b" is not in'):
        require_known(documents, {"a"}, ())
    with pytest.raises(FactlinkError, match=r'c.jsonl:1: relation "r" is not in'):
        require_known(documents, {"a", "b"}, {"s"})
