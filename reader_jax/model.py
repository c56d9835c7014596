"""The network: one encoding of a row of texts, and the heads that read it."""

from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from factlink_core.nn import precision
from factlink_core.nn.batching import MASKED
from factlink_core.nn.bert import Bert, BertShape, gelu
from factlink_core.nn.modern_bert import ModernBert, ModernBertShape
from reader_jax.config import HEAD_SIZE, ReaderConfig
from reader_jax.text.mentions import TAGS
from reader_jax.text.tokens import CASES, GAPS
from reader_jax.text.windows import Rows

LIKENESSES = 4
"""How many ways two names can be alike: see `linking.likeness`."""
_HEADS = 4
_SENSE = 128
"""The width in which mentions meet each other, and descriptions."""
_STEPS = 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 128


class Pairs(NamedTuple):
    """Ordered pairs of a row's mentions, each within one text."""

    heads: Int[Array, "batch pair"]
    tails: Int[Array, "batch pair"]
    likeness: Int[Array, "batch pair"]


class RelationTexts(NamedTuple):
    names: Int[Any, "relation token"]
    descriptions: Int[Any, "relation token"]
    offsets: Int[Any, " relation"]
    """The row of each one's learnt offset. One that is read from its text alone has -1."""


class Meanings(NamedTuple):
    """Texts as vectors: the weighted mean of their words' embeddings, and a learnt vector."""

    words: Float[Any, "... hidden"]
    sense: Float[Any, "... width"]


class Read(NamedTuple):
    relations: Float[Any, "batch pair relation"]
    same: Float[Any, "batch pair"]
    """The logit that the head stands for the same entity as the tail, against 0 for none."""
    seeks: Float[Any, "batch mention sense"]
    offers: Float[Any, "batch mention sense"]
    """A later mention's `seeks` times an earlier one's `offers` is that logit across windows."""
    about: Meanings
    """What the text says of each mention, to set against descriptions."""
    unlinked: Float[Any, "batch mention"]
    """The logit of "none of the candidates"."""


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
        self.neighbours = nn.Conv(hidden, (5,), feature_group_count=hidden)
        self.tagger = nn.Sequential([nn.Dense(width), gelu, nn.Dense(TAGS)])
        self.pairs = PairReader(self.config)
        self.word_weight = nn.Dense(1, kernel_init=nn.initializers.zeros)
        self.relation_sense = nn.Sequential([nn.Dense(2 * width), gelu, nn.Dense(width + 1)])
        self.offsets = self.param("offsets", nn.initializers.zeros, (self.relations, width + 1))
        self.entity_sense = nn.Sequential([nn.Dense(2 * _SENSE), gelu, nn.Dense(_SENSE)])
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

    def read(
        self,
        rows: Rows,
        states: Float[Array, "batch time hidden"],
        spans: Int[Array, "batch mention 2"],
        pairs: Pairs,
        relations: Meanings,
        training: bool = False,
    ) -> Read:
        return self.pairs(
            states, self._words(rows.ids), rows.texts, spans, pairs, relations, training
        )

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


