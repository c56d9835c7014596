import contextlib
import csv
import errno
import io
import os
import sqlite3
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from factlink.exports.facts import Evidence, Statement, merged
from factlink_core.errors import FactlinkError
from factlink_core.io import files
from factlink_core.training.checkpoint import save_arrays

BORN = "--text=Marie Curie was born in Warsaw."
EXTRACT = "extract", "--checkpoint=small"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_name_in_tsv_gets_tabs(command):
    assert command(*EXTRACT, BORN, "--output=f.tsv").status == 0
    (row,) = csv.DictReader(Path("f.tsv").read_text("utf-8-sig").splitlines(), delimiter="\t")
    assert (row["document"], row["tail"]) == ("1", "Q270")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("extract --output=new/", "names a folder"),
        ("extract --output=f.xlsx", "writes no such file"),
        ("classify --checkpoint=any --output=f.csv", "End the name in .jsonl."),
    ],
)
def test_a_name_that_promises_something_else_is_refused(command, words, message):
    result = command(*words.split(), BORN)
    assert result.status != 0 and message in result.err and not any(Path().iterdir())


def test_a_table_has_the_results_before_a_bad_line(command):
    Path("a.jsonl").write_text('{"text": "Marie Curie was born in Warsaw."}\n{"text": \n')
    result = command(*EXTRACT, "a.jsonl", "--format=table")
    assert result.status == 1 and "Warsaw (Q270)" in result.out


def test_csv_has_one_line_end_where_standard_output_translates_them(command, monkeypatch):
    windows = io.TextIOWrapper(io.BytesIO(), newline="\r\n")
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", windows)
        command(*EXTRACT, BORN, "--format=csv")
    assert windows.buffer.getvalue().count(b"\r") == windows.buffer.getvalue().count(b"\r\n") == 2


@contextlib.contextmanager
def full_disk(after=0):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (after, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("flags", ["f.jsonl", "f.ttl", "f.csv.gz", "graph --format=neo4j"])
def test_a_full_disk_names_the_output(command, small, monkeypatch, flags):
    monkeypatch.setattr("factlink.load", lambda **_: small)
    with full_disk():
        result = command(*EXTRACT, BORN, *f"--output={flags}".split())
    assert result.err.splitlines()[-1].startswith(f"{flags.split()[0]}: File too large.")
    assert not any(Path().iterdir())


@pytest.mark.parametrize("words", ["extract --text=a", "kb build e.jsonl"])
def test_a_read_only_folder_names_the_output(command, monkeypatch, words):
    def refuse(path, *_):
        raise OSError(errno.EROFS, "Read-only file system", str(path))

    monkeypatch.setattr(os, "mkdir", refuse)
    assert command(*words.split(), "--output=out").err.startswith("out: Read-only file system.")


def test_merging_on_a_full_disk_says_where_to_make_room(monkeypatch):
    small = sqlite3.connect("")
    small.execute("PRAGMA max_page_count = 3")
    monkeypatch.setattr(sqlite3, "connect", lambda _: small)
    fact = Statement("a", "A", "r", "R", "b", "B", (Evidence(1, (0, 1), (2, 3), 0.5, "x" * 10**5),))
    with pytest.raises(FactlinkError, match=r"disk is full.*TMPDIR"):
        list(merged([fact]))


def test_a_full_disk_names_the_checkpoint_and_not_its_hidden_folder():
    with (
        pytest.raises(OSError) as caught,
        full_disk(2000),
        files.replacing_folder(Path("step")) as new,
    ):
        save_arrays(new / "arrays", {"w": np.random.default_rng(0).random(10_000)})
    assert (caught.value.errno, caught.value.filename) == (errno.EFBIG, "step")


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_standard_output_is_named_once(toy_data):
    words = [sys.executable, "-m", "factlink", "kb", "info", toy_data]
    with Path("/dev/full").open("w") as full:
        result = subprocess.run(words, stdout=full, stderr=subprocess.PIPE, text=True)
    assert result.returncode == 1
    assert [line.partition(":")[0] for line in result.stderr.splitlines()] == ["standard output"]
