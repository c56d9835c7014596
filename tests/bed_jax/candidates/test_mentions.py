import sys

import pytest

from bed_jax.candidates.mentions import capitalised_mentions, make_finder, stanza_mentions
from factlink_core.errors import FactlinkError
from factlink_core.text.passages import split_passages


def test_capitalised_runs_are_found_alone_and_joined():
    (passage,) = split_passages("In 1901 the Bank of New York hired Vincent van Gogh.")
    assert {passage.text(*mention) for mention in capitalised_mentions(passage)} >= {
        "Bank", "Bank of New York", "New York", "Vincent", "Vincent van Gogh", "Gogh",
    }  # fmt: skip
    assert not {(0, 1), (0, 2), (1, 2)} & set(capitalised_mentions(passage))


def test_word_mentions_cover_nouns_as_well_as_names():
    (passage,) = split_passages("In 1901, Ada Moss played jazz piano with a band.")
    assert {passage.text(*mention) for mention in make_finder("words")(passage)} == {
        "Ada Moss", "played jazz piano", "played", "jazz", "piano", "band",
    }  # fmt: skip


def test_without_stanza_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "stanza", None)
    with pytest.raises(FactlinkError, match=r'pip install -e "\.\[stanza\]"'):
        make_finder("stanza")


@pytest.mark.slow
def test_without_its_model_the_error_says_how_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setenv("STANZA_RESOURCES_DIR", str(tmp_path))
    pytest.importorskip("stanza")
    with pytest.raises(FactlinkError, match=r"stanza\.download\('en'\)"):
        make_finder("stanza")


@pytest.mark.slow
def test_stanza_gives_entities_and_noun_runs():
    conll = pytest.importorskip("stanza.utils.conll").CoNLL
    sentence = "Ada Moss plays jazz piano at Bank of Arden"
    tags = ["PROPN", "PROPN", "VERB", "NOUN", "NOUN", "ADP", "PROPN", "ADP", "PROPN"]
    names = ["B-PERSON", "E-PERSON", "O", "O", "O", "O", "B-ORG", "I-ORG", "E-ORG"]
    rows = [
        f"{n}\t{word}\t_\t{tag}\t_\t_\t{n - 1}\t_\t_\tstart_char={(at := sentence.index(word))}"
        f"|end_char={at + len(word)}|ner={name}"
        for n, (word, tag, name) in enumerate(zip(sentence.split(), tags, names, strict=True), 1)
    ]

    def pipeline(text):
        document = conll.conll2doc(input_str="\n".join(rows) + "\n")
        document.text = text
        document.build_ents()
        return document

    _, passage = split_passages(f"This comes first. {sentence}")
    assert [passage.text(*mention) for mention in stanza_mentions(pipeline, passage)] == [
        "Ada Moss", "jazz piano", "Bank", "Bank of Arden", "Arden",
    ]  # fmt: skip
