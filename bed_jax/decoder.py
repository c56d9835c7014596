"""The decoder of section 3.2.3: a GRU with n-gram attention that points at candidates."""

import flax.linen as nn
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from bed_jax.config import BedConfig
from bed_jax.encoders import BUCKETS, Memory, gap_buckets
from factlink_core.nn.batching import MASKED
from factlink_core.nn.recurrent import GRU


class NGramAttention(nn.Module):
    """Trisedya et al. (2019): c = sum_n W_n sum_i alpha_i^n x_i^n, alpha^n = softmax(h V_n x^n).

    x_i^n is the mean of the n sentence states from position i.
    """

    orders: int

    @nn.compact
    def __call__(
        self,
        h: Float[Array, "batch step width"],
        h_s: Float[Array, "batch time width"],
        mask: Bool[Array, "batch time"],
    ) -> Float[Array, "batch step width"]:
        time, width = h_s.shape[1:]
        n = jnp.arange(1, self.orders + 1)[:, None]
        gap = jnp.arange(time) - jnp.arange(time)[:, None]
        # The means are linear, so they are taken of the scores and no n-gram is built.
        mean = ((gap >= 0) & (gap < n[..., None])) / n[..., None]
        whole = jnp.arange(time) + n <= mask.sum(axis=1)[:, None, None, None]
        queries = nn.DenseGeneral((self.orders, width), use_bias=False, name="V")(h) / width**0.5
        scores = jnp.einsum("bsnt,nit->bsni", jnp.einsum("bsnd,btd->bsnt", queries, h_s), mean)
        alpha = nn.softmax(jnp.where(whole, scores, MASKED)) * whole
        ngrams = jnp.einsum("bsnt,btd->bsnd", jnp.einsum("bsni,nit->bsnt", alpha, mean), h_s)
        return nn.DenseGeneral(width, axis=(-2, -1), use_bias=False, name="W")(ngrams)


class Decoder(nn.Module):
    """Steps go head, relation, tail, head, ...; END is one more candidate, at the head steps."""

    config: BedConfig
    relations: int

    def setup(self) -> None:
        width, init = self.config.width, nn.initializers.normal(1.0)
        self.start = self.param("start", init, (width,))
        self.end = self.param("end", init, (width,))
        self.roles = self.param("roles", init, (3, width))
        self.relation_embedding = nn.Embed(self.relations, width, embedding_init=init)
        self.bridge = nn.Dense(width)
        self.gru = GRU(width)
        self.attention = NGramAttention(self.config.ngram)
        self.hidden = nn.Dense(width)
        self.output = nn.Dense(width)
        self.relation_logits = nn.Dense(self.relations)
        if self.config.tie_mentions:
            self.gap_logits = nn.Dense(BUCKETS, kernel_init=nn.initializers.zeros)
            self.ranker_weight = self.param("ranker_weight", nn.initializers.ones, ())

    def initial_state(self, memory: Memory) -> Float[Array, "batch width"]:
        length = jnp.maximum(memory.mask.sum(axis=1, keepdims=True), 1)
        return jnp.tanh(self.bridge(memory.h_s.sum(axis=1) / length))

    def advance(
        self,
        state: Float[Array, "batch width"],
        previous: Float[Array, "batch step width"],
        roles: Int[Array, " step"],
        memory: Memory,
    ) -> tuple[Float[Array, "batch width"], Float[Array, "batch step width"]]:
        """The new state and each step's h_t^d. A role is 0 for head, 1 relation and 2 tail."""
        x = previous + self.roles[roles]
        states = self.gru(x, jnp.ones(x.shape[:2], bool), state)
        context = self.attention(states, memory.h_s, memory.mask)
        hidden = self.hidden(jnp.concatenate([states, context, x], axis=-1))
        return states[:, -1], states + context + self.output(nn.relu(hidden))

    def entity_logits(
        self,
        h_d: Float[Array, "batch step width"],
        anchor: Int[Array, "batch step"],
        memory: Memory,
    ) -> Float[Array, "batch step candidate"]:
        """Equation 3, scaled. `anchor` is the candidate that was last written, or -1."""
        logits = jnp.einsum("bsd,bkd->bsk", h_d, memory.h_e) / h_d.shape[-1] ** 0.5
        if self.config.tie_mentions:
            logits += self.ranker_weight * memory.log_odds[:, None]
            own = jnp.take_along_axis(memory.mentions, jnp.maximum(anchor, 0)[..., None], axis=1)
            buckets = gap_buckets(own, memory.mentions)
            by_gap = jnp.take_along_axis(self.gap_logits(h_d), buckets, axis=-1)
            logits += by_gap * (anchor >= 0)[..., None]
        return jnp.where(memory.present[:, None], logits, MASKED)

    def end_logit(self, h_d: Float[Array, "batch step width"]) -> Float[Array, "batch step 1"]:
        return h_d @ self.end[:, None] / h_d.shape[-1] ** 0.5
