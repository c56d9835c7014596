"""All that the reader learns, and its form as a checkpoint. None of it is an entity."""

import dataclasses
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from flax import traverse_util
from tokenizers import Tokenizer

from factlink_core.nn.bert import BertShape
from factlink_core.training.checkpoint import Checkpoint, load_checkpoint, reporting_damage
from reader_jax.config import ReaderConfig
from reader_jax.encoders import load_encoder, stored_shape
from reader_jax.model import Reader, RelationTexts
from reader_jax.text.tokens import Subwords

MODEL = "reader"
NO_ENCODER = (
    "The default model needs this encoder once. Run `factlink download` where there is a network, "
    "or give --checkpoint=small, which needs no download."
)
_NAME_TOKENS, _DESCRIPTION_TOKENS = 8, 20


class Relation(NamedTuple):
    id: str
    name: str
    description: str = ""
    tail_type: str = ""
    """ "entity", "date" or "quantity". If it is empty, any tail will do."""


@dataclasses.dataclass(frozen=True)
class TrainedReader:
    config: ReaderConfig
    shape: BertShape
    subwords: Subwords
    relations: Mapping[str, Relation]
    """By id, in the order of their offsets."""
    params: Any = None
    threshold: float = 0.5

    @property
    def model(self) -> Reader:
        return Reader(self.config, self.shape, len(self.relations), self.subwords.pad)

    def texts_of(self, relations: Sequence[Relation], *, whole: bool = False) -> RelationTexts:
        """Training reads the start of each text. With `whole`, untrained ones are not cut."""
        rows = {id_: number for number, id_ in enumerate(self.relations)}
        offsets = np.array([rows.get(relation.id, -1) for relation in relations], np.int32)

        def ids(texts: Sequence[str], start: int) -> np.ndarray:
            longest = max([start, *(len(self.subwords.ids_of(text)) for text in texts if whole)])
            own = self.subwords.rows(texts, longest)
            own[offsets >= 0, start:] = self.subwords.pad
            return own

        names = ids([relation.name.replace("_", " ") for relation in relations], _NAME_TOKENS)
        descriptions = ids([relation.description for relation in relations], _DESCRIPTION_TOKENS)
        return RelationTexts(names, descriptions, offsets)

    def to_checkpoint(self, *, compact: bool = False) -> Checkpoint:
        """A compact one has its matrices in 8 bits, and of a pretrained encoder only the change."""
        settings = {
            "config": dataclasses.asdict(self.config),
            "shape": dataclasses.asdict(self.shape),
            "labels": [relation._asdict() for relation in self.relations.values()],
            "threshold": self.threshold,
        }
        tables = {"vocabulary": json.loads(self.subwords.tokenizer.to_str())}
        if not compact:
            return Checkpoint(MODEL, settings, tables, {"params": self.params})
        settings["config"] = dataclasses.asdict(dataclasses.replace(self.config, start_from=""))
        own = _flat(self.params)
        if self.config.pretrained:
            published = _flat({"pretrained": load_encoder(self.config.pretrained).params})
            own = {key: leaf - published.get(key, 0) for key, leaf in own.items()}
            own, tables = (
                {key: leaf for key, leaf in own.items() if leaf.any() or key not in published},
                {},
            )
        scales = {k: np.abs(v).max(axis=0) / 127 + 1e-12 for k, v in own.items() if v.ndim == 2}
        own |= {key: np.round(own[key] / scale).astype(np.int8) for key, scale in scales.items()}
        return Checkpoint(
            MODEL, settings, tables, {"steps": _nested(own), "scales": _nested(scales)}
        )

    @classmethod
    def load(cls, path: Path) -> Self:
        stored = load_checkpoint(path, MODEL)
        with reporting_damage(path):
            config, arrays = ReaderConfig(**stored.settings["config"]), stored.arrays
        needs_encoder = "steps" in arrays and config.pretrained
        bert = load_encoder(config.pretrained, NO_ENCODER) if needs_encoder else None
        with reporting_damage(path):
            params = _flat({"pretrained": bert.params} if bert else arrays.get("params", {}))
            scales = _flat(arrays.get("scales", {}))
            for key, steps in _flat(arrays.get("steps", {})).items():
                params[key] = steps * scales.get(key, np.float32(1)) + params.get(key, 0)
            tokenizer = bert.tokenizer if bert else _tokenizer(stored.tables["vocabulary"])
            return cls(
                config,
                stored_shape(stored.settings["shape"]),
                Subwords(tokenizer),
                {label["id"]: Relation(**label) for label in stored.settings["labels"]},
                _nested(params),
                float(stored.settings["threshold"]),
            )


def _tokenizer(table: object) -> Tokenizer:
    return Tokenizer.from_str(json.dumps(table))


def _flat(tree: Any) -> dict[Any, np.ndarray]:
    return {key: np.asarray(leaf) for key, leaf in traverse_util.flatten_dict(tree).items()}


def _nested(flat: dict[Any, np.ndarray]) -> Any:
    return traverse_util.unflatten_dict(flat)
