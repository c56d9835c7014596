"""p(head, r, tail) = p(head is linked) p(tail is linked) p(r | head, tail)."""

from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from bed_jax.batches import PackedEntities, Sentences
from bed_jax.encoders import BUCKETS, OVERLAPPING, BiEncoder, Memory, gap_buckets, pick
from factlink_core.nn.batching import MASKED
from factlink_core.text.vocabulary import PAD

_HEADS = 4
_PRIOR_LOGIT = -5.0


class Relations(NamedTuple):
    """The relations to score, as text."""

    text: Int[Any, " relation"]
    """The number of `name [SEP] description` among the packed texts."""
    name: Int[Any, "relation token 2"]
    learnt: Float[Any, "relation trained"]
    """Which learnt offset is added. For a relation that was never trained on, the row is zero."""


class Links(NamedTuple):
    yes: Float[Array, "batch candidate"]
    """The log probability that the mention names this entity."""
    no: Float[Array, "batch candidate"]


class PairScorer(BiEncoder):
    def setup(self) -> None:
        super().setup()
        width, zeros = self.config.pair_width, nn.initializers.zeros
        self.link_logit = nn.Dense(1, kernel_init=zeros)
        self.ranker_weight = self.param("ranker_weight", nn.initializers.constant(0.5), ())
        self.pair_encoder = PairEncoder(width)
        self.relation_text = nn.Dense(width + 1, kernel_init=nn.initializers.normal(0.02))
        self.offsets = self.param("offsets", zeros, (self.relations, width + 1))

    def __call__(
        self,
        sentences: Sentences,
        packed: PackedEntities,
        relations: Relations,
        slots: Int[Array, "batch slot"],
        log_weight: Float[Array, "batch candidate"],
        training: bool = False,
    ) -> tuple[Links, Float[Array, "batch slot slot relation"]]:
        """Every candidate's link, and the relations' logits between the candidates in `slots`."""
        texts = self.encode_entities(packed, sentences.entity.size + len(relations.text))
        memory = self.encode(sentences, texts[sentences.entity], training)
        h_r = self.encode_relations(texts[relations.text], relations)
        h_e = pick(memory.h_e, slots)
        mentions = jnp.take_along_axis(memory.mentions, slots[..., None], axis=1)
        logits = self.relate(h_e, mentions, memory.h_s, memory.mask, sentences.tokens, h_r)
        return self.link(memory, log_weight), logits

    def encode_relations(
        self, texts: Float[Array, "relation entity"], relations: Relations
    ) -> Float[Array, "relation feature"]:
        """A relation is read as an entity is. Its name is also matched against the words."""
        h_r = 0.2 * self.relation_text(texts) + relations.learnt @ self.offsets
        words = _unit(self.embed(relations.name)) * (relations.name[..., :1] != PAD)
        return jnp.concatenate([h_r, 4 * _unit(words.sum(axis=1))], axis=-1)

    def link(self, memory: Memory, log_weight: Float[Array, "batch candidate"] | float) -> Links:
        """A softmax over the candidates whose mentions overlap, and the answer "none of them"."""
        own = self.link_logit(memory.h_e)[..., 0] + self.ranker_weight * memory.log_odds
        rivals = overlapping(memory.mentions) & memory.present[:, None]
        rivals &= ~jnp.eye(own.shape[1], dtype=bool)
        others = jnp.where(rivals, (own + log_weight)[:, None], MASKED)
        margin = own - jnp.logaddexp(0, jax.nn.logsumexp(others, axis=-1))
        return Links(nn.log_sigmoid(margin), nn.log_sigmoid(-margin))

    def relate(
        self,
        h_e: Float[Array, "batch slot width"],
        mentions: Int[Array, "batch slot 2"],
        h_s: Float[Array, "batch time width"],
        mask: Bool[Array, "batch time"],
        tokens: Int[Array, "batch time 2"],
        h_r: Float[Array, "relation feature"],
    ) -> Float[Array, "batch slot slot relation"]:
        """The logits of a pair depend on no other slot."""
        pairs = self.pair_encoder(h_e, mentions, h_s, _unit(self.embed(tokens)), mask)
        return _flat(lambda rows: rows @ h_r.T, pairs) + _PRIOR_LOGIT


