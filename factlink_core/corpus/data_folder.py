"""A data folder: `train`, `dev`, `test`, `entities` and `relations`, as JSON Lines."""

from collections.abc import Sequence
from pathlib import Path

from factlink_core.errors import FactlinkError


def find_part(folder: Path, part: str, others: Sequence[str] = ()) -> Path | None:
    """`part.jsonl` or one of the `others`, in any letter case, and also with `.gz`.

    Those are in lower case, and may start with a pattern for a folder.
    """
    if not folder.is_dir():
        raise FactlinkError(f"{folder}: there is no such folder. Check the path.")
    found = sorted(
        {
            path
            for pattern in map(Path, (f"{part}.jsonl", *others))
            for path in folder.glob(str(pattern.parent / "*"))
            if path.name.lower().removesuffix(".gz") == pattern.name
        }
    )
    if len(found) > 1:
        raise FactlinkError(f"{folder}: holds both {found[0].name} and {found[1].name}. Keep one.")
    return found[0] if found else None


def require_part(folder: Path, part: str) -> Path:
    if found := find_part(folder, part):
        return found
    raise FactlinkError(f"{folder}: has no {part}.jsonl or {part}.jsonl.gz. Add it.")
