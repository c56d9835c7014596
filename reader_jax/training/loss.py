"""The four losses, each summed over a batch: tags, facts, references and links."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from factlink_core.nn.batching import MASKED
from reader_jax.model import Meanings, Reader
from reader_jax.training.batches import Batch

WEIGHTS = {"tags": 0.5, "facts": 1.0, "references": 0.7, "links": 0.7}


def total_loss(reader: Reader, batch: Batch) -> Float[Array, ""]:
    """Their weighted sum, for each hundred tokens."""
    total = jnp.stack([WEIGHTS[name] * part for name, part in losses(reader, batch).items()]).sum()
    return 100 * total / batch.rows.ids.size


def losses(reader: Reader, batch: Batch) -> dict[str, Float[Array, ""]]:
    targets, pairs = batch.targets, batch.pairs
    states, tags = reader.encode(batch.rows)
    relations = reader.describe_relations(batch.relations)
    mentions = reader.read_mentions(batch.rows, states, batch.spans, relations, training=True)
    read = reader.relate(mentions, pairs, relations)
    chosen = jax.nn.one_hot(targets.linked, batch.spans.shape[1])
    about = Meanings(*((chosen @ vectors)[:, :, None] for vectors in mentions.about))
    links = (
        reader.link(about, batch.descriptions, batch.evidence)
        - chosen @ mentions.unlinked[..., None]
    )

    zeros = jnp.zeros((batch.spans.shape[1],) * 2)

    def by_mention(values: Float[Array, "batch pair"]) -> Float[Array, "batch mention mention"]:
        return jax.vmap(lambda i, j, own: zeros.at[i, j].add(own))(pairs.heads, pairs.tails, values)

    same = by_mention(targets.same)
    near = by_mention(read.same * (targets.same != 0))
    far = mentions.as_head.sense @ mentions.as_tail.sense.swapaxes(1, 2)
    sampled = jnp.log(jnp.maximum(-same, 1))  # A wrong one stands for those that were left out.
    near_loss, far_loss = (choice_loss(own + sampled, same != 0, same > 0) for own in (near, far))
    is_chosen = jnp.arange(links.shape[-1]) == targets.chosen[..., None]
    return {
        "tags": tag_loss(tags, targets.tags),
        "facts": jax.vmap(fact_loss)(
            read.relations, targets.negatives, targets.positives, targets.cells, targets.bags
        ).sum(),
        "references": near_loss + 0.3 * far_loss,
        "links": choice_loss(links, targets.present, is_chosen & targets.present),
    }


def tag_loss(logits: Float[Array, "... tag"], right: Float[Array, "... tag"]) -> Float[Array, ""]:
    """-log Σ_k right_k p_k, for each token that has a right tag."""
    chance = (jax.nn.softmax(logits) * right).sum(axis=-1)
    return -(jnp.log(chance + 1e-12) * right.any(axis=-1)).sum()


def choice_loss(
    logits: Float[Array, "... option"],
    present: Bool[Array, "... option"],
    right: Bool[Array, "... option"],
) -> Float[Array, ""]:
    """A softmax over the options and "none", whose logit is 0. That is right if no option is."""
    none = jnp.where(right.any(axis=-1), MASKED, 0.0)
    every, rights = (
        jax.nn.logsumexp(jnp.where(own, logits, MASKED), axis=-1) for own in (present, right)
    )
    return (jnp.logaddexp(every, 0.0) - jnp.logaddexp(rights, none)).sum()


def fact_loss(
    logits: Float[Array, "pair relation"],
    negatives: Float[Array, "pair relation"],
    positives: Float[Array, "pair relation"],
    cells: Int[Array, " cell"],
    bags: Int[Array, " cell"],
) -> Float[Array, ""]:
    """Binary cross-entropy. A bag is one positive, shared among its cells by their softmax."""
    own, count = logits.reshape(-1)[cells], len(cells) + 1
    fixed = jax.lax.stop_gradient(own)
    shares = jnp.exp(fixed - jax.ops.segment_max(fixed, bags, count)[bags])
    shares /= jax.ops.segment_sum(shares, bags, count)[bags]
    each = (negatives + positives) * jax.nn.softplus(logits) - positives * logits
    return each.sum() + (shares * jax.nn.softplus(-own) * (bags > 0)).sum()
