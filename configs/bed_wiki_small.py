"""BED as published, at the width and budget of `bed_small`: what the improvements are set against.

    python train.py --config=configs/bed_wiki_small.py --data=DIR

`docs/results.md` has its scores and its training time.
"""

from bed_jax.config import BedConfig

config = BedConfig(
    epochs=7,
    learning_rate=3e-3,
    weight_decay=0.05,
    train_candidates=10,
    vocabulary_size=30_000,
    embedding_width=128,
    width=192,
    entity_width=192,
    entity_tokens=24,
    dropout=0.15,
    token_dropout=0.05,
    blank_descriptions=0.4,
)
