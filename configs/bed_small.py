"""BED improved, at a size for a laptop.

    python train.py --config=configs/bed_small.py --data=DIR

`docs/results.md` has its scores and its training time on 2 cores.
"""

from bed_jax.config import BedConfig

config = BedConfig(
    epochs=7,
    learning_rate=3e-3,
    weight_decay=0.05,
    train_candidates=10,
    vocabulary_size=12_000,
    min_count=20,
    embedding_width=128,
    width=192,
    entity_width=96,
    entity_tokens=24,
    sentence_layers=2,
    subwords=True,
    bidirectional=True,
    tie_mentions=True,
    equal_steps=True,
    marginals=True,
    beam=6,
    tune_threshold=True,
    dropout=0.15,
    token_dropout=0.05,
    blank_descriptions=0.4,
    hide_gold=0.05,
)
