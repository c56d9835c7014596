"""The progress bar of a command that reads text."""

from collections.abc import Sequence
from pathlib import Path

from tqdm import tqdm

from factlink_core.io import files


class ProgressBar(tqdm):
    """Counts the bytes that have been read, and the sentences."""

    sentences = 0

    def count_documents(self, total: int) -> None:
        """Starts again, for work that comes after all reading."""
        self.unit = " documents"
        self.reset(total)

    def tick(self) -> None:
        self.sentences += 1
        if self.sentences % 256 == 0:
            self.set_postfix_str(f"{self.sentences:,} sentences")


def progress_bar(paths: Sequence[Path], *, shown: bool = True) -> ProgressBar:
    """It has a total only if the files' sizes are those of their text."""
    is_plain = all(path.is_file() and not files.is_compressed(path) for path in paths)
    total = sum(path.stat().st_size for path in paths) if is_plain else None
    return ProgressBar(
        total=total,
        unit="B",
        unit_scale=True,
        leave=False,
        disable=None if shown and paths else True,
    )
