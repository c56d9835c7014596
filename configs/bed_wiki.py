"""BED as published: whole words, one-way GRUs, and candidates known by their text alone.

    python train.py --config=configs/bed_wiki.py --data=wiki-nre

With a full vocabulary it has the paper's 39.3M parameters, and wants a GPU. It has not been
trained on the paper's corpus here. On the bundled sample the vocabulary is small.
"""

from bed_jax.config import BedConfig

config = BedConfig(epochs=20, batch_size=32, learning_rate=1e-3, vocabulary_size=61_000)
