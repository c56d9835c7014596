"""Rows packed with random variants of lessons, and their labels as arrays."""

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from reader_jax.checkpoint import Relation, TrainedReader
from reader_jax.linking.candidates import DESCRIPTION_TOKENS, FEATURES, evidence
from reader_jax.model import Pairs, RelationTexts
from reader_jax.text import tokens
from reader_jax.text.mentions import TAGS
from reader_jax.text.windows import Rows, pack, places
from reader_jax.training import labels
from reader_jax.training.lessons import Lesson, relations_in
from reader_jax.training.links import CANDIDATES, LinkChoices
from reader_jax.training.sources import Source
from reader_jax.training.variants import Variants, joined, sentence_starts, vary_layout

_OTHER_RELATIONS = 48
"""How many relations with no offset a step scores, beside all that have one."""
_BY_TEXT_ALONE = 0.3
"""The factor on the negatives of those, since many of them mean nearly the same."""
_JOINED_ALIGNED = 0.7
"""Aligned lines are single sentences, but the model will read them among others."""
_JOINED, _NO_OFFSET, _REWORDED, _NO_DESCRIPTION = 0.25, 0.05, 0.1, 0.3


class Targets(NamedTuple):
    tags: Any
    """[row, time, tag]: how far each tag counts as right. A token with none is not scored."""
    negatives: Any
    """[row, pair, relation]: the weight of "this is no fact"."""
    positives: Any
    """[row, pair, relation]: the weight of "this is a fact", from labels with a probability."""
    cells: Any
    """[row, cell]: the places in `negatives` that may be facts, with its last two axes as one."""
    bags: Any
    """[row, cell]: the fact that each cell may stand for, from 1. At least one of a bag holds."""
    same: Any
    """[row, pair]: 1 if the tail is the head's antecedent, 0 if unknown, else minus its weight."""
    linked: Any
    """[row, link]: which mentions are linked."""
    present: Any
    """[row, link, candidate]"""
    chosen: Any
    """[row, link]: the right candidate, or one past the last for none."""


class Batch(NamedTuple):
    rows: Rows
    spans: Any
    pairs: Pairs
    relations: RelationTexts
    descriptions: Any
    evidence: Any
    targets: Targets
    frozen: Any = None


class _Drawn(NamedTuple):
    source: int
    lesson: Lesson
    tokens: tokens.Tokens
    is_lower: bool


