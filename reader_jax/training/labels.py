"""What a lesson says of each token and of each pair of mentions, and how surely."""

import dataclasses
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from reader_jax.linking.likeness import likenesses
from reader_jax.text.mentions import KINDS, REFERENCE, TAGS, TERM, VALUES
from reader_jax.text.tokens import INNER, Tokens
from reader_jax.training.lessons import Claim, Lesson, gap
from reader_jax.training.locating import ANY, Labelled

Cell = tuple[int, int, int]
"""A head, a tail and a relation's column."""

_UNSEEN = 0.03
"""The weight of a negative that no label speaks to: most pairs have no fact."""
_DENIED = 3.0
_ALIGNED = 0.2
"""The factor on the negatives of an aligned line, which lacks the facts that were not known."""
_CLOSE = 100
"""In characters."""
_LIKELY = 0.4
"""A fact of a higher probability is never sampled away, and may hold at other mentions too."""
_PRONOUNS = {"he", "him", "his", "she", "her", "hers", "it", "its", "himself", "herself", "itself"}
_PRONOUNS |= {"i", "me", "my", "we", "us", "our"}
_SELDOM_MARKED = frozenset(["who", "whom", "whose", "which", "where", "they", "them", "their"])
"""A corpus that marks references may still leave these out."""
_WORDS_A_DECOY = 24


class Sizes(NamedTuple):
    """The most of each that a row holds."""

    mentions: int
    pairs: int
    cells: int
    links: int


class Column(NamedTuple):
    """Where a relation is scored."""

    number: int
    is_inverse: bool = False


class Visible(NamedTuple):
    """A lesson with only those mentions that a stretch of its tokens holds."""

    lesson: Lesson
    ranges: np.ndarray
    is_decoy: np.ndarray


class PairLabels(NamedTuple):
    """Arrays by head and tail."""

    is_pair: np.ndarray
    is_needed: np.ndarray
    likeness: np.ndarray
    same: np.ndarray
    negatives: np.ndarray
    positives: np.ndarray
    bags: list[list[Cell]]


def tag_labels(lesson: Lesson, tokens: Tokens) -> np.ndarray:
    """For each word, the tags that count as right. One that may be right counts half."""
    labels = np.zeros((len(tokens.ids), TAGS), np.float32)
    labels[:, 0] = 1
    words = [
        lesson.text[a:b] for a, b in zip(tokens.starts.tolist(), tokens.ends.tolist(), strict=True)
    ]
    open_ = _SELDOM_MARKED if lesson.marks_all else _SELDOM_MARKED | _PRONOUNS
    if not lesson.marks_all:
        labels[:, [1 + kind + inner for kind in (TERM, REFERENCE) for inner in (0, len(KINDS))]] = (
            0.5
        )
    labels[[word.lower() in open_ for word in words]] = 0
    if not lesson.marks_names:
        labels[[word[:1].isupper() or word[:1].isdigit() for word in words]] = 0
    for mention in lesson.mentions:
        start, end = tokens.locate(*mention.span)
        if start < end:
            kinds = np.arange(len(KINDS)) if mention.kind == ANY else mention.kind
            labels[start:end] = 0
            labels[start, 1 + kinds] = labels[start + 1 : end, 1 + len(KINDS) + kinds] = 1
    labels[tokens.cases == INNER] = 0
    return labels


def visible(lesson: Lesson, tokens: Tokens, most: int, rng: np.random.Generator) -> Visible:
    """Decoys are added: common words as mentions, as a KB that lists them would make them."""
    start, end = tokens.starts[0], tokens.ends[-1]
    own = [(m, n) for n, m in enumerate(lesson.mentions) if start <= m.span[0] and m.span[1] <= end]
    is_whole = (tokens.cases != INNER) & (np.roll(tokens.cases, -1) != INNER)
    is_drawn = (
        is_whole
        & (tokens.ends - tokens.starts > 3)
        & (rng.random(len(is_whole)) < 2 / _WORDS_A_DECOY)
    )
    for a, b in zip(tokens.starts[is_drawn].tolist(), tokens.ends[is_drawn].tolist(), strict=True):
        word = lesson.text[a:b]
        is_free = word.islower() and word not in _SELDOM_MARKED
        if (
            lesson.marks_all
            and is_free
            and not any(m.span[0] < b and a < m.span[1] for m, _ in own)
        ):
            own.append((Labelled((a, b), TERM, f" {word}"), -1))
    located = (
        (m, n, tokens.locate(*m.span)) for m, n in sorted(own, key=lambda item: item[0].span)
    )
    kept = [item for item in located if item[2][0] < item[2][1]][:most]
    moved = {old: new for new, (_, old, _) in enumerate(kept)}
    claims = [within for c in lesson.claims if (within := _within(c, lesson, moved)).pairs]
    return Visible(
        dataclasses.replace(lesson, mentions=[item[0] for item in kept], claims=claims),
        np.array([item[2] for item in kept], np.int32).reshape(-1, 2),
        np.array([item[1] < 0 for item in kept], bool),
    )


def _within(claim: Claim, lesson: Lesson, moved: Mapping[int, int]) -> Claim:
    """If the closest of a fact's pairs are cut off, the words that state it may be, too."""
    gaps = {(a, b): gap(lesson.mentions[a], lesson.mentions[b]) for a, b in claim.pairs}
    kept = [(a, b) for a, b in claim.pairs if a in moved and b in moved]
    is_cut = kept and min(gaps[pair] for pair in kept) > max(_CLOSE, min(gaps.values()))
    return claim._replace(
        pairs=tuple((moved[a], moved[b]) for a, b in kept),
        status="unsure" if is_cut and claim.status == "triples" else claim.status,
    )


