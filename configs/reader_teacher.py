"""The reader on ModernBERT-base. It is several times slower, and labels text for the default model.

python train.py --config=configs/reader_teacher.py --data=my_data
"""

from reader_jax.config import ReaderConfig

config = ReaderConfig(
    pretrained="answerdotai/ModernBERT-base@8949b909ec900327062f0ebf497f51aef5e6f0c8",
    frozen_layers=6,
    epochs=3,
    batch_size=4,
    learning_rate=8e-4,
    pretrained_rate=0.1,
    warmup=0.04,
    weight_decay=0.01,
    clip_norm=10.0,
    save_seconds=400.0,
)
