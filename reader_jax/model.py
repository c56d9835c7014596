"""The network: one encoding of a row of texts, and the heads that read it."""

import functools
import operator
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from factlink_core.nn import precision
from factlink_core.nn.batching import MASKED
from factlink_core.nn.bert import Bert, BertShape, gelu
from factlink_core.nn.modern_bert import ModernBert, ModernBertShape
from factlink_core.nn.products import matmul
from reader_jax.config import HEAD_SIZE, ReaderConfig
from reader_jax.text.mentions import TAGS
from reader_jax.text.tokens import CASES, GAPS
from reader_jax.text.windows import Rows

LIKENESSES = 4
"""How many ways two names can be alike: see `linking.likeness`."""
_HEADS, _BESIDE = 4, 2
_SENSE = 128
"""The width in which mentions meet each other, and descriptions."""
_STEPS = 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 128


class Pairs(NamedTuple):
    """Blocks of ordered pairs of mentions. A block lies within a row, and a pair within a text."""

    heads: Int[Any, "block pair"]
    tails: Int[Any, "block pair"]
    likeness: Int[Any, "block pair"]
    rows: Int[Any, " block"] | None = None
    """By default, each row has one block. Several devices can then share the rows."""


class RelationTexts(NamedTuple):
    names: Int[Any, "relation token"]
    descriptions: Int[Any, "relation token"]
    offsets: Int[Any, " relation"]
    """The row of each one's learnt offset. One that is read from its text alone has -1."""


class Meanings(NamedTuple):
    """Texts as vectors: the weighted mean of their words' embeddings, and a learnt vector."""

    words: Float[Any, "... hidden"]
    sense: Float[Any, "... width"]


class Role(NamedTuple):
    """What each mention brings to a pair, as its head or as its tail."""

    attention: Float[Any, "row head mention time"]
    start: Int[Any, "row mention"]
    term: Float[Any, "row mention width"]
    gate: Float[Any, "row mention width"]
    relations: Float[Any, "row mention relation"]
    """How well the words that it attends to match each relation's name."""
    sense: Float[Any, "row mention sense"]
    """A later mention's as a head, times an earlier one's as a tail, says if they are the same."""


class Mentions(NamedTuple):
    as_head: Role
    as_tail: Role
    values: Float[Any, "row head time size"]
    about: Meanings
    """What the text says of each mention, to set against descriptions."""
    unlinked: Float[Any, "row mention"]
    """The logit of "none of the candidates"."""


class Related(NamedTuple):
    relations: Float[Any, "block pair relation"]
    same: Float[Any, "block pair"]
    """The logit that the head stands for the same entity as the tail, against 0 for none."""


