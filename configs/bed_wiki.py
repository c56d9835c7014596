"""BED as published: BM25's best 64 candidates, known by their whole text alone, and one-way GRUs.

    python train.py --config=configs/bed_wiki.py --data=wiki-nre

Add `--set mention_finder=stanza` for the paper's own spans. With a full vocabulary it has the
paper's 39.3M parameters, and wants a GPU. It has not been trained on the paper's corpus here.
"""

from bed_jax.config import BedConfig

config = BedConfig(
    mention_finder="words",
    ranking="bm25",
    entity_tokens=None,
    epochs=20,
    batch_size=32,
    learning_rate=1e-3,
    vocabulary_size=61_000,
)
