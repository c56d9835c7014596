"""Where a config's `decision` chooses between the paper's decoder and the pair scorer."""

from collections.abc import Sequence
from pathlib import Path

from bed_jax.checkpoint import TrainedBed
from bed_jax.config import BedConfig
from bed_jax.extractor import BedExtractor
from bed_jax.pairs.task import PairTask
from bed_jax.task import DecoderTask
from bed_jax.training.sources import Source
from bed_jax.training.task import BiEncoderTask
from factlink_core.corpus.documents import Document
from factlink_core.kb.store import KnowledgeBase

_VARIANTS: dict[str, type[DecoderTask | PairTask]] = {"decoder": DecoderTask, "pairs": PairTask}


def make_task(
    config: BedConfig, sources: Sequence[Source], dev: Sequence[Document]
) -> BiEncoderTask:
    return _VARIANTS[config.decision](config, sources, dev)


def make_extractor(
    trained: TrainedBed, kb: KnowledgeBase, new_relations: bool = False
) -> BedExtractor:
    return BedExtractor(trained, _VARIANTS[trained.config.decision].predictor, kb, new_relations)


def load_bed(checkpoint: Path, kb: KnowledgeBase, new_relations: bool = False) -> BedExtractor:
    return make_extractor(TrainedBed.load(checkpoint), kb, new_relations)