class Reader(nn.Module):
    config: ReaderConfig
    shape: BertShape
    relations: int
    pad: int

    def setup(self) -> None:
        hidden, width = self.shape.hidden_size, self.config.pair_width
        shape = self.shape
        self.pretrained = (
            ModernBert(shape) if isinstance(shape, ModernBertShape) else Bert(shape, 0.0)
        )
        self.cues = nn.Embed(1 + CASES * GAPS, hidden, embedding_init=nn.initializers.zeros)
        self.neighbours = Neighbours()
        self.tagger = _two_layers(width, TAGS)
        self.pairs = PairReader(self.config, hidden)
        self.word_weight = nn.Dense(1, kernel_init=nn.initializers.zeros)
        self.relation_sense = _two_layers(2 * width, width + 1)
        self.offsets = self.param("offsets", nn.initializers.zeros, (self.relations, width + 1))
        self.entity_sense = _two_layers(2 * _SENSE, _SENSE)
        self.link_hidden, self.link_logit = nn.Dense(64), nn.Dense(1)

    def encode(self, rows: Rows) -> tuple[Float[Array, "b t hidden"], Float[Array, "b t tag"]]:
        """The tokens' states, and the logits of their tags."""
        added, bias = self.cues(rows.cues), jnp.zeros(())
        if not self.config.pretrained:  # Word order takes long to learn from positions alone.
            is_word = (rows.cues > 0)[..., None]  # The two marks between texts keep them apart.
            added += self.neighbours((self.pretrained.word[rows.ids] + added) * is_word) * is_word
            index, heads = jnp.arange(rows.ids.shape[1]), self.shape.num_attention_heads
            slopes = 2.0 ** -(8 * jnp.arange(heads) / heads)
            bias = -slopes[:, None, None] * jnp.abs(index[:, None] - index)
        with jax.named_scope("encoder"):
            if isinstance(self.pretrained, ModernBert):  # It sees letter case by itself.
                states = self.pretrained(rows.ids, rows.texts) + added
            else:
                states = self.pretrained(rows.ids, rows.texts, added=added, bias=bias)
        return states, self.tagger(states)

    def read_mentions(
        self,
        rows: Rows,
        states: Float[Array, "row time hidden"],
        spans: Int[Array, "row mention 2"],
        relations: Meanings,
        training: bool = False,
    ) -> Mentions:
        words = self._words(rows.ids)
        return self.pairs.read_mentions(states, words, rows.texts, spans, relations, training)

    def relate(self, mentions: Mentions, pairs: Pairs, relations: Meanings) -> Related:
        return self.pairs.relate(mentions, pairs, relations)

    def describe_relations(self, texts: RelationTexts) -> Meanings:
        """The last column of `sense` is the relation's bias."""
        name, description = self._bag(texts.names), self._bag(texts.descriptions)
        offsets = jnp.where(texts.offsets[:, None] >= 0, self.offsets[texts.offsets], 0)
        both = jnp.concatenate([name, description], axis=-1) * name.shape[-1] ** 0.5
        return Meanings(name, 0.3 * self.relation_sense(both) + 3 * offsets)

    def link(
        self,
        about: Meanings,
        descriptions: Int[Array, "... token"],
        evidence: Float[Array, "... feature"],
    ) -> Float[Array, "..."]:
        """Each candidate's logit. The first feature is its prior, which always counts for it."""
        words = self._bag(descriptions)
        sense = self.entity_sense(words * words.shape[-1] ** 0.5)
        fits = jnp.stack(
            [4 * (about.words * words).sum(-1), (about.sense * sense).mean(-1) * 4], -1
        )
        hidden = gelu(self.link_hidden(jnp.concatenate([fits, evidence[..., 1:]], axis=-1)))
        return self.link_logit(hidden)[..., 0] + fits.sum(axis=-1) + evidence[..., 0]

    def _words(self, ids: Int[Array, "..."]) -> Float[Array, "... hidden"]:
        return _unit(jax.lax.stop_gradient(self.pretrained.word)[ids])

    def _bag(self, ids: Int[Array, "... token"]) -> Float[Array, "... hidden"]:
        words = jax.lax.stop_gradient(self.pretrained.word)[ids]
        weights = nn.softplus(10 * self.word_weight(words)[..., 0]) * (ids != self.pad)
        return _unit(jnp.einsum("...t,...th->...h", weights, words))


class Neighbours(nn.Module):
    """A convolution of each channel on its own. As a sum of shifts, it beats XLA's on a CPU."""

    @nn.compact
    def __call__(self, x: Float[Array, "row time hidden"]) -> Float[Array, "row time hidden"]:
        taps = self.param("taps", nn.initializers.lecun_normal(), (2 * _BESIDE + 1, x.shape[-1]))
        padded = jnp.pad(x, ((0, 0), (_BESIDE, _BESIDE), (0, 0)))
        shifts = (tap * padded[:, n : n + x.shape[1]] for n, tap in enumerate(taps))
        return functools.reduce(jnp.add, shifts)


