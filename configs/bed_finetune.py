"""The default model, trained on with your own data and relations.

    python train.py --config=configs/bed_finetune.py --data=DIR

It suits a corpus of any size, and stops when its dev score does.
"""

from reader_jax.config import ReaderConfig

config = ReaderConfig(
    start_from="base",
    epochs=10,
    epoch_steps=60,
    patience=3,
    batch_size=4,
    learning_rate=1e-3,
    pretrained_rate=0.1,
    warmup=0.04,
    weight_decay=0.01,
    clip_norm=10.0,
    unlabelled_weight=1.0,
    swap_names=0.2,
)