class PairReader(nn.Module):
    """Each mention attends to its text as a head and as a tail. A pair reads where both do."""

    config: ReaderConfig

    @nn.compact
    def __call__(
        self,
        states: Float[Array, "batch time hidden"],
        words: Float[Array, "batch time hidden"],
        texts: Int[Array, "batch time"],
        spans: Int[Array, "batch mention 2"],
        pairs: Pairs,
        relations: Meanings,
        training: bool,
    ) -> Read:
        width, index = self.config.pair_width, jnp.arange(states.shape[1])
        drop = nn.Dropout(self.config.dropout, deterministic=not training)
        start, last = spans[..., :1], spans[..., 1:] - 1
        inside = (start <= index) & (index <= last)
        pools = index == start, index == last, inside / jnp.maximum(last - start + 1, 1)
        ends = jnp.concatenate([pool.astype(states.dtype) @ states for pool in pools], axis=-1)
        mentions = nn.LayerNorm()(precision.Dense(states.shape[-1], name="mention")(drop(ends)))

        visible = texts[:, None] == jnp.take_along_axis(texts, spans[..., 0], axis=1)[..., None]
        distance = jnp.where(index < start, index - start, jnp.maximum(index - last, 0))
        attention = self._attend(mentions, states, distance, visible)
        as_head, as_tail = attention[:, :_HEADS], attention[:, _HEADS:-1]
        said = [(a * ~inside) @ words for a in (as_head[:, 0], as_tail[:, 0], attention[:, -1])]

        head, tail = (nn.one_hot(end, spans.shape[1]) for end in (pairs.heads, pairs.tails))
        both = jnp.einsum("bpm,bkmt->bkpt", head, as_head) * jnp.einsum(
            "bpm,bkmt->bkpt", tail, as_tail
        )
        values = _split(precision.Dense(_HEADS * HEAD_SIZE, name="values")(states))
        context = (both @ values) / (both.sum(axis=-1, keepdims=True) + 1e-8)
        context = context.swapaxes(1, 2).reshape(*pairs.heads.shape, -1)

        def project(size: int, name: str) -> Float[Array, "batch mention size"]:
            return precision.Dense(size, name=name)(mentions)

        starts = spans[..., :1].astype(head.dtype)
        layout = [
            _bucket((tail @ starts - head @ starts)[..., 0]),
            _bucket(pairs.tails - pairs.heads),
        ]
        cues = jnp.concatenate([context, *layout, nn.one_hot(pairs.likeness, LIKENESSES) * 4], -1)
        x = head @ project(width, "head") + tail @ project(width, "tail")
        x += (head @ project(width, "head_gate")) * (tail @ project(width, "tail_gate"))
        x = gelu(nn.LayerNorm()(x + precision.Dense(width, name="context")(cues)))
        x += gelu(precision.Dense(width, name="deeper")(x))

        scale = self.param("word_scale", nn.initializers.ones, (2,))
        logits = x @ relations.sense[:, :-1].T * (2 / width**0.5) + relations.sense[:, -1] - 7
        logits += head @ (8 * scale[0] * said[0] @ relations.words.T)
        logits += tail @ (8 * scale[1] * said[1] @ relations.words.T)
        seeks, offers = (project(_SENSE, name) / _SENSE**0.25 for name in ("seeks", "offers"))
        same = nn.Dense(1, name="same")(x)[..., 0] + ((head @ seeks) * (tail @ offers)).sum(axis=-1)
        gathered = nn.Dense(_SENSE, name="gathered")(attention[:, -1] @ states)
        about = Meanings(said[2], project(_SENSE, "about") + gathered)
        return Read(logits, same, seeks, offers, about, 0.3 * project(1, "unlinked")[..., 0])

    def _attend(
        self,
        mentions: Float[Array, "batch mention hidden"],
        states: Float[Array, "batch time hidden"],
        distance: Int[Array, "batch mention time"],
        visible: Bool[Array, "batch mention time"],
    ) -> Float[Array, "batch head mention time"]:
        """The heads for the two roles, and one for links."""
        heads = 2 * _HEADS + 1
        q = _split(precision.Dense(heads * HEAD_SIZE, name="query")(mentions))
        k = _split(precision.Dense(heads * HEAD_SIZE, name="key")(states))
        near = nn.Dense(heads, kernel_init=nn.initializers.zeros, name="near")(_bucket(distance))
        near = 3 * jnp.moveaxis(near, -1, 1) - 0.7 * jnp.log1p(jnp.abs(distance))[:, None]
        scores = q @ k.swapaxes(2, 3) / HEAD_SIZE**0.5 + near
        return nn.softmax(jnp.where(visible[:, None], scores, MASKED))


def _split(x: Float[Array, "batch item width"]) -> Float[Array, "batch head item size"]:
    return x.reshape(*x.shape[:2], -1, HEAD_SIZE).swapaxes(1, 2)


def _bucket(distance: Float[Array, "..."]) -> Float[Array, "... bucket"]:
    """One-hot by sign and by rough size."""
    size = (jnp.abs(distance)[..., None] >= jnp.array(_STEPS)).sum(axis=-1)
    return nn.one_hot(len(_STEPS) + jnp.where(distance < 0, -size, size), 2 * len(_STEPS) + 1)


def _unit(x: Float[Array, "... width"]) -> Float[Array, "... width"]:
    return x * jax.lax.rsqrt((x * x).sum(axis=-1, keepdims=True) + 1e-6)
