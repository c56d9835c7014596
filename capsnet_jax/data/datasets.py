"""Finding the splits of a folder, whichever of the known corpora it holds."""

import dataclasses
import zlib
from pathlib import Path

from capsnet_jax.data.pairs import Pair
from capsnet_jax.data.readers import read_pairs
from factlink_core.corpus.data_folder import find_part
from factlink_core.errors import FactlinkError
from factlink_core.io.download import fetch_file

_NYT10 = "https://thunlp.oss-cn-qingdao.aliyuncs.com/opennre/benchmark/nyt10/"
_STEMS = {
    "train": ("train", "train_file", "nyt10_train"),
    "dev": ("dev", "val", "nyt10_val"),
    "test": ("test", "test_file_full", "nyt10_test"),
}
_DEV_EVERY = 10


@dataclasses.dataclass(frozen=True)
class Splits:
    train: list[Pair]
    dev: list[Pair]


def fetch_nyt10() -> Path:
    for name in ("nyt10_train.txt", "nyt10_test.txt"):
        path = fetch_file(_NYT10, name, "nyt10")
    return path.parent


def find_split(folder: Path, part: str) -> Path | None:
    """Looks in the folder, and one level down, where SemEval's archive keeps its files."""
    names = [stem + ending for stem in _STEMS[part] for ending in (".jsonl", ".txt")]
    return find_part(folder, part, [*names, *(f"SemEval*/{name}" for name in names)])


def require_split(folder: Path, part: str) -> Path:
    if found := find_split(folder, part):
        return found
    raise FactlinkError(
        f"{folder}: has no {part} split. Add {part}.jsonl, {part}.txt or SemEval's own file."
    )


def read_splits(folder: Path) -> Splits:
    """With no dev file, a tenth of train serves, chosen by entity pair so that none is in both."""
    train = read_pairs(require_split(folder, "train"))
    if dev := find_split(folder, "dev"):
        return Splits(train, read_pairs(dev))
    splits = Splits([], [])
    for pair in train:
        held_out = zlib.crc32("\t".join(pair.key).encode()) % _DEV_EVERY == 0
        (splits.dev if held_out else splits.train).append(pair)
    if not splits.dev or not splits.train:
        raise FactlinkError(
            f"{folder}: train is too small to take a dev split from. Add dev.jsonl."
        )
    return splits
