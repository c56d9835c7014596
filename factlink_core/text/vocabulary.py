"""Words to token ids: whole words, or byte-pair subwords, learnt from the training text."""

import functools
import json
from collections.abc import Iterable, Sequence
from typing import Any, Self

from tokenizers import Tokenizer, models, pre_tokenizers, trainers

from factlink_core.text.passages import fold

PAD, UNK, SEP = range(3)
_SPECIAL = ["[PAD]", "[UNK]", "[SEP]"]

MAX_PIECES = 16
"""A word of more subwords, such as a hash, is read as one unknown token."""
CASES = 5
_LOWER, _TITLE, _UPPER, _MIXED, _INSIDE = range(CASES)

Token = tuple[int, int]
"""A token's id, and its case: that of its word, or a mark that it continues a word."""


class Vocabulary:
    """Tokens are folded. Letter case travels beside them, so that it does not split counts."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self.encode_word = functools.lru_cache(maxsize=1 << 17)(self._encode_word)

    @classmethod
    def learn(cls, texts: Iterable[Sequence[str]], size: int, *, subwords: bool) -> Self:
        """At most `size` tokens, each seen twice or more in `texts`, which are lists of words."""
        options: dict[str, Any] = {
            "vocab_size": size,
            "min_frequency": 2,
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
        return [token for word in words for token in self.encode_word(word)]

    def _encode_word(self, word: str) -> tuple[Token, ...]:
        pieces = [piece.id for piece in self._tokenizer.model.tokenize(fold(word)[:1000])]
        if len(pieces) > MAX_PIECES:
            pieces = [UNK]
        return (pieces[0], _case(word)), *((piece, _INSIDE) for piece in pieces[1:])


def _case(word: str) -> int:
    if word == word.lower():
        return _LOWER
    if word.istitle():
        return _TITLE
    return _UPPER if word.isupper() else _MIXED
