"""A journal beside `--output`, by which a job that was stopped goes on where it was."""

import contextlib
import hashlib
import itertools
import json
import logging
import re
import shutil
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

import filelock

from factlink_core.corpus.documents import Document, Triple
from factlink_core.errors import FactlinkError
from factlink_core.io import files

logger = logging.getLogger(__name__)

Extract = Callable[[Iterable[Document]], Iterator[Document]]

KEEP_AFTER_SECONDS = 20.0
"""A job that fails sooner leaves no journal, unless it found one."""

_PIECE = 1000
_OWN = re.compile(r"(checkpoint\.json|entries\.sqlite|(entities|relations)\.jsonl(\.gz)?)\Z", re.I)


@contextlib.contextmanager
def journal_for(output: Path) -> Iterator[Path]:
    """Holds the output for one job. The journal is removed once the block ends well."""
    with files.naming(output), _journal(output.resolve()) as journal:
        yield journal


@contextlib.contextmanager
def _journal(output: Path) -> Iterator[Path]:
    folder = output.with_name(f".{output.name}.job")
    folder.parent.mkdir(parents=True, exist_ok=True)
    folder.mkdir(mode=0o700, exist_ok=True)
    try:
        lock = filelock.FileLock(folder / "lock").acquire(blocking=False)
    except filelock.Timeout as error:
        raise FactlinkError(
            f"{output}: another job is writing it. Wait for that one, or write somewhere else."
        ) from error
    journal, started = folder / "journal.jsonl", time.monotonic()
    is_needed = journal.exists()
    try:
        with lock:
            try:
                yield journal
            except BaseException:
                is_needed |= time.monotonic() - started >= KEEP_AFTER_SECONDS
                raise
            is_needed = False
    finally:
        if not is_needed:
            shutil.rmtree(folder, ignore_errors=True)


def resumed(
    extract: Extract, documents: Iterable[Document], journal: Path, job: str
) -> Iterator[Document]:
    """The results of the journal while its texts are these, and then new ones.

    `job` stands for all else that a result depends on.
    """
    documents = iter(documents)
    with journal.open("a+b") as file:
        done, end, pending = 0, 0, []
        with journal.open("rb") as old:
            for line, document in zip(old, documents, strict=False):
                if (result := _recorded(line, _digest(job, document), document)) is None:
                    pending = [document]
                    break
                done, end = done + 1, end + len(line)
                yield result
        if done:
            logger.info("Resuming after %d documents.", done)
        file.truncate(end)
        for result in extract(itertools.chain(pending, documents)):
            _record(file, _digest(job, result), result)
            yield result


def fingerprint(paths: Iterable[Path]) -> list[object]:
    """What changes when one of these checkpoints, knowledge bases or sources does."""
    listed = list(paths)
    listed += [f for path in listed if path.is_dir() for f in path.iterdir() if _OWN.match(f.name)]
    stats = ((str(file.resolve()), file.stat()) for file in sorted(listed) if file.is_file())
    return [(name, stat.st_size, stat.st_mtime_ns) for name, stat in stats]


def _digest(job: str, document: Document) -> str:
    return hashlib.blake2b(f"{job}\0{document.readable}".encode(), digest_size=12).hexdigest()


def _record(file: BinaryIO, digest: str, result: Document) -> None:
    """A long document's line is written in pieces, to save memory."""
    file.write(b"[" + _json(digest))
    for items in (result.triples, result.mentions):
        file.write(b", [")
        for start in range(0, len(items), _PIECE):
            file.write(b", " * bool(start) + _json(items[start : start + _PIECE])[1:-1])
        file.write(b"]")
    file.write(b"]\n")
    file.flush()


def _json(value: object) -> bytes:
    return json.dumps(value, default=Triple.to_dict).encode()


def _recorded(line: bytes, digest: str, document: Document) -> Document | None:
    """None for another text or job, or for a line that a kill has cut."""
    try:
        theirs, triples, mentions = json.loads(line)
    except ValueError:
        return None
    if theirs != digest or not line.endswith(b"\n"):
        return None
    named = ((entity, tuple(span)) for entity, span in mentions)
    return document.with_triples(map(Triple.from_dict, triples), named)