class Batches:
    def __init__(self, trained: TrainedReader, sources: Sequence[Source]) -> None:
        self._trained, self._config, self._sources = trained, trained.config, sources
        self._variants = Variants(
            (own for s in sources for own in s.train), self._config.swap_names
        )
        self._links = [LinkChoices(s.kb, s.train) if s.kb is not None else None for s in sources]
        self._others: dict[str, Relation] = {
            id_: r
            for s in sources
            for id_, r in s.relations.items()
            if id_ not in trained.relations
        }
        self._wordings = {id_: own for s in sources for id_, own in s.wordings.items() if own}
        self._lessons = [
            (n, own) for n, s in enumerate(sources) for own in s.train if own.text.strip()
        ]
        encode = trained.subwords.tokenizer.encode_batch_fast
        lengths = np.array([len(e.ids) for e in encode([own.text for _, own in self._lessons])])
        repeats = np.array([sources[number].repeats for number, _ in self._lessons])
        self.tokens = int(lengths @ repeats)
        """How many an epoch has."""
        self._odds = np.cumsum(repeats * np.maximum(1, lengths / self._config.window))
        window = self._config.window
        self._sizes = labels.Sizes(
            mentions=window // 4, pairs=3 * window, cells=2 * window, links=window // 20
        )

    def draw(self, count: int, rng: np.random.Generator) -> Batch:
        config, subwords, sizes = self._config, self._trained.subwords, self._sizes
        rows = self._fill(count, rng)
        relations = self._relations([own.lesson for row in rows for own in row], rng)
        described, columns = self._reworded(relations, rng)
        weights = np.where([r.id in self._others for r in relations], _BY_TEXT_ALONE, 1).astype(
            "f4"
        )
        covered = [
            weights * [r.id in source.covered for r in relations] for source in self._sources
        ]

        tags = np.zeros((count, config.window, TAGS), np.float32)
        spans = np.zeros((count, sizes.mentions, 2), np.int32)
        linked, chosen = np.zeros((2, count, sizes.links), np.int32)
        present = np.zeros((count, sizes.links, CANDIDATES), bool)
        descriptions = np.full((*present.shape, DESCRIPTION_TOKENS), subwords.pad, np.int32)
        features = np.zeros((*present.shape, FEATURES), np.float32)
        pair_labels = []
        for number, row in enumerate(rows):
            texts, used, links = [], 0, 0
            for own, offset in zip(row, places([own.tokens for own in row]), strict=True):
                tags[number, offset : offset + len(own.tokens.ids)] = labels.tag_labels(
                    own.lesson, own.tokens
                )
                seen = labels.visible(own.lesson, own.tokens, sizes.mentions - used, rng)
                texts.append(
                    labels.pair_labels(seen, columns, covered[own.source], config.unlabelled_weight)
                )
                spans[number, used : used + len(seen.ranges)] = seen.ranges + offset
                choices = self._links[own.source]
                for n, mention in enumerate(seen.lesson.mentions):
                    if not (choices and mention.name and links < sizes.links):
                        continue
                    found, chosen[number, links] = choices.draw(mention, rng, own.is_lower)
                    if found:
                        at = number, links, slice(len(found))
                        descriptions[at], features[at] = evidence(
                            found, own.tokens.ids.tolist(), seen.ranges[n], subwords
                        )
                        present[at], linked[number, links], links = True, used + n, links + 1
                used += len(seen.ranges)
            pair_labels.append(labels.row_labels(texts, sizes, len(relations), rng))
        pairs, negatives, positives, cells, bags, same = map(
            np.stack, zip(*pair_labels, strict=True)
        )

        packed = pack([[own.tokens for own in row] for row in rows], count, config.window, subwords)
        packed.ids[(packed.cues > 0) & (rng.random(packed.ids.shape) < config.token_dropout)] = (
            subwords.unk
        )
        targets = Targets(tags, negatives, positives, cells, bags, same, linked, present, chosen)
        return Batch(
            packed,
            spans,
            Pairs(*np.moveaxis(pairs, -1, 0)),
            described,
            descriptions,
            features,
            targets,
        )

    def _fill(self, count: int, rng: np.random.Generator) -> list[list[_Drawn]]:
        """The longest texts go in first. One that fits no row is cut to the room that is left."""
        size, drawn = self._config.window, list[_Drawn]()
        while sum(min(size, len(own.tokens.ids) + 2) for own in drawn) < count * size:
            drawn.append(self._draw(rng))
        rows, room = [list[_Drawn]() for _ in range(count)], np.full(count, size - 2)
        for own in [*sorted(drawn[:-1], key=lambda own: -len(own.tokens.ids)), drawn[-1]]:
            fits = np.flatnonzero(room >= len(own.tokens.ids))
            row = fits[room[fits].argmin()] if len(fits) else room.argmax()
            part = own if len(fits) else _cut(own, room[row], room[row] > size // 2, rng)
            if len(part.tokens.ids):
                rows[row].append(part)
                room[row] -= len(rows[row][-1].tokens.ids) + 2
        return rows

    def _draw(self, rng: np.random.Generator) -> _Drawn:
        source, lesson = self._lessons[self._odds.searchsorted(rng.random() * self._odds[-1])]
        lesson, others = self._variants.vary(lesson, rng), self._sources[source].train
        while (
            (lesson.complete or lesson.aligned)
            and len(lesson.text) < 2 * self._config.window
            and rng.random() < (_JOINED_ALIGNED if lesson.aligned else _JOINED)
        ):
            other = self._variants.vary(others[rng.integers(len(others))], rng)
            is_whole = other.complete and other.marks_all and lesson.marks_all
            if (other.aligned if lesson.aligned else is_whole) and other.stands_alone:
                lesson = joined(lesson, other, (" ", "\n", "\n\n")[rng.integers(3)])
        own, case = vary_layout(self._trained.subwords.encode(lesson.text), lesson.text, rng)
        return _Drawn(source, lesson, own, case == tokens.LOWER)

    def _relations(self, lessons: Sequence[Lesson], rng: np.random.Generator) -> list[Relation]:
        used = (id_ for lesson in lessons for id_ in relations_in(lesson) if id_ in self._others)
        ids = list(self._others)
        spare = (ids[number] for number in rng.permutation(len(ids))[:_OTHER_RELATIONS])
        others = list(dict.fromkeys(itertools.chain(used, spare)))[:_OTHER_RELATIONS]
        return [*self._trained.relations.values(), *(self._others[id_] for id_ in others)]

    def _reworded(
        self, relations: Sequence[Relation], rng: np.random.Generator
    ) -> tuple[RelationTexts, dict[str, labels.Column]]:
        """Some lose their offsets, or come in other words, as a user's own relations would."""
        shown, columns = list(relations), {}
        for number, (id_, *_) in enumerate(relations):
            columns[id_] = labels.Column(number)
            share = 0.5 if id_ in self._others else _REWORDED
            if (wordings := self._wordings.get(id_)) and rng.random() < share:
                name, description, is_inverse = wordings[rng.integers(len(wordings))]
                shown[number] = Relation("", name, description * (rng.random() > _NO_DESCRIPTION))
                columns[id_] = labels.Column(number, is_inverse)
        described = self._trained.texts_of(shown)
        described.offsets[rng.random(len(relations)) < _NO_OFFSET] = -1
        return described, columns


def _cut(own: _Drawn, size: int, anywhere: bool, rng: np.random.Generator) -> _Drawn:
    """Whole sentences, unless one is too long and may be cut `anywhere`. The start is favoured."""
    edges, total = sentence_starts(own.tokens, own.lesson.text), len(own.tokens.ids)
    if anywhere and max(np.diff([0, *edges, total])) > size:
        edges = np.flatnonzero(own.tokens.gaps != tokens.GLUED)[1:].tolist()
    starts = [0, *(edge for edge in edges if edge <= total - size // 2)]
    start = 0 if rng.random() * total < size else starts[rng.integers(len(starts))]
    stops = [edge for edge in (*edges, total) if start < edge <= start + size]
    return own._replace(tokens=own.tokens.cut(start, max(stops, default=start + size * anywhere)))
