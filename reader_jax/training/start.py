"""What a run starts with: its relations, its subwords, and the weights that it takes over."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from factlink_core.errors import FactlinkError
from factlink_core.nn.bert import BertShape
from reader_jax.checkpoint import Relation, TrainedReader
from reader_jax.config import ARCHITECTURE, HEAD_SIZE, ReaderConfig
from reader_jax.encoders import load_encoder
from reader_jax.text.tokens import Subwords
from reader_jax.training.sources import Source


def earlier_reader(config: ReaderConfig) -> TrainedReader | None:
    """That of `start_from`, under this config with the checkpoint's sizes."""
    if not config.start_from:
        return None
    earlier = TrainedReader.load(Path(config.start_from))
    sizes = {key: getattr(earlier.config, key) for key in ARCHITECTURE}
    for key, theirs in sizes.items():
        if (ours := getattr(config, key)) not in (theirs, getattr(ReaderConfig, key)):
            raise FactlinkError(
                f"{config.start_from}: its {key} is {theirs!r}, and the config's is {ours!r}. "
                "Use the preset bed_finetune, which takes the checkpoint's."
            )
    return dataclasses.replace(earlier, config=dataclasses.replace(config, **sizes))


def starting_point(
    config: ReaderConfig, sources: Sequence[Source], earlier: TrainedReader | None = None
) -> TrainedReader:
    """Its `params` hold only the parts that do not start at random."""
    relations: dict[str, Relation] = {}
    for source in sources:
        taken = relations.keys() | source.by_text_alone
        relations |= {id_: r for id_, r in source.relations.items() if id_ not in taken}
    if not relations:
        raise FactlinkError(f"{sources[0].name}: its train split has no fact. Label some.")
    if earlier:
        return _continued(earlier, relations)
    if config.pretrained:
        bert = load_encoder(config.pretrained)
        if config.window > (most := bert.shape.max_position_embeddings):
            raise FactlinkError(f"{config.pretrained}: it reads {most} tokens. Set window={most}.")
        params = {"pretrained": bert.params}
        return TrainedReader(config, bert.shape, Subwords(bert.tokenizer), relations, params)
    texts = [lesson.text for source in sources for lesson in source.train]
    subwords, width = Subwords.learn(texts, config.vocabulary_size), config.width
    size = subwords.tokenizer.get_vocab_size()
    shape = BertShape(size, width, config.layers, width // HEAD_SIZE, 4 * width, config.window)
    return TrainedReader(config, shape, subwords, relations, {})


def _continued(earlier: TrainedReader, relations: dict[str, Relation]) -> TrainedReader:
    """The earlier model's other relations are left behind: with no labels, they would drift."""
    offsets = dict(zip(earlier.relations, earlier.params["offsets"], strict=True))
    none = np.zeros_like(earlier.params["offsets"][0])
    return dataclasses.replace(
        earlier,
        relations={id_: earlier.relations.get(id_, own) for id_, own in relations.items()},
        params=earlier.params | {"offsets": np.stack([offsets.get(r, none) for r in relations])},
    )