class PairReader(nn.Module):
    """Each mention attends to its text as a head and as a tail. A pair reads where both do."""

    config: ReaderConfig
    hidden: int

    def setup(self) -> None:
        dense, width, heads = precision.Dense, self.config.pair_width, 2 * _HEADS + 1
        self.drop, self.mention = nn.Dropout(self.config.dropout), dense(self.hidden)
        self.mention_norm, self.pair_norm = (nn.LayerNorm(name=f"LayerNorm_{n}") for n in (0, 1))
        self.query, self.key = dense(heads * HEAD_SIZE), dense(heads * HEAD_SIZE)
        self.near = nn.Dense(heads, kernel_init=nn.initializers.zeros)
        self.values = dense(_HEADS * HEAD_SIZE)
        self.head, self.head_gate, self.seeks = dense(width), dense(width), dense(_SENSE)
        self.tail, self.tail_gate, self.offers = dense(width), dense(width), dense(_SENSE)
        self.word_scale = self.param("word_scale", nn.initializers.ones, (2,))
        self.context, self.deeper, self.same = dense(width), dense(width), nn.Dense(1)
        self.about, self.gathered, self.unlinked = dense(_SENSE), dense(_SENSE), dense(1)

    def read_mentions(
        self,
        states: Float[Array, "row time hidden"],
        words: Float[Array, "row time hidden"],
        texts: Int[Array, "row time"],
        spans: Int[Array, "row mention 2"],
        relations: Meanings,
        training: bool,
    ) -> Mentions:
        index, start, last = jnp.arange(states.shape[1]), spans[..., :1], spans[..., 1:] - 1
        inside = (start <= index) & (index <= last)
        pools = jnp.stack([index == start, index == last, inside / (last - start + 1).clip(1)], 2)
        ends = matmul(pools.reshape(len(pools), -1, len(index)), states).reshape(
            *spans.shape[:2], -1
        )
        x = self.mention_norm(self.mention(self.drop(ends, deterministic=not training)))

        visible = texts[:, None] == jnp.take_along_axis(texts, spans[..., 0], axis=1)[..., None]
        distance = jnp.where(index < start, index - start, jnp.maximum(index - last, 0))
        attention = self._attend(x, states, distance, visible)
        as_head, as_tail, to_link = attention[:, :_HEADS], attention[:, _HEADS:-1], attention[:, -1]
        said = [(a * ~inside) @ words for a in (as_head[:, 0], as_tail[:, 0], to_link)]
        matches = [8 * self.word_scale[n] * said[n] @ relations.words.T for n in (0, 1)]
        seeks, offers = (layer(x) / _SENSE**0.25 for layer in (self.seeks, self.offers))
        return Mentions(
            Role(as_head, spans[..., 0], self.head(x), self.head_gate(x), matches[0], seeks),
            Role(as_tail, spans[..., 0], self.tail(x), self.tail_gate(x), matches[1], offers),
            _split(self.values(states)),
            Meanings(said[2], self.about(x) + self.gathered(matmul(to_link, states))),
            0.3 * self.unlinked(x)[..., 0],
        )

    def relate(self, mentions: Mentions, pairs: Pairs, relations: Meanings) -> Related:
        rows = pairs.rows
        head = _taken(mentions.as_head, rows, pairs.heads)
        tail = _taken(mentions.as_tail, rows, pairs.tails)
        both, values = head.attention * tail.attention, mentions.values
        context = matmul(both, values if rows is None else values[rows])
        context /= both.sum(axis=-1, keepdims=True) + 1e-8
        cues = [
            context.swapaxes(1, 2).reshape(*pairs.heads.shape, -1),
            _bucket(tail.start - head.start),
            _bucket(pairs.tails - pairs.heads),
            4 * nn.one_hot(pairs.likeness, LIKENESSES),
        ]
        x = head.term + tail.term + head.gate * tail.gate
        x = gelu(self.pair_norm(x + self.context(jnp.concatenate(cues, axis=-1))))
        x += gelu(self.deeper(x))
        senses, biases = relations.sense[:, :-1] * (2 / x.shape[-1] ** 0.5), relations.sense[:, -1]
        logits = matmul(x.reshape(-1, x.shape[-1]), senses.T).reshape(*x.shape[:2], -1) + biases
        same = self.same(x)[..., 0] + (head.sense * tail.sense).sum(axis=-1)
        return Related(logits + head.relations + tail.relations - 7, same)

    def _attend(
        self,
        mentions: Float[Array, "row mention hidden"],
        states: Float[Array, "row time hidden"],
        distance: Int[Array, "row mention time"],
        visible: Bool[Array, "row mention time"],
    ) -> Float[Array, "row head mention time"]:
        """The heads for the two roles, and one for links."""
        q, k, time = _split(self.query(mentions)), _split(self.key(states)), states.shape[1]
        every = jnp.arange(-time, time + 1)
        near = 3 * self.near(_bucket(every)) - 0.7 * jnp.log1p(jnp.abs(every))[:, None]
        scores = matmul(q, k.mT) / HEAD_SIZE**0.5 + jnp.moveaxis(near[distance + time], -1, 1)
        return nn.softmax(jnp.where(visible[:, None], scores, MASKED))


def _two_layers(hidden: int, outputs: int) -> nn.Module:
    return nn.Sequential([precision.Dense(hidden), gelu, precision.Dense(outputs)])


def _taken(role: Role, rows: Int[Array, " block"] | None, ends: Int[Array, "block pair"]) -> Role:
    """For each pair, that of its end."""

    def at(x: Array, index: Array) -> Array:
        if rows is None:
            return jax.vmap(operator.getitem)(x, index)
        return x[rows.reshape(-1, *[1] * (index.ndim - 1)), index]

    count, heads, mentions, time = role.attention.shape
    by_head = mentions * jnp.arange(heads)[:, None] + ends[:, None]
    attention = at(role.attention.reshape(count, -1, time), by_head)
    return Role(attention, *(at(part, ends) for part in role[1:]))


def _split(x: Float[Array, "batch item width"]) -> Float[Array, "batch head item size"]:
    return x.reshape(*x.shape[:2], -1, HEAD_SIZE).swapaxes(1, 2)


def _bucket(distance: Int[Array, "..."]) -> Float[Array, "... bucket"]:
    """One-hot by sign and by rough size."""
    size = (jnp.abs(distance)[..., None] >= jnp.array(_STEPS)).sum(axis=-1)
    return nn.one_hot(len(_STEPS) + jnp.where(distance < 0, -size, size), 2 * len(_STEPS) + 1)


def _unit(x: Float[Array, "... width"]) -> Float[Array, "... width"]:
    return x * jax.lax.rsqrt((x * x).sum(axis=-1, keepdims=True) + 1e-6)