class PairEncoder(nn.Module):
    """A vector for each ordered pair, from both candidates and the tokens that both attend to."""

    width: int

    @nn.compact
    def __call__(
        self,
        h_e: Float[Array, "batch slot width"],
        mentions: Int[Array, "batch slot 2"],
        h_s: Float[Array, "batch time width"],
        words: Float[Array, "batch time embedding"],
        mask: Bool[Array, "batch time"],
    ) -> Float[Array, "batch slot slot feature"]:
        (size, slots, _), time, width = h_e.shape, h_s.shape[1], self.width
        attention = self._attention(h_e, mentions, h_s, mask)
        values = nn.DenseGeneral((_HEADS, width // _HEADS), name="value")(h_s)
        context = jnp.einsum("bijht,bthd->bijhd", attention, values).reshape(size, slots, slots, -1)
        attended_words = attention[:, :, :, 0].reshape(size, -1, time) @ words

        head, tail, head_gate, tail_gate = jnp.split(nn.Dense(4 * width, name="ends")(h_e), 4, -1)
        x = head[:, :, None] + tail[:, None] + 0.5 * head_gate[:, :, None] * tail_gate[:, None]
        gaps = nn.one_hot(gap_buckets(mentions, mentions), BUCKETS)
        x += _flat(nn.Dense(width, name="context"), jnp.concatenate([context, gaps], axis=-1))
        x = nn.LayerNorm(name="norm")(x)
        both_ways = nn.relu(jnp.concatenate([x, x.swapaxes(1, 2)], axis=-1))
        x = nn.relu(x + _flat(nn.Dense(width, name="mix"), both_ways))
        bias = jnp.ones((size, slots, slots, 1))
        return jnp.concatenate([x, bias, attended_words.reshape(size, slots, slots, -1)], axis=-1)

    def _attention(
        self,
        h_e: Float[Array, "batch slot width"],
        mentions: Int[Array, "batch slot 2"],
        h_s: Float[Array, "batch time width"],
        mask: Bool[Array, "batch time"],
    ) -> Float[Array, "batch slot slot head time"]:
        """The product of the head's and the tail's attention, with a bias for what lies between."""
        size, time = mask.shape
        depth = self.width // (2 * _HEADS) + 1
        queries = nn.DenseGeneral((2, _HEADS, depth), name="query")(h_e) / depth**0.5
        keys = nn.DenseGeneral((_HEADS, depth), name="key")(h_s)
        places = jnp.broadcast_to(jnp.arange(time)[:, None] + jnp.arange(2), (size, time, 2))
        gaps = gap_buckets(mentions, places)
        by_gap = self.param("by_gap", nn.initializers.normal(0.3), (BUCKETS, 2, _HEADS))
        scores = jnp.einsum("bsehd,bthd->ebsht", queries, keys)
        scores += jnp.einsum("bstg,geh->ebsht", nn.one_hot(gaps, BUCKETS), by_gap)
        side = jnp.sign(gaps - OVERLAPPING)
        is_between = (side[:, :, None] * side[:, None] < 0)[:, :, :, None]
        between = self.param("between", lambda _: jnp.linspace(3.0, 0.0, _HEADS))[:, None]
        both = scores[0][:, :, None] + scores[1][:, None] + between * is_between
        return nn.softmax(jnp.where(mask[:, None, None, None], both, MASKED))


def overlapping(mentions: Any) -> Bool[Any, "... candidate candidate"]:
    starts, ends = mentions[..., 0], mentions[..., 1]
    return (starts[..., None] < ends[..., None, :]) & (starts[..., None, :] < ends[..., None])


def _unit(x: Float[Array, "... width"]) -> Float[Array, "... width"]:
    return x * jax.lax.rsqrt(jnp.sum(x * x, axis=-1, keepdims=True) + 1e-6)


def _flat(layer: Any, x: Float[Array, "... input"]) -> Float[Array, "... output"]:
    """XLA's CPU kernels are faster on matrices."""
    return layer(x.reshape(-1, x.shape[-1])).reshape(*x.shape[:-1], -1)
