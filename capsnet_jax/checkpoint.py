"""Everything that training learns, and its form as a checkpoint."""

import dataclasses
import json
from pathlib import Path
from typing import Any, Self

from tokenizers import Tokenizer

from capsnet_jax.batches import PieceReader, WordReader
from capsnet_jax.config import CapsNetConfig
from capsnet_jax.model import CapsNet
from factlink_core.nn.bert import BertShape
from factlink_core.text.vectors import Vectors
from factlink_core.text.vocabulary import Vocabulary
from factlink_core.training.checkpoint import Checkpoint, load_checkpoint, reporting_damage

MODEL = "capsnet"


@dataclasses.dataclass(frozen=True)
class TrainedCapsNet:
    config: CapsNetConfig
    reader: WordReader | PieceReader
    relations: list[str]
    bert: BertShape | None = None
    params: Any = None
    threshold: float = 0.5
    """The config's own, or B, or the score with the best F1 on dev."""

    @property
    def model(self) -> CapsNet:
        size = len(self.reader.vocabulary) if isinstance(self.reader, WordReader) else 0
        return CapsNet(self.config, size, len(self.relations), self.bert)

    def to_checkpoint(self) -> Checkpoint:
        settings = {
            "config": dataclasses.asdict(self.config),
            "labels": [{"id": relation} for relation in self.relations],
            "threshold": self.threshold,
            "bert": self.bert and dataclasses.asdict(self.bert),
        }
        reader, arrays = self.reader, {"params": self.params}
        if isinstance(reader, PieceReader):
            tables = {"vocabulary": json.loads(reader.tokenizer.to_str())}
        else:
            tables = {"vocabulary": reader.vocabulary.to_json(), "vectors": reader.vectors.words}
            arrays["vectors"] = reader.vectors.table
        return Checkpoint(MODEL, settings, tables, arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        stored = load_checkpoint(path, MODEL)
        with reporting_damage(path):
            settings, tables = stored.settings, stored.tables
            config = CapsNetConfig(**settings["config"])
            bert = BertShape(**settings["bert"]) if settings["bert"] else None
            reader: WordReader | PieceReader
            if bert:
                reader = PieceReader(config, Tokenizer.from_str(json.dumps(tables["vocabulary"])))
            else:
                vectors = Vectors(tables["vectors"], stored.arrays["vectors"])
                reader = WordReader(config, Vocabulary.from_json(tables["vocabulary"]), vectors)
            relations = [label["id"] for label in settings["labels"]]
            return cls(
                config, reader, relations, bert, stored.arrays["params"], settings["threshold"]
            )