def pair_labels(
    seen: Visible, columns: Mapping[str, Column], covered: np.ndarray, unlabelled: float
) -> PairLabels:
    """`covered` says how far each relation is one that the lesson's corpus labels."""
    lesson, mentions, count = seen.lesson, seen.lesson.mentions, len(seen.ranges)
    ids: dict[str, int] = defaultdict(lambda: len(ids))
    entities = np.array(
        [ids[m.entity] if m.entity else -1 - n for n, m in enumerate(mentions)], int
    )
    is_known, is_same = entities >= 0, entities[:, None] == entities
    is_entity = np.array([mention.kind not in VALUES for mention in mentions], bool)
    is_pair = is_entity[:, None] & ~np.eye(count, dtype=bool)
    can_refer = is_known & is_entity
    is_earlier = np.tri(count, k=-1, dtype=bool) & (can_refer & ~seen.is_decoy)[:, None] & can_refer
    same = np.where(is_same, 1, -1) * is_earlier

    is_labelled = is_known & (lesson.complete | ~seen.is_decoy)
    weight = (is_labelled[:, None] & is_labelled) * np.float32(
        1.0 if lesson.complete else unlabelled * (_ALIGNED if lesson.aligned else 1)
    )
    negatives = np.maximum(
        weight[..., None] * (covered * (not lesson.annotated)).astype(np.float32),
        np.float32(_UNSEEN),
    )
    for (start, end), relations in lesson.annotated:
        within = [n for n, m in enumerate(mentions) if start <= m.span[0] < end]
        asked = [columns[id_].number for id_ in relations if id_ in columns]
        negatives[np.ix_(within, within, asked)] = 1

    positives, is_needed = np.zeros_like(negatives), same > 0
    bags, denied, graded = list[list[Cell]](), list[Cell](), dict[Cell, float]()
    for claim in lesson.claims:
        cells, probability = _cells(claim, columns, is_pair), claim.probability
        if claim.status == "denied":
            denied += cells
        elif claim.status == "triples" and probability is not None:
            graded |= dict.fromkeys(cells, probability)
        elif claim.status == "triples" and cells:
            bags.append(cells)
        for head, tail, column in cells:
            if probability is None or probability > _LIKELY:
                is_needed[head, tail] = is_needed[tail, head] = True
                # Other mentions of the two may or may not be taken to state it.
                others = is_same[head, :, None] & is_same[tail]
                negatives[others, column] *= claim.status == "denied"
    for cell in denied:
        negatives[cell] = _DENIED * (negatives[cell] > 0)
    for cell in graded.keys() - {cell for bag in bags for cell in bag}:
        positives[cell], negatives[cell] = graded[cell], 1 - graded[cell]
    alike = likenesses([lesson.text[slice(*mention.span)] for mention in mentions])
    return PairLabels(is_pair, is_needed, alike, same, negatives, positives, bags)


def _cells(claim: Claim, columns: Mapping[str, Column], is_pair: np.ndarray) -> list[Cell]:
    cells = []
    for id_ in claim.relations:
        if column := columns.get(id_.removeprefix("-")):
            step = -1 if id_.startswith("-") != column.is_inverse else 1
            pairs = (pair[::step] for pair in claim.pairs)
            cells += [(head, tail, column.number) for head, tail in pairs if is_pair[head, tail]]
    return cells


def row_labels(
    texts: Sequence[PairLabels], sizes: Sizes, relations: int, rng: np.random.Generator
) -> tuple[np.ndarray, ...]:
    """The pairs of a row, their negatives, positives, cells, bags and antecedents.

    If there are too many pairs, those with no label are sampled, and weigh more for it.
    """
    pairs = np.zeros((sizes.pairs, 3), np.int32)
    negatives, positives = np.zeros((2, sizes.pairs, relations), np.float32)
    (cells, bags), same = np.zeros((2, sizes.cells), np.int32), np.zeros(sizes.pairs, np.float32)
    needed = sum(int((text.is_pair & text.is_needed).sum()) for text in texts)
    others = sum(int(text.is_pair.sum()) for text in texts) - needed
    share = min(1.0, max(0.1, (sizes.pairs - needed) / max(1, others)))
    used = first = filled = bag = 0
    for text in texts:
        spare = rng.permutation(np.flatnonzero(text.is_pair & ~text.is_needed))
        flat = np.concatenate(
            [np.flatnonzero(text.is_pair & text.is_needed), spare[: int(share * len(spare))]]
        )
        heads, tails = at = np.divmod(flat[: sizes.pairs - used], max(1, len(text.is_pair)))
        own = slice(used, used + len(heads))
        pairs[own], same[own] = (
            np.column_stack([heads + first, tails + first, text.likeness[at]]),
            text.same[at],
        )
        weights = np.where(text.is_needed[at], 1, 1 / share).astype(np.float32)
        negatives[own], same[own] = text.negatives[at] * weights[:, None], same[own] * weights
        positives[own] = text.positives[at] * weights[:, None]
        numbers = np.full(text.is_pair.shape, -1)
        numbers[at] = np.arange(own.start, own.stop)
        for members in text.bags:
            places = [numbers[h, t] * relations + r for h, t, r in members if numbers[h, t] >= 0]
            if places and filled + len(places) <= sizes.cells:
                cells[filled : filled + len(places)], bag = places, bag + 1
                bags[filled : filled + len(places)], filled = bag, filled + len(places)
        used, first = own.stop, first + len(text.is_pair)
    return pairs, negatives, positives, cells, bags, same
