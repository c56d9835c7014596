"""What extraction is set beside, in seconds for some sentences. Run each in a process of its own.

Other extractors' weights cannot be had, so these are the networks that they are built on, alone,
in PyTorch, with random weights.
"""

import functools
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from factlink_core.nn.allocator import keep_freed_memory
from factlink_core.nn.batching import chunked

_BERT_BATCH, _BART_BATCH, _WRITTEN, _BEAMS = 32, 8, 32, 3
_ON_A_GPU = 16
"""How many times as large their batches are there."""


def subword_counts(checkpoint: Path, texts: Sequence[str]) -> list[int]:
    from reader_jax.checkpoint import TrainedReader

    subwords = TrainedReader.load(checkpoint).subwords
    return [len(subwords.ids_of(text)) + 2 for text in texts]


def own_encoder(checkpoint: Path, lengths: Sequence[int], precision: str) -> float:
    """On rows with no padding, and with the command's setting of the allocator."""
    keep_freed_memory()
    import jax
    import numpy as np

    from factlink_core.nn.precision import using
    from reader_jax.checkpoint import TrainedReader
    from reader_jax.model import Reader
    from reader_jax.network import full_batch
    from reader_jax.text.windows import Rows

    trained = TrainedReader.load(checkpoint)
    ones = np.ones((full_batch(trained.config.window), trained.config.window), np.int32)
    inputs = jax.device_put(({"params": trained.params}, Rows(ones, ones, ones)))
    encode = jax.jit(functools.partial(trained.model.apply, method=Reader.encode))
    with using(precision):
        seconds = _timed(
            lambda _: jax.block_until_ready([encode(*inputs) for _ in range(8)]), [0, 1]
        )
    return seconds / (16 * ones.size) * sum(lengths)


def bert_base(lengths: Sequence[int], precision: str) -> float:
    """The forward pass, on batches of sentences that are sorted by length."""
    import transformers

    model = transformers.BertModel(transformers.BertConfig())
    return _in_pytorch(model, model, lengths, _BERT_BATCH, precision)


def bart_large(lengths: Sequence[int], precision: str) -> float:
    import transformers

    model = transformers.BartForConditionalGeneration(transformers.BartConfig())
    exactly = {"min_new_tokens": _WRITTEN, "max_new_tokens": _WRITTEN}
    write = functools.partial(model.generate, num_beams=_BEAMS, do_sample=False, **exactly)
    return _in_pytorch(model, write, lengths, _BART_BATCH, precision)


def rank_bm25(kb_folder: Path, texts: Sequence[str]) -> float:
    """The BED paper's look-up alone: one query for each longest capitalised span."""
    from rank_bm25 import BM25Okapi

    from bed_jax.candidates.mentions import capitalised_mentions
    from factlink_core.kb.store import KnowledgeBase
    from factlink_core.text.passages import name_key, split_passages

    index = BM25Okapi([name_key(entity.name).split() for entity in KnowledgeBase(kb_folder)])

    def look_up(text: str) -> None:
        for passage in split_passages(text):
            spans = capitalised_mentions(passage)
            for a, b in spans:
                if not any(c <= a and b <= d and (c, d) != (a, b) for c, d in spans):
                    index.get_scores(name_key(passage.text(a, b)).split()).argsort()

    return _timed(look_up, texts)


def _in_pytorch(
    model: Any, run: Callable[..., Any], lengths: Sequence[int], size: int, precision: str
) -> float:
    import torch

    from timing.torch_model import DEVICE, computing_in

    keep_freed_memory()

    def step(batch: list[int]) -> None:
        mask = torch.arange(batch[-1], device=DEVICE) < torch.tensor(batch, device=DEVICE)[:, None]
        run(1000 * mask, attention_mask=mask.long())[0].cpu()

    model.eval().to(DEVICE)
    copies = 1 if DEVICE == "cpu" else _ON_A_GPU
    batches = list(chunked(sorted(min(n, 512) for n in [*lengths] * copies), size * copies))
    with torch.inference_mode(), computing_in(precision):
        passes = [_timed(step, batches) for _ in range(1 if DEVICE == "cpu" else 2)]
    return passes[-1] / copies


def _timed(work: Callable[[Any], object], items: Sequence[Any]) -> float:
    """The first item also warms it up."""
    work(items[0])
    started = time.perf_counter()
    for item in items:
        work(item)
    return time.perf_counter() - started
