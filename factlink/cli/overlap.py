"""Keeping what a command writes apart from all that it reads."""

import argparse
import contextlib
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from factlink.inputs import folders, resources
from factlink_core.errors import FactlinkError
from factlink_core.io import files

_READ = "kb", "checkpoint", "verifier", "known", "facts", "data", "train", "sources", "relations"
"""The flags that name what is read, other than text."""
_READ_BY_CONFIG = "start_from", "pretrained"
_PART = re.compile(r"(train|dev|test|entities|relations)\.jsonl(\.gz)?", re.IGNORECASE)


@contextlib.contextmanager
def kept_apart(args: argparse.Namespace) -> Iterator[None]:
    """Refuses an output that would harm an input. One inside a folder of text is noted as ours."""
    require_apart(args)
    texts = [path for path in getattr(args, "paths", ()) if path.is_dir()]
    inside = [o for o in _outputs(args) if any(_is_within(o.parent, text) for text in texts)]
    if (trace := _trace(args)) in inside:  # A run that is stopped leaves one too.
        folders.note_as_output(trace)
    yield
    for output in inside:
        folders.note_as_output(output)


def require_apart(
    args: argparse.Namespace, workdir: Path | None = None, config: object = None
) -> None:
    """A command that trains calls it again, with its workdir and its config."""
    sources = list(_sources(args, config))
    for output in [*_outputs(args), *filter(None, [workdir])]:
        for folder in filter(Path.is_dir, sources):
            if _enters(output, folder):
                raise FactlinkError(
                    f"{output}: this would write into {folder}, which the command reads. "
                    "Write somewhere else."
                )
    if not hasattr(args, "output"):
        return
    target = files.identity(1 if args.output in (None, files.STDIN) else args.output)
    is_folder = args.output is not None and args.output.is_dir()
    for source in _each_file(args, sources) if target else ():
        is_same = target == files.identity(0 if source == files.STDIN else source)
        if is_same or (is_folder and source != files.STDIN and _is_within(source, args.output)):
            raise FactlinkError(
                f"{files.label(source)}: it is both an input and the output. Write somewhere else."
            )


def _outputs(args: argparse.Namespace) -> list[Path]:
    named = getattr(args, "output", None), _trace(args)
    return [path for path in named if path and path != files.STDIN]


def _trace(args: argparse.Namespace) -> Path | None:
    """JAX adds this one folder to that of `--profile`."""
    return args.profile / "plugins" / "profile" if getattr(args, "profile", None) else None


def _sources(args: argparse.Namespace, config: object) -> Iterator[Path]:
    if args.command != "kb":
        yield resources.BUNDLED
    flags = (getattr(args, flag, None) for flag in _READ)
    for given in (*flags, *(getattr(config, key, None) for key in _READ_BY_CONFIG)):
        yield from map(Path, filter(None, given if isinstance(given, list) else [given]))


def _each_file(args: argparse.Namespace, sources: Iterable[Path]) -> Iterator[Path]:
    """Links may lead out of a folder, so its files are compared one by one."""
    for source in sources:
        yield source
        if source.is_dir():
            is_named = args.output not in (None, files.STDIN) and not _is_workplace(source)
            yield from (p for p in source.iterdir() if is_named or _PART.fullmatch(p.name))
    if hasattr(args, "paths"):
        for path in args.paths or [files.STDIN] * (not getattr(args, "text", None)):
            yield path
            yield from filter(folders.is_text, folders.walk(path) if path.is_dir() else ())


def _enters(output: Path, folder: Path) -> bool:
    if not _is_within(output, folder):
        return False
    return not _is_workplace(folder) or bool(_PART.fullmatch(output.resolve().name))


def _is_workplace(folder: Path) -> bool:
    """A data folder that the user works in, as with `--data=.`. Only its parts are closed."""
    is_ours = any((folder / name).exists() for name in ("kb.json", "checkpoint.json", "run.json"))
    return _is_within(Path.cwd(), folder) and not is_ours


def _is_within(path: Path, folder: Path) -> bool:
    """Or is it, by its name or by where its links lead.

    Identities are compared, since a disk may ignore the case of names.
    """
    ways = Path(os.path.realpath(path)), Path(os.path.normpath(path.absolute()))
    above = {files.identity(part) for way in ways for part in (way, *way.parents)}
    return files.identity(folder) in above - {None}
