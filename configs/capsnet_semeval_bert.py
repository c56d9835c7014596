"""Att-CapNet's capsules over BERT, for SemEval-2010 Task 8.

    python train.py --config=configs/capsnet_semeval_bert.py --data=DIR

It downloads `google-bert/bert-base-uncased`. `docs/results.md` has the score and the time.
"""

from capsnet_jax.config import CapsNetConfig

config = CapsNetConfig(
    encoder="bert",
    epochs=3,
    batch_size=32,
    learning_rate=2e-3,
    pretrained_rate=0.025,
    warmup=0.08,
    save_seconds=600,
    query="learnt",
    capsule_init=0.06,
    tune_threshold=True,
    dropout=0.1,
    absent_weight=1.0,
    markers=True,
    single_label=True,
    window=36,
    context=8,
)
