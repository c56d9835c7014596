"""BED's encoders under a scorer of every pair of mentions, from scratch.

    python train.py --config=configs/bed_pairs.py --data=DIR

`docs/results.md` has its scores.
"""

from bed_jax.config import BedConfig

config = BedConfig(
    epochs=7,
    learning_rate=3e-3,
    weight_decay=0.05,
    train_candidates=8,
    vocabulary_size=14_000,
    embedding_width=128,
    width=224,
    entity_width=96,
    entity_tokens=20,
    pair_width=160,
    sentence_layers=2,
    subwords=True,
    bidirectional=True,
    tie_mentions=True,
    tune_threshold=True,
    decision="pairs",
    dropout=0.15,
    token_dropout=0.04,
    blank_descriptions=0.35,
    hide_gold=0.1,
)
