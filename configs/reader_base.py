"""The reader on MiniLM-L6. `scripts/build_models.py` trains the default model with it.

python train.py --config=configs/reader_base.py --data=my_data
"""

from reader_jax.config import ReaderConfig

config = ReaderConfig(
    pretrained="sentence-transformers/all-MiniLM-L6-v2@1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    epochs=10,
    batch_size=4,
    learning_rate=1e-3,
    pretrained_rate=0.15,
    warmup=0.04,
    weight_decay=0.01,
    clip_norm=10.0,
    save_seconds=180.0,
)
