"""The bundled model, trained on with your own data and relations.

    python train.py --config=configs/bed_finetune.py --data=DIR

The epochs suit some hundreds or thousands of sentences. `docs/results.md` has its scores.
"""

from bed_jax.config import BedConfig

config = BedConfig(
    start_from="bundled",
    join_sentences=None,  # The corpus decides.
    epochs=15,
    batch_size=16,
    learning_rate=3e-3,
    weight_decay=0.05,
    warmup=0.06,
    train_candidates=8,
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
    hide_gold=0.1,
)
