"""Fixed word vectors: read from GloVe or word2vec text, or trained on the corpus by skip-gram."""

import dataclasses
import functools
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from jaxtyping import Float

from factlink_core.errors import FactlinkError
from factlink_core.extras import import_extra
from factlink_core.io import files
from factlink_core.io.download import fetch_archive
from factlink_core.text.passages import fold
from factlink_core.text.vocabulary import Vocabulary

_GLOVE, _GLOVE_WIDTHS = "https://nlp.stanford.edu/data/", (50, 100, 200, 300)


@dataclasses.dataclass(frozen=True)
class Vectors:
    words: list[str]
    table: Float[np.ndarray, "word width"]

    @functools.cached_property
    def _rows(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}

    def __getitem__(self, token: str) -> Float[np.ndarray, " width"]:
        """The token's vector or else the mean of its joined words', and zero if there is none."""
        if token in self._rows:
            return self.table[self._rows[token]]
        rows = [self._rows[word] for word in token.split("_") if word in self._rows]
        return self.table[rows].sum(axis=0) / max(1, len(rows))


def no_vectors(width: int) -> Vectors:
    return Vectors([""], np.zeros((1, width), np.float32))


def fetch_glove(width: int) -> Path:
    """GloVe 6B (Pennington et al. 2014), from the user's cache."""
    remedy = "For vectors of your own, add --set vectors=FILE; for random ones, --set vectors=."
    if width not in _GLOVE_WIDTHS:
        widths = ", ".join(map(str, _GLOVE_WIDTHS))
        raise FactlinkError(f"word_width is {width}, and GloVe has only {widths}. {remedy}")
    try:
        return fetch_archive(_GLOVE, "glove.6B.zip", "glove") / f"glove.6B.{width}d.txt"
    except FactlinkError as error:
        raise FactlinkError(f"{error} {remedy}") from error


def read_vectors(path: Path, width: int = 0) -> Vectors:
    """A word and its numbers on each line. Of words that fold alike, the first is kept.

    With no `width`, the first line tells it.
    """
    rows: dict[str, np.ndarray] = {}
    for number, line in enumerate(files.read_lines(path), 1):
        columns = line.strip(" \t\r\n").replace("\t", " ").split(" ")
        is_header = not rows and len(columns) == 2 and all(map(str.isdigit, columns))
        if columns == [""] or is_header:
            continue
        place, found = f"{files.label(path)}:{number}", len(columns) - 1
        width = width or max(found, 1)
        # Some of GloVe's words hold a space, so only the first line can be too long.
        if found < width or (found > width and not rows):
            raise FactlinkError(
                f"{place}: the vector has {found} numbers, and word_width is {width}. "
                f"If all lines are so, add --set word_width={found}."
            )
        try:
            vector = np.asarray_chkfinite(columns[-width:], np.float32)
        except ValueError as error:
            raise FactlinkError(f"{place}: {error}. Fix or remove the line.") from error
        rows.setdefault(fold("_".join(columns[:-width])), vector)
    if not rows:
        raise FactlinkError(f"{files.label(path)}: there is no vector in it. Check the file.")
    return Vectors(list(rows), np.stack(list(rows.values())))


def train_skipgram(sentences: Sequence[Sequence[str]], width: int, seed: int) -> Vectors:
    """word2vec, on one thread and with a fixed hash, so that a resumed run gets the same."""
    models = import_extra("gensim.models", "skipgram", "vectors=skipgram")
    trained = models.Word2Vec(
        sentences,
        vector_size=width,
        sg=1,
        min_count=2,
        seed=seed,
        workers=1,
        hashfxn=lambda word: zlib.crc32(word.encode()),
    )
    return Vectors(list(trained.wv.index_to_key), trained.wv.vectors)


def with_vectors(table: Any, path: Path, vocabulary: Vocabulary) -> np.ndarray:
    """The embeddings, where each whole word's first numbers are its vector's, on their scale."""
    table, vectors = np.array(table), read_vectors(path)
    width = min(table.shape[1], vectors.table.shape[1])
    scaled = (vectors.table - vectors.table.mean(axis=0))[:, :width]
    scaled *= 1.5 * table.std() / max(scaled.std(), 1e-6)
    for word, vector in zip(vectors.words, scaled, strict=True):
        if (id_ := vocabulary.id_of(word)) is not None:
            table[id_] *= 0.3
            table[id_, :width] = vector
    return table
