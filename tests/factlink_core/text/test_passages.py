import pytest
from hypothesis import given
from hypothesis import strategies as st

from factlink_core.text.passages import OVERLAP, WINDOW, name_key, split_passages, split_words

PIECES = st.sampled_from(
    ["Ab", "c", " ", ". ", "\n\n", "\r\n", "İ", "😀", "e\u0301", '"', "U.S. ", "(", "D\u00a0. "]
)


def sentences(text):
    return [passage.text(0, len(passage.words)) for passage in split_passages(text)]


@given(st.one_of(st.text(), st.lists(PIECES, max_size=400).map("".join)))
def test_every_visible_letter_is_in_a_passage_at_its_offset(text):
    covered = set()
    for passage in split_passages(text):
        assert 0 < len(passage.words) <= WINDOW
        assert [text[a:b] for a, b in passage.spans] == list(passage.words)
        covered.update(i for a, b in passage.spans for i in range(a, b))
    assert covered >= {i for i, character in enumerate(text) if character.isalnum()}


def test_words_of_a_long_sentence_that_are_near_share_a_window():
    windows = [set(p.words) for p in split_passages(" ".join(f"w{i}" for i in range(1000)))]
    assert all(
        any({f"w{i}", f"w{i + OVERLAP}"} <= w for w in windows) for i in range(1000 - OVERLAP)
    )


def test_a_long_text_splits_as_its_parts_do():
    parts = [f"Dr. Moss of St. Louis wrote book number {i}." for i in range(3000)]
    assert sentences(" ".join(parts)) == parts


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_line_ends_do_not_change_the_sentences(end):
    text = "A heading\n\nAda was born\nin Arden. She left.\n".replace("\n", end)
    assert [s.split() for s in sentences(text)] == [
        ["A", "heading"],
        ["Ada", "was", "born", "in", "Arden."],
        ["She", "left."],
    ]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("İstanbul", "istanbul"),
        ("Krako\u0301w", "KRAKÓW"),
        ("Mr. Nobody", "mr  nobody"),
        ("War\u00adsa\u2060w", "warsaw"),
    ],
)
def test_spellings_share_a_key(first, second):
    assert name_key(first) == name_key(second)


def test_an_accent_stays_with_its_word_and_a_footnote_mark_does_not():
    assert split_words("Cafe\u0301, ok¹") == ["Cafe\u0301", ",", "ok", "¹"]


@pytest.mark.parametrize("around", ['"{}"', "({})", 'He is 6" tall. {} It is 5" wide.'])
def test_quotes_and_brackets_do_not_merge_sentences(around):
    found = sentences(
        around.format("Ada was born in Arden. Bo was born in Brill. Cy died in Corby.")
    )
    assert "Bo was born in Brill." in found


@pytest.mark.parametrize("bullet", ["", "- "])
def test_lines_with_no_full_stop_are_sentences(bullet):
    lines = [f"{bullet}Ada was born in Arden", f"{bullet}Bo was born in Brill"]
    assert sentences("\n".join(lines)) == lines


@pytest.mark.parametrize(
    "sentence",
    [
        "Panic! at the Disco was formed in Las Vegas.",
        "Node.JS was made by Joyent.",
        "Ada Moss was born in\nArden.",
        "Ada Moss (b. 3 May 1920; pron. Mos) was born in Arden.",
    ],
)
def test_a_sentence_stays_whole(sentence):
    assert sentences(f"It rained. {sentence} It snowed.")[1] == sentence


def test_joined_sentences_stay_within_a_paragraph_and_a_window():
    text = "Ada came. She left.\r\n\r\n" + "It rained all day. " * 30
    passages = list(split_passages(text, join=True))
    assert [len(passage.words) for passage in passages] == [6, 125, 25]
    assert [word for passage in passages for word in passage.words] == split_words(text)


@given(st.text(st.characters(max_codepoint=127)))
def test_ascii_takes_a_short_cut_to_the_same_words(text):
    unseen = " \u200b"
    assert split_words(text) == split_words(text + unseen)
    assert name_key(text) == name_key(text + unseen)
