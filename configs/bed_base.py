"""The pair scorer over a pretrained encoder, for a GPU or patience.

    python train.py --config=configs/bed_base.py --data=DIR

It downloads MiniLM-L6.
"""

from bed_jax.config import BedConfig

config = BedConfig(
    pretrained="sentence-transformers/all-MiniLM-L6-v2",
    epochs=3,
    batch_size=32,
    learning_rate=2e-3,
    pretrained_rate=0.075,
    weight_decay=0.01,
    warmup=0.05,
    save_seconds=300,
    train_candidates=8,
    embedding_width=128,
    width=224,
    entity_width=96,
    entity_tokens=20,
    pair_width=160,
    tie_mentions=True,
    tune_threshold=True,
    decision="pairs",
    dropout=0.05,
    blank_descriptions=0.35,
    hide_gold=0.1,
)
