"""Att-CapNet, tuned for NYT-10 or any corpus where a pair may have several relations.

    python train.py --config=configs/capsnet_nyt.py --data=nyt10 --set vectors=skipgram

Sizes, batch, iterations, gamma, lambda and dropout are the paper's Table 2. `docs/results.md`
has the scores, and `capsnet_paper_nyt.py` the model as published.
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
    dropout=0.0,
    # Departures from the paper. Its skip-gram vectors need an extra, so they are set above.
    epochs=5,  # The paper trains until convergence.
    learning_rate=3e-3,  # The paper has 0.001. This is the peak of a falling schedule.
    l2=1e-6,  # The paper has 0.0001. Ours is added to a batch's mean loss.
    query="learnt",
    slot_transforms=None,
    capsule_init=0.06,
    window=36,
    context=6,
)
