import dataclasses
import itertools

import pytest

import factlink
from factlink_core.corpus.documents import Document
from factlink_core.kb.build import empty_kb
from factlink_core.nn import precision
from reader_jax.extractor import ReaderExtractor
from reader_jax.reading import Reading

LIFE = "The singer Ada Moss was born in Brill. She died on 4 May 1961."
FACTS = {("Ad-singer", "born", "Brill"), ("Ad-singer", "died", "1961-05-04")}


@pytest.fixture
def read(extractor):
    return lambda *texts: list(extractor.extract((Document(0, text) for text in texts), 0.5))


def test_a_pronoun_has_its_persons_id_and_a_date_its_value(read):
    [found] = read(LIFE)
    assert found.facts == FACTS
    assert [(id_, LIFE[a:b]) for id_, (a, b) in found.mentions] == [
        ("Ad-singer", "Ada Moss"),
        ("Brill", "Brill"),
        ("Ad-singer", "She"),
    ]
    died = next(triple for triple in found.triples if triple.relation == "died")
    assert [LIFE[slice(*span)] for _, span in died.ends] == ["She", "4 May 1961"]
    assert (died.head_name, died.tail_type) == ("Ada Moss", "date")


@pytest.mark.parametrize("job", ["painter", "singer"])
def test_the_context_tells_namesakes_apart(read, job):
    [found] = read(f"The {job} Bo Novak likes Arden. He was born in Corby.")
    assert found.facts == {(f"Bo-{job}", "born", "Corby")}


def test_a_sentence_counts_as_read_once_the_network_has_read_it(extractor, monkeypatch):
    ticks, seen, encode = [], [], extractor.network.encode

    def watched(tokens):
        seen.append(len(ticks))
        return encode(tokens)

    monkeypatch.setattr(extractor.network, "encode", watched)
    document = Document(0, " ".join([LIFE] * 150))
    list(extractor.extract([document], 0.5, on_read=lambda: ticks.append(None)))
    assert len(ticks) == 300 and seen[0] == 0 and 0 < seen[-1] < 300


def test_a_denial_is_no_fact(read):
    [found] = read("The singer Ada Moss was not born in Brill.")
    assert found.mentions and not found.triples


def test_names_that_the_kb_lacks_come_out_only_if_asked_for(trained):
    alone, documents = ReaderExtractor(trained, empty_kb()), [Document(0, LIFE)]
    [new], [known] = (alone.extract(documents, 0.5, new_entities=on) for on in (True, False))
    assert new.facts == {
        ("new:ada_moss", "born", "new:brill"),
        ("new:ada_moss", "died", "1961-05-04"),
    }
    assert not known.triples


def test_a_broken_word_is_read_whole_and_keeps_its_span(read):
    [found] = read(text := LIFE.replace("Brill", "Br-\nill"))
    assert found.text == text and found.facts == FACTS
    assert text[slice(*dict(found.mentions)["Brill"])] == "Br-\nill"


def test_each_document_comes_out_in_order_whatever_it_holds(read):
    texts = ["", LIFE, " \n", "😀" * 99, "東京" * 99, "x" * 999, "Ada Moss " * 99, "?", LIFE]
    found, [alone] = read(*texts), read(LIFE)
    assert [document.text for document in found] == texts
    for document in found[1], found[-1]:
        assert (document.facts, document.mentions) == (alone.facts, alone.mentions)


def test_a_document_of_many_windows_has_each_mention_and_fact_once(read, trained):
    lives = list(itertools.product(["Arden", "Brill", "Corby"], range(1960, 1966))) * 2
    [found] = read(
        text := " ".join(LIFE.replace("Brill", t).replace("1961", str(y)) for t, y in lives)
    )
    assert len(trained.subwords.encode(text).ids) > 10 * trained.config.window
    assert [(id_, text[a:b]) for id_, (a, b) in found.mentions] == [
        mention
        for town, _ in lives
        for mention in (("Ad-singer", "Ada Moss"), (town, town), ("Ad-singer", "She"))
    ]
    in_a_sentence = [
        triple.fact
        for triple in found.triples
        if triple.head_span < triple.tail_span
        and "." not in text[triple.head_span[0] : triple.tail_span[0]]
    ]
    assert in_a_sentence == [
        fact
        for town, year in lives
        for fact in (("Ad-singer", "born", town), ("Ad-singer", "died", f"{year}-05-04"))
    ]


def test_each_pronoun_goes_to_its_own_person(read):
    [found] = read(f"{LIFE} The painter Bo Novak was born in Corby. He died on 4 May 1963.")
    assert found.facts == FACTS | {
        ("Bo-painter", "born", "Corby"),
        ("Bo-painter", "died", "1963-05-04"),
    }


def test_a_taggers_names_take_the_place_of_the_readers(extractor):
    document = dataclasses.replace(Document(0, LIFE.replace("Brill", "Xq")), names=((11, 19),))
    [found] = extractor.extract([document], 0.5, new_entities=True)
    assert {id_ for id_, _ in found.mentions} == {"Ad-singer"}


def test_bfloat16_finds_the_same_facts(reader_run, reader_data):
    rounding, seen = factlink.load(reader_run, reader_data, precision="bfloat16"), []
    [found] = rounding.extract(LIFE, 0.5, on_read=lambda: seen.append(precision.is_bfloat16()))
    assert found.facts == FACTS and seen == [True, True]


def test_a_document_read_in_sections_holds_few_mentions_and_loses_none(read, monkeypatch):
    text, held, hand_over = " ".join([LIFE] * 1500), [], Reading.hand_over
    [whole] = read(text)

    def watched(reading, before):
        held.append(len(reading.mentions))
        return hand_over(reading, before)

    monkeypatch.setattr("reader_jax.extractor._SECTION", 50)
    monkeypatch.setattr(Reading, "hand_over", watched)
    [in_sections] = read(text)
    assert len(held) > 20 and max(held) < len(whole.mentions) / 2
    assert in_sections.mentions == whole.mentions
    assert [t.ends for t in in_sections.triples] == [t.ends for t in whole.triples]


def test_a_kb_with_none_of_its_relations_is_refused_with_a_remedy(reader_run, jsonl, tmp_path):
    jsonl("entities.jsonl", [{"id": "a", "name": "aspirin"}])
    jsonl("relations.jsonl", [{"id": "treats", "name": "treats"}])
    with pytest.raises(factlink.FactlinkError, match="--new_relations"):
        factlink.load(reader_run, tmp_path)
