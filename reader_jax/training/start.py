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


def starting_point(config: ReaderConfig, sources: Sequence[Source]) -> TrainedReader:
    """Its `params` hold only the parts that do not start at random."""
    relations: dict[str, Relation] = {}
    for source in sources:
        taken = relations.keys() | source.by_text_alone
        relations |= {id_: r for id_, r in source.relations.items() if id_ not in taken}
    if not relations:
        raise FactlinkError(f"{sources[0].name}: its train split has no fact. Label some.")
    if config.start_from:
        return _continued(config, TrainedReader.load(Path(config.start_from)), relations)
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


def _continued(
    config: ReaderConfig, earlier: TrainedReader, relations: dict[str, Relation]
) -> TrainedReader:
    """It keeps the earlier model's relations, and the new ones follow them."""
    for key in ARCHITECTURE:
        if (theirs := getattr(earlier.config, key)) != getattr(config, key):
            raise FactlinkError(
                f"{config.start_from}: its {key} is {theirs!r}, and the config's is "
                f"{getattr(config, key)!r}. Use the preset that it was trained with."
            )
    added = {id_: relation for id_, relation in relations.items() if id_ not in earlier.relations}
    offsets = np.pad(earlier.params["offsets"], ((0, len(added)), (0, 0)))
    return dataclasses.replace(
        earlier,
        config=config,
        relations={**earlier.relations, **added},
        params=earlier.params | {"offsets": offsets},
    )
