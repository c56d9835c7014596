"""A training run of BED, from a data folder to a workdir."""

from pathlib import Path

from bed_jax.config import BedConfig
from bed_jax.task import BedTask
from factlink_core.checkpoint import describing_files
from factlink_core.corpus import read_corpus, require_known
from factlink_core.data_folder import find_part, require_part
from factlink_core.kb import KnowledgeBase
from factlink_core.kb_build import build_kb
from factlink_core.trainer import train
from factlink_core.workdir import claim, has_started

KB = "kb"
"""The folder of a workdir that holds the run's knowledge base."""


def train_bed(config: BedConfig, data: Path, workdir: Path) -> None:
    inputs = {part: require_part(data, part) for part in ("train", "dev", "entities")}
    if relations := find_part(data, "relations"):
        inputs["relations"] = relations
    if config.start_from:
        inputs |= describing_files(Path(config.start_from))

    def prepare() -> BedTask:
        documents, dev = read_corpus(inputs["train"]), read_corpus(inputs["dev"])
        if has_started(workdir) and (workdir / KB).exists():
            kb = KnowledgeBase(workdir / KB)
        else:
            kb = build_kb([inputs["entities"]], relations, workdir / KB, overwrite=True)
        require_known(documents + dev, kb, kb.relations)
        return BedTask.prepare(config, kb, documents, dev)

    with claim(workdir, config, data, inputs):
        train(prepare, config, workdir)
