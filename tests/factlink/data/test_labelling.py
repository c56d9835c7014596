import pytest

from factlink.data.labelling import SPLITS, label_sentences, write_data_folder
from factlink_core.corpus.documents import Document, read_corpus
from factlink_core.errors import FactlinkError
from factlink_core.kb.build import open_kb
from factlink_core.text.passages import name_key

NAMES = {
    "ada": "Ada",
    "g": "Ste. Genevieve",
    "y": "Yahoo!",
    "york": "York",
    "ny": "New York",
    "p1": "Paris",
    "p2": "Paris",
}
FACTS = [("ada", "worksFor", "y"), ("ada", "in", "g"), ("ada", "in", "york"), ("ada", "in", "p2")]


@pytest.fixture
def kb(jsonl):
    return open_kb(jsonl("e.jsonl", [{"id": id_, "name": name} for id_, name in NAMES.items()]))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ada slept, and then ADA joined Yahoo! in 2001.", [("y", "ADA", "Yahoo!")]),
        ("😀 Ada left\r\nParis.", [("p2", "Ada", "Paris")]),
        ("Ada left New York.", []),
        ("Ada lives in Ste. Genevieve today.", [("g", "Ada", "Ste. Genevieve")]),
        ("Ada is no yahoo.", []),
        ("ada left york", [("york", "ada", "york")]),
    ],
)
def test_a_fact_gets_the_closest_whole_names(kb, text, expected):
    (sentence,) = label_sentences([Document("d", text)], kb, FACTS)
    found = [(t.tail, *(sentence.text[slice(*s)] for _, s in t.ends)) for t in sentence.triples]
    assert found == expected


def test_splits_share_no_sentence_and_each_has_negatives(kb, tmp_path):
    text = " ".join(f"Ada joined Yahoo in {n}. It rained in {n}." for n in range(20))
    sentences = label_sentences(
        [Document(1, text), Document(2, text.replace(" in", ", in"))], kb, FACTS
    )
    counts, found = write_data_folder(tmp_path / "data", sentences, kb, {})
    splits = [read_corpus(tmp_path / "data" / f"{split}.jsonl") for split in SPLITS]
    assert len({name_key(d.text) for split in splits for d in split}) == counts.total() == 40
    assert [sum(not d.triples for d in split) for split in splits] == [16, 2, 2]
    written = open_kb(tmp_path / "data")
    assert (list(written), written.relations["worksFor"].name) == (list(kb), "works for")
    assert found == {FACTS[0]}


def test_too_few_facts_are_refused(kb, tmp_path):
    sentences = label_sentences([Document(1, "Ada left York.")], kb, FACTS)
    with pytest.raises(FactlinkError, match="Fewer than 3"):
        write_data_folder(tmp_path, sentences, kb, {})


def test_a_minus_makes_a_sentence_distinct(kb):
    texts = ["York had -5 today.", "York had 5 today.", "york had -5 today"]
    labelled = label_sentences([Document(n, text) for n, text in enumerate(texts)], kb, FACTS)
    assert [sentence.text for sentence in labelled] == texts[:2]
