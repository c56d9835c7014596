"""A data folder: `train`, `dev`, `test`, `entities` and `relations`, as JSON Lines."""

from pathlib import Path

from factlink_core.errors import FactlinkError


def find_part(folder: Path, part: str) -> Path | None:
    """`part.jsonl` or `part.jsonl.gz`, in any letter case."""
    if not folder.is_dir():
        raise FactlinkError(f"{folder}: there is no such folder. Check the path.")
    names = f"{part}.jsonl", f"{part}.jsonl.gz"
    found = sorted(path for path in folder.iterdir() if path.name.lower() in names)
    if len(found) > 1:
        raise FactlinkError(f"{folder}: holds both {found[0].name} and {found[1].name}. Keep one.")
    return found[0] if found else None


def require_part(folder: Path, part: str) -> Path:
    if found := find_part(folder, part):
        return found
    raise FactlinkError(f"{folder}: has no {part}.jsonl or {part}.jsonl.gz. Add it.")
