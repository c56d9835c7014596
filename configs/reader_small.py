"""The reader on a light encoder that starts from nothing, so it needs no download.

python train.py --config=configs/reader_small.py --data=my_data
"""

from reader_jax.config import ReaderConfig

config = ReaderConfig(
    vocabulary_size=16_000,
    width=128,
    window=128,
    pair_width=128,
    epochs=10,
    batch_size=8,
    learning_rate=1.2e-3,
    warmup=0.04,
    weight_decay=0.05,
    clip_norm=10.0,
)
