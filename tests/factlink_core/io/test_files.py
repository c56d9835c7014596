import bz2
import gzip
import lzma
import os

import pytest

from factlink_core.errors import FactlinkError
from factlink_core.io import files

CLEAN = '{"name": "Kraków"}\n{"name": "a\u2028b"}\n'


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("utf-16-be"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        ("\n  \n" + CLEAN + "\n\n").encode(),
        CLEAN.replace("name", "Name").encode(),
        CLEAN.rstrip().encode(),
        gzip.compress(CLEAN.encode("utf-16")),
        gzip.compress(CLEAN[:9].encode()) + gzip.compress(CLEAN[9:].encode()) + bytes(9),
        bz2.compress(CLEAN.encode()),
        lzma.compress(CLEAN.encode()),
    ],
)
def test_files_as_people_save_them_read_alike(tmp_path, content):
    (tmp_path / "f.jsonl").write_bytes(content)
    names = [record["name"] for _, record in files.read_records(tmp_path / "f.jsonl")]
    assert names == ["Kraków", "a\u2028b"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{}\n\n{"a": \n', r"f.jsonl:3: not valid JSON"),
        (b"{}\n[1]\n", r"f.jsonl:2: the line is not a JSON object"),
        (b"[" * 100_000, r"f.jsonl:1: not valid JSON"),
        ('{}\n{"a": "ó"}'.encode("cp1252"), r"f.jsonl:2: .*Save it as UTF-8"),
        (gzip.compress(b"{}\n" * 1000)[:-12], r"f.jsonl:\d+: the file is damaged or cut off"),
        (gzip.compress(b"{}\n")[:10] + b"\xff" * 30, r"f.jsonl:1: the file is damaged"),
        (lzma.compress(b"{}\n")[:8] + b"\xff" * 30, r"f.jsonl:1: the file is damaged"),
    ],
)
def test_a_fault_names_its_line(tmp_path, content, message):
    (tmp_path / "f.jsonl").write_bytes(content)
    with pytest.raises(FactlinkError, match=message):
        list(files.read_records(tmp_path / "f.jsonl"))


def test_a_line_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_CHARACTERS", 10)
    (tmp_path / "f").write_text("short\n" + "x" * 11)
    with pytest.raises(FactlinkError, match="f:2: the line is over 10"):
        list(files.read_lines(tmp_path / "f"))


def test_a_failed_write_keeps_the_old_file(tmp_path):
    path = tmp_path / "out"
    path.write_text("old")
    with pytest.raises(KeyError), files.replacing_file(path) as stream:
        stream.write("new")
        raise KeyError
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("out", "old")]


@pytest.mark.skipif(os.name != "posix", reason="needs permissions and links")
def test_a_replaced_file_keeps_its_permissions_and_its_link(tmp_path):
    target, link = tmp_path / "private", tmp_path / "link"
    target.touch(mode=0o600)
    link.symlink_to(target)
    files.write_records(link, [1])
    assert link.is_symlink()
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("1\n", 0o600)


def test_the_content_tells_the_compression_and_not_the_name(tmp_path):
    (tmp_path / "f.txt.gz").write_text("BZh is Brittany.")
    assert list(files.read_lines(tmp_path / "f.txt.gz")) == ["BZh is Brittany."]


@pytest.mark.parametrize(("suffix", "module"), [("GZ", gzip), ("bz2", bz2), ("xz", lzma)])
def test_the_name_tells_how_to_compress(tmp_path, suffix, module):
    files.write_records(tmp_path / f"f.{suffix}", ["ó"])
    assert module.decompress((tmp_path / f"f.{suffix}").read_bytes()).decode() == '"ó"\n'


def content(folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_text() for path in paths}


@pytest.mark.parametrize("arrival", ["notes", "inner/notes", "old"])
def test_a_file_that_arrives_is_not_replaced_with_its_folder(tmp_path, arrival):
    (tmp_path / "out" / "inner").mkdir(parents=True)
    (tmp_path / "out" / "old").write_text("old")
    with (
        pytest.raises(FactlinkError, match="other files arrived") as caught,
        files.replacing_folder(tmp_path / "out", overwrite=True) as new,
    ):
        (new / "result").write_text("new")
        (tmp_path / "out" / arrival).write_text("the user's")
    (kept,) = tmp_path.glob("out.*")
    assert content(tmp_path / "out") == {"old": "old", arrival: "the user's"}
    assert content(kept) == {"result": "new"} and str(kept) in str(caught.value)


@pytest.mark.parametrize("overwrite", [False, True])
def test_of_two_writers_of_a_folder_the_first_to_end_stays(tmp_path, overwrite):
    with (
        pytest.raises(FactlinkError, match="other files arrived"),
        files.replacing_folder(tmp_path / "out", overwrite=overwrite) as slow,
    ):
        (slow / "result").write_text("slow")
        with files.replacing_folder(tmp_path / "out", overwrite=overwrite) as quick:
            (quick / "result").write_text("quick")
    assert sorted(content(tmp_path).values()) == ["quick", "slow"]
    assert content(tmp_path / "out") == {"result": "quick"}


def test_a_file_that_arrives_at_the_last_moment_stays_too(tmp_path, monkeypatch):
    (tmp_path / "out").mkdir()
    monkeypatch.setattr(files.shutil, "copymode", lambda old, _: (old / "late").write_text("late"))
    with pytest.raises(FactlinkError, match="arrived"), files.replacing_folder(tmp_path / "out"):
        pass
    assert content(tmp_path) == {"out/late": "late"}
