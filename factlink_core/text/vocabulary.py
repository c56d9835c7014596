"""Words to token ids: whole words or subwords learnt from the training text, or BERT's pieces."""

import bisect
import functools
import itertools
import json
from collections.abc import Iterable, Sequence
from typing import Any, Self

from tokenizers import Tokenizer, models, pre_tokenizers, trainers

from factlink_core.corpus.documents import Span
from factlink_core.text.passages import fold, split_words

PAD, UNK, SEP = range(3)
_SPECIAL = ["[PAD]", "[UNK]", "[SEP]"]

MAX_PIECES = 16
"""A word of more learnt subwords, such as a hash, is read as one unknown token."""
CASES = 5
_LOWER, _TITLE, _UPPER, _MIXED, _INSIDE = range(CASES)

Token = tuple[int, int]
"""A token's id, and its case: that of its word, or a mark that it continues a word."""


class Vocabulary:
    """Letter case travels beside the tokens, so that it does not split counts.

    Learnt tokens are folded. A pretrained tokenizer normalises and splits text in its own way.
    """

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._is_pretrained = tokenizer.normalizer is not None
        self._word = functools.lru_cache(maxsize=1 << 17)(self._encode_word)
        self._run = functools.lru_cache(maxsize=1 << 17)(self._encode_run)

    @classmethod
    def learn(
        cls, texts: Iterable[Sequence[str]], size: int, *, subwords: bool, min_count: int = 2
    ) -> Self:
        """At most `size` tokens, each seen `min_count` times or more in these lists of words."""
        options: dict[str, Any] = {
            "vocab_size": size,
            "min_frequency": min_count,
            "special_tokens": _SPECIAL,
            "show_progress": False,
        }
        if subwords:
            # No prefix for continuing pieces: with one, the learnt ids differ from run to run.
            tokenizer = Tokenizer(models.BPE(unk_token="[UNK]", fuse_unk=True))
            trainer: trainers.Trainer = trainers.BpeTrainer(**options)
        else:
            tokenizer = Tokenizer(models.WordLevel(unk_token="[UNK]"))
            trainer = trainers.WordLevelTrainer(**options)
        tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
        tokenizer.train_from_iterator((" ".join(map(fold, words)) for words in texts), trainer)
        return cls(tokenizer)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        return cls(Tokenizer.from_str(json.dumps(stored)))

    def to_json(self) -> dict[str, Any]:
        return json.loads(self._tokenizer.to_str())

    def __len__(self) -> int:
        return self._tokenizer.get_vocab_size()

    @property
    def tokens(self) -> list[str]:
        """In the order of their ids."""
        return [self._tokenizer.id_to_token(id_) or "" for id_ in range(len(self))]

    def id_of(self, token: str) -> int | None:
        return self._tokenizer.token_to_id(token)

    def encode(self, words: Iterable[str]) -> list[Token]:
        """For words that stand apart."""
        return [token for word in words for token in self._word(word)]

    def encode_text(self, text: str) -> list[Token]:
        if not self._is_pretrained:
            return self.encode(split_words(text))
        runs = (self._run(tuple(split_words(run))) for run in text.split())
        return [token for run in runs for word in run for token in word]

    def encode_words(self, words: Sequence[str], spans: Sequence[Span]) -> list[tuple[Token, ...]]:
        """The tokens of each word of a text, of which there is at least one."""
        if not self._is_pretrained:
            return list(map(self._word, words))
        gaps = [n for n in range(1, len(words)) if spans[n - 1][1] != spans[n][0]]
        runs = itertools.pairwise([0, *gaps, len(words)])
        return [word for start, end in runs for word in self._run(tuple(words[start:end]))]

    def _encode_run(self, words: tuple[str, ...]) -> Sequence[tuple[Token, ...]]:
        """For words with no space between: to BERT, "20°C" is one word.

        A mention needs tokens of its own, so if a word would get none, each is read apart.
        """
        if self._is_pretrained:
            ends, pieces = list(itertools.accumulate(map(len, words))), [list[int]() for _ in words]
            read = self._tokenizer.encode("".join(words), add_special_tokens=False)
            for id_, (start, _) in zip(read.ids, read.offsets, strict=True):
                pieces[bisect.bisect(ends, start)].append(id_)
            if all(pieces):
                return list(map(_tokens, words, pieces))
        return list(map(self._word, words))

    def _encode_word(self, word: str) -> tuple[Token, ...]:
        if self._is_pretrained:
            pieces = self._tokenizer.encode(word, add_special_tokens=False).ids
            return _tokens(word, pieces or [self.id_of("[UNK]") or UNK])
        pieces = [piece.id for piece in self._tokenizer.model.tokenize(fold(word)[:1000])]
        return _tokens(word, pieces if len(pieces) <= MAX_PIECES else [UNK])


def _tokens(word: str, pieces: Sequence[int]) -> tuple[Token, ...]:
    return (pieces[0], _case(word)), *((piece, _INSIDE) for piece in pieces[1:])


def _case(word: str) -> int:
    if word == word.lower():
        return _LOWER
    if word.istitle():
        return _TITLE
    return _UPPER if word.isupper() else _MIXED
