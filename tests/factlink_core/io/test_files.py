import gzip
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
