import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from reader_jax.text import windows
from reader_jax.text.tokens import Tokens, mend
from reader_jax.text.windows import pack, places, split_windows

PIECES = [
    "Ada Moss was born in Arden. ",
    "She died. ",
    "and the singer " * 9,
    "x" * 90,
    " ",
    "\n\n",
]
PIECES += ["😀", "東京都に生まれた。", "inter-\nnational ", "... ", "\u00a0", "\u200b", "\u0301"]


def split(text, subwords, size):
    return list(split_windows(text, subwords, size, lambda *_: False))


def decided_tokens(found):
    """Each window's tokens from where the one before stopped deciding. A token is its columns."""
    decided = []
    for before, window in zip([None, *found], found, strict=False):
        own, seen = list(zip(*map(np.ndarray.tolist, window.tokens), strict=True)), 0
        if before:
            starts = [n for n in range(len(own)) if decided[len(decided) - n :] == own[:n]]
            seen = max(n for n in starts if n < window.decided)
        decided += own[seen : window.decided]
    return decided


@given(st.text() | st.lists(st.sampled_from(PIECES), max_size=30).map("".join), st.integers(30, 70))
@example("", 30)
@example(" \n\t ", 30)
@example("born " * 200, 30)
@example("x" * 500, 30)
@example("😀 " * 100 + "東京" * 100, 30)
def test_windows_decide_every_token_once(subwords, text, size):
    text = mend(text)
    found, sentences = split(text, subwords, size), windows.split_sentences(text)
    whole = Tokens.join([subwords.encode(text, *sentence) for sentence in [(0, 0), *sentences]])
    assert decided_tokens(found) == list(zip(*map(np.ndarray.tolist, whole), strict=True))
    assert all(0 < w.decided <= len(w.tokens.ids) == len(w.sentences) <= size for w in found)


def test_a_window_has_whole_sentences_and_starts_with_the_last_of_the_one_before(subwords):
    sentence = "Ada Moss was born in Arden. "
    found = split(sentence * 12, subwords, 4 * len(subwords.ids_of(sentence)) + 3)
    assert [sorted(set(window.sentences)) for window in found] == [
        [0, 1, 2, 3],
        [3, 4, 5, 6],
        [6, 7, 8, 9],
        [9, 10, 11],
    ]
    assert all(window.decided == len(window.sentences) for window in found)


def test_a_window_cut_within_a_sentence_leaves_its_last_words_to_the_next(subwords):
    first, second, *_ = split("born " * 100, subwords, 32)
    assert (len(first.sentences), first.decided) == (32, 28)
    assert second.tokens.starts[0] == first.tokens.starts[20]


@pytest.mark.parametrize("text", ["born " * 40, "x" * 200], ids=["words", "one word"])
def test_a_sentence_longer_than_a_block_loses_no_letter(subwords, monkeypatch, text):
    monkeypatch.setattr(windows, "_BLOCK", 23)
    letters = {n for *_, a, b in decided_tokens(split(text, subwords, 30)) for n in range(a, b)}
    assert letters == {n for n, char in enumerate(text) if char != " "}


def test_each_packed_text_stands_between_the_marks(subwords):
    row = [subwords.encode("Ada Moss"), subwords.encode("died")]
    ids, cues, texts = pack([row], 2, 8, subwords)
    (ada, moss, died), first, last = subwords.ids_of("ada moss died"), subwords.first, subwords.last
    assert ids[0].tolist() == [first, ada, moss, last, first, died, last, subwords.pad]
    assert texts.tolist() == [[1, 1, 1, 1, 2, 2, 2, 0], [0] * 8]
    assert places(row) == [1, 5]
    assert np.flatnonzero(cues).tolist() == [1, 2, 5]
    assert cues[0, 1] == cues[0, 2] != cues[0, 5]
