"""Subwords with their places, and the cues of letter case and layout that subwords lose."""

import functools
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np
import regex
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, trainers

INNER, LOWER, TITLE, UPPER, MIXED, CASES = range(6)
"""A word's letter case, at its first subword. Its other subwords are `INNER`."""
GLUED, SPACE, LINE, PARAGRAPH, GAPS = range(5)
"""What stands before a token."""
PAD, UNK, CLS, SEP = "[PAD]", "[UNK]", "[CLS]", "[SEP]"

_SOFT_HYPHEN = "\u00ad"
_COMPOUND = "based|born|owned|led|backed|listed|run|made|built|headquartered|and|or|to"
_BROKEN_WORD = regex.compile(
    rf"(?<=\p{{Ll}})[-\u2010\u00ad]\s{{1,8}}(?!(?:{_COMPOUND})\b)(?=\p{{Ll}})"
)
_PLAIN = {"\u02bc": "'", "\u2018": "'", "\u2019": "'", "\u201c": '"', "\u201d": '"'}
_PLAIN |= dict.fromkeys("\x0b\x0c\x85\u2028", "\n")
_ODD = regex.compile(f"[{''.join(_PLAIN)}]")


class Tokens(NamedTuple):
    ids: np.ndarray
    cases: np.ndarray
    gaps: np.ndarray
    starts: np.ndarray
    ends: np.ndarray

    def cut(self, start: int, end: int | None = None) -> "Tokens":
        return Tokens(*(column[start:end] for column in self))

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls._make(map(np.concatenate, zip(*parts, strict=True)))

    def words(self) -> tuple[np.ndarray, np.ndarray]:
        """The first token of each word, and the last."""
        is_edge = np.ones(len(self.ids) + 1, bool)
        is_edge[1:-1] = self.cases[1:] != INNER
        edges = is_edge.nonzero()[0]
        return edges[:-1], edges[1:] - 1

    def locate(self, start: int, end: int) -> tuple[int, int]:
        """The range of tokens that these characters touch."""
        return int(self.ends.searchsorted(start, "right")), int(self.starts.searchsorted(end))


def mend(text: str) -> str:
    """The text with plain quotes, and with words that a line end has hyphenated made whole.

    Offsets stay: soft hyphens fill the gap, and both tokenisers and name keys pass over those.
    """
    whole = _BROKEN_WORD.sub(lambda match: _SOFT_HYPHEN * len(match[0]), text)
    return _ODD.sub(lambda match: _PLAIN[match[0]], whole)


def written(mended: str, start: int, end: int) -> str:
    """A mention's words, on one line."""
    return " ".join(mended[start:end].replace(_SOFT_HYPHEN, "").split())


class Subwords:
    """A tokenizer of BERT's kind."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer
        tokenizer.encode_special_tokens = True  # "[SEP]" in a text is text.
        marks = [tokenizer.token_to_id(mark) for mark in (PAD, UNK, CLS, SEP)]
        self.pad, self.unk, self.first, self.last = (id_ for id_ in marks if id_ is not None)
        self.ids_of = functools.lru_cache(1 << 15)(self._ids_of)

    @classmethod
    def learn(cls, texts: Iterable[str], size: int) -> Self:
        """Byte-pair subwords in lower case. Unlike WordPiece's, their training repeats exactly."""
        tokenizer = Tokenizer(models.BPE(unk_token=UNK))
        tokenizer.normalizer = normalizers.BertNormalizer()
        words = [pre_tokenizers.BertPreTokenizer(), pre_tokenizers.Metaspace()]
        tokenizer.pre_tokenizer = pre_tokenizers.Sequence(words)
        trainer = trainers.BpeTrainer(
            vocab_size=size,
            special_tokens=[PAD, UNK, CLS, SEP],
            initial_alphabet=[chr(code) for code in range(33, 127) if not chr(code).isupper()],
            limit_alphabet=128,
            show_progress=False,
        )
        tokenizer.train_from_iterator(texts, trainer)
        return cls(tokenizer)

    def encode(self, text: str, start: int = 0, end: int | None = None) -> Tokens:
        """The tokens of `text[start:end]`, with their places in the whole text."""
        encoded = self.tokenizer.encode(text[start:end], add_special_tokens=False)
        spans, words = encoded.offsets, encoded.word_ids
        ends = dict(zip(words, (start + end for _, end in spans), strict=True))
        cases, gaps = [INNER] * len(words), [GLUED] * len(words)
        for number, word in enumerate(words):
            if not number or word != words[number - 1]:
                left = start + spans[number][0]
                cases[number] = _case(text[left : ends[word]])
                gaps[number] = _gap(text[max(0, left - 8) : left])
        places = np.array(spans, np.int64).reshape(-1, 2) + start
        return Tokens(*np.array([encoded.ids, cases, gaps], np.int32), *places.T)

    def rows(self, texts: Sequence[str], length: int) -> np.ndarray:
        """The first ids of each text, padded."""
        return np.array([self.row(text, length) for text in texts], np.int32).reshape(-1, length)

    def row(self, text: str, length: int) -> list[int]:
        """A word at a time, since words come again where whole texts do not."""
        ids: list[int] = []
        for word in text.split(" ", length):
            if len(ids) >= length:
                break
            ids += self.ids_of(word)
        return ids[:length] + [self.pad] * (length - len(ids))

    def _ids_of(self, text: str) -> list[int]:
        return self.tokenizer.encode(text, add_special_tokens=False).ids


def _case(word: str) -> int:
    if word.islower() or word == word.lower():
        return LOWER
    return TITLE if word.istitle() else UPPER if word.isupper() else MIXED


def _gap(before: str) -> int:
    space = before[len(before.rstrip()) :]
    if space == " " or not before:
        return SPACE
    lines = max(space.count("\n"), space.count("\r")) + 2 * space.count("\u2029")
    return min(SPACE + lines, PARAGRAPH) if space else GLUED
