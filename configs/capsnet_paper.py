"""Att-CapNet as published, for SemEval-2010 Task 8: the paper's Table 2, on whole sentences.

    python train.py --config=configs/capsnet_paper.py --data=DIR

It downloads GloVe, which stands in for the paper's vectors by Turian et al., unless you add
`--set vectors=FILE`. `docs/capsnet.md` says what the paper leaves open.
"""

from capsnet_jax.config import CapsNetConfig

config = CapsNetConfig(
    batch_size=50,
    word_width=50,
    position_width=5,
    width=256,
    low_capsule=16,
    high_capsule=16,
    iterations=3,
    gamma=0.4,
    absent_weight=0.5,
    learning_rate=1e-3,
    dropout=0.7,
    l2=0.0,
    # From the paper's text.
    vectors=None,
    candidate_peephole=True,
    single_label=True,
    window=512,
    context=512,
    # A constant rate, until convergence.
    warmup=0.0,
    final_rate=1.0,
    epochs=80,
    patience=10,
)
