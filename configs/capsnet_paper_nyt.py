"""Att-CapNet as published, for NYT-10: the paper's Table 2, on whole sentences.

    python train.py --config=configs/capsnet_paper_nyt.py --data=nyt10

It needs the extra `skipgram`. `docs/capsnet.md` says what the paper leaves open.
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
    absent_weight=1.0,
    learning_rate=1e-3,
    dropout=0.0,
    l2=1e-4,
    # From the paper's text.
    vectors="skipgram",
    candidate_peephole=True,
    window=512,
    context=512,
    # A constant rate, until convergence.
    warmup=0.0,
    final_rate=1.0,
    epochs=20,
    patience=2,
)
