"""BED as published, at the width of `bed_small`: what the improvements are set against.

    python train.py --config=configs/bed_wiki_small.py --data=DIR

It differs from `bed_wiki` only in what the paper leaves open. `docs/results.md` has its scores.
"""

from bed_jax.config import BedConfig

config = BedConfig(
    mention_finder="words",
    ranking="bm25",
    entity_tokens=None,
    epochs=14,
    learning_rate=3e-3,
    weight_decay=0.05,
    vocabulary_size=30_000,
    embedding_width=128,
    width=192,
    entity_width=192,
    dropout=0.15,
)
