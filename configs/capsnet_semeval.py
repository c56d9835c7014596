"""Att-CapNet, tuned for SemEval-2010 Task 8. `capsnet_paper.py` has it as published.

    python train.py --config=configs/capsnet_semeval.py --data=DIR

It downloads GloVe, unless you add `--set vectors=FILE`. `docs/results.md` has the scores.
"""

from capsnet_jax.config import CapsNetConfig

config = CapsNetConfig(
    batch_size=50,
    word_width=50,
    position_width=5,
    low_capsule=16,
    high_capsule=16,
    iterations=3,
    gamma=0.4,
    l2=0.0,
    single_label=True,
    vectors=None,
    # Departures from the paper.
    width=128,  # The paper has 256, which scores no higher on dev, and takes three times as long.
    query="learnt",
    slot_transforms=None,
    capsule_init=0.06,
    tune_threshold=True,
    epochs=45,  # The paper trains until convergence.
    learning_rate=4e-3,  # The paper has 0.001.
    final_rate=1.0,
    averaging=0.2,
    absent_weight=1.0,  # The paper has 0.5.
    dropout=0.25,  # The paper has 0.7, and does not say where.
    locked_dropout=True,
    feature_dropout=0.15,
    embedding_dropout=0.1,
    token_dropout=0.04,
    offset_dropout=0.3,
    vector_noise=0.3,
    swap_entities=0.2,
    weight_decay=0.1,
    markers=True,
    window=36,
    context=6,
)
