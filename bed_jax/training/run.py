"""A training run of BED, from data folders to a workdir."""

import logging
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from bed_jax.config import BedConfig
from bed_jax.training.sources import Source
from bed_jax.training.task import BiEncoderTask
from bed_jax.variants import make_task
from factlink_core.corpus.data_folder import find_part, require_part
from factlink_core.corpus.documents import Document, read_corpus, require_known
from factlink_core.kb.build import build_kb, open_kb
from factlink_core.kb.store import KnowledgeBase
from factlink_core.nn.bert import fetch_model_file
from factlink_core.training.checkpoint import describing_files
from factlink_core.training.trainer import train
from factlink_core.training.workdir import KB, claim, has_started

logger = logging.getLogger(__name__)


def train_bed(config: BedConfig, data: Path, workdir: Path, more: Sequence[Path] = ()) -> None:
    """`data` gives the dev split and the run's KB. The folders of `more` add training texts."""
    inputs = _inputs(config, data, more)

    def task() -> BiEncoderTask:
        if has_started(workdir) and (workdir / KB).exists():
            kb = KnowledgeBase(workdir / KB)
        else:
            relations = inputs.get("relations")
            kb = build_kb([inputs["entities"]], relations, workdir / KB, overwrite=True)
        documents, dev = _linked(inputs["train"], kb), _linked(inputs["dev"], kb)
        sources = [Source(Counter(documents), kb)]
        for folder in more:
            kb = open_kb(folder) if find_part(folder, "entities") else kb
            sources.append(Source(Counter(_linked(require_part(folder, "train"), kb)), kb))
        texts = sum(len(source.documents) for source in sources)
        logger.info("Finding candidates for %s texts.", f"{texts:,}")
        return make_task(config, sources, dev)

    with claim(workdir, config, data, inputs):
        train(task, config, workdir)


def _linked(path: Path, kb: KnowledgeBase) -> list[Document]:
    require_known(documents := read_corpus(path), kb, kb.relations)
    linked = [document.within(kb) for document in documents]
    if lost := sum(len(d.triples) for d in documents) - sum(len(d.triples) for d in linked):
        message = "%s: %d triples with a value or a new: id are left out. BED links entities only."
        logger.warning(message, path, lost)
    return linked


def _inputs(config: BedConfig, data: Path, more: Sequence[Path]) -> dict[str, Path]:
    """The files that shape the model."""
    inputs = {part: require_part(data, part) for part in ("train", "dev", "entities")}
    if relations := find_part(data, "relations"):
        inputs["relations"] = relations
    for number, folder in enumerate(more, 2):
        inputs[f"train {number}"] = require_part(folder, "train")
        for part in ("entities", "relations"):
            if found := find_part(folder, part):
                inputs[f"{part} {number}"] = found
    if start := config.start_from:
        inputs |= {f"start_from {n}": file for n, file in describing_files(Path(start)).items()}
    if config.vectors:
        inputs["vectors"] = Path(config.vectors)
    if config.pretrained and not config.start_from:
        inputs["tokenizer"] = fetch_model_file(config.pretrained, "tokenizer.json")
    return inputs
