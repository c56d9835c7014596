import pytest
from hypothesis import given
from hypothesis import strategies as st

from reader_jax.text import tokens
from reader_jax.text.tokens import mend, written

PIECES = ["inter", "Ada", "based", "-", "\u00ad", "\u2010", "\n", "\r\n", " ", "’", "\x0c", "😀"]


@given(st.text() | st.lists(st.sampled_from(PIECES)).map("".join))
def test_mending_keeps_every_letter_in_its_place(text):
    mended = mend(text)
    assert len(mended) == len(text)
    assert all(a == b for a, b in zip(text, mended, strict=True) if a.isalnum() and a != "\u02bc")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("inter-\nnational", "international"),
        ("inter\u00ad\r\n  national", "international"),
        ("Arden-\nbased", "Arden- based"),
        ("pre- and post-war", "pre- and post-war"),
        ("Rolls-\nRoyce", "Rolls- Royce"),
        ("O’Neill “Jr”", 'O\'Neill "Jr"'),
    ],
)
def test_only_a_word_that_a_line_end_broke_is_made_whole(text, words):
    assert written(mend(text), 0, len(text)) == words


def test_a_mended_word_has_the_whole_words_token_and_the_broken_ones_span(subwords):
    own = subwords.encode(mend("the inter-\nnational singer"))
    assert own.ids.tolist() == subwords.ids_of("the international singer")
    assert (own.starts[1], own.ends[1]) == (4, 19)


def test_case_and_layout_are_cues_at_a_words_first_subword(subwords):
    own = subwords.encode("Ada MOSS\nwas\r\n\r\nboRn, xy")
    is_first = own.cases != tokens.INNER
    assert list(zip(own.cases[is_first], own.gaps[is_first], strict=True)) == [
        (tokens.TITLE, tokens.SPACE),
        (tokens.UPPER, tokens.SPACE),
        (tokens.LOWER, tokens.LINE),
        (tokens.MIXED, tokens.PARAGRAPH),
        (tokens.LOWER, tokens.GLUED),
        (tokens.LOWER, tokens.SPACE),
    ]
    assert own.ids[:4].tolist() == subwords.ids_of("ada moss was born")


def test_a_part_of_a_text_has_its_places_in_the_whole(subwords):
    text = "😀 Ada Moss was born"
    own = subwords.encode(text, 6, 14)
    assert [text[a:b] for a, b in zip(own.starts, own.ends, strict=True)] == ["Moss", "was"]
    assert [own.locate(*span) for span in ((6, 10), (8, 12), (10, 11))] == [(0, 1), (0, 2), (1, 1)]


def test_the_marks_in_a_text_are_text(subwords):
    ids = subwords.encode("[CLS] [SEP] [PAD]").ids.tolist()
    assert {subwords.first, subwords.last, subwords.pad}.isdisjoint(ids)


@given(text=st.lists(st.sampled_from([*PIECES, ",", "singer"])).map("".join))
def test_a_row_has_the_first_ids_of_the_whole_text(subwords, text):
    assert subwords.row(text, 4) == [*subwords.ids_of(text), *[subwords.pad] * 4][:4]
