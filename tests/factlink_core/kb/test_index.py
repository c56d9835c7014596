"""A knowledge base as someone sees it who may not write it."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from factlink_core.kb.build import build_kb
from factlink_core.kb.update import add_entities

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs users and permissions")

READER = """
import encodings.utf_8_sig, os, sys
from pathlib import Path
from factlink_core.errors import FactlinkError
from factlink_core.kb.store import KnowledgeBase
from factlink_core.kb.update import remove_entities

if os.getuid() == 0:
    os.setgroups([]), os.setgid(65534), os.setuid(65534)
try:
    kb = KnowledgeBase(Path(sys.argv[1]))
    for word in sys.stdin:
        print(*sorted(form.text for _, form in kb.similar(word.strip(), 9)), sep=", ", flush=True)
    remove_entities(kb.path, ["a"])
except FactlinkError as error:
    print(error)
"""


@pytest.fixture
def path(jsonl):
    umask = os.umask(0o022)
    with tempfile.TemporaryDirectory() as folder:  # Only its owner may enter `tmp_path`.
        Path(folder).chmod(0o755)
        source = jsonl("e.jsonl", [{"id": "a", "name": "Ada Moss"}])
        yield build_kb([source], None, Path(folder, "kb")).path
    os.umask(umask)


def reader(path):
    if os.getuid():  # With no other user to be, the owner gets the rights of one.
        for part in [*path.rglob("*"), path]:
            part.chmod((part.stat().st_mode & 0o007) * 0o111)
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    environment = {key: value for key, value in os.environ.items() if key != "TMPDIR"}
    return subprocess.Popen(
        [sys.executable, "-c", READER, path], text=True, env=environment, **pipes
    )


def test_another_user_reads_it_and_is_told_why_it_cannot_be_changed(path):
    out, err = reader(path).communicate("moss\n")
    assert out.startswith("Ada Moss\n") and "you may not write it" in out and not err


def test_another_user_sees_the_owners_update(path, jsonl):
    if os.getuid():
        pytest.skip("needs two users")
    process = reader(path)
    print("moss", file=process.stdin, flush=True)
    assert process.stdout.readline() == "Ada Moss\n"
    add_entities(path, [jsonl("more.jsonl", [{"id": "c", "name": "Cy Moss"}])])
    out, err = process.communicate("moss\n")
    assert out.startswith("Ada Moss, Cy Moss\n") and not err


def test_one_of_the_first_release_opens_though_two_files_are_private(path):
    old = shutil.copytree(Path(__file__).parents[2] / "stored/v1/kb", path.with_name("old"))
    for part in [*old.rglob("*"), old]:
        part.chmod(0o600 if part.name in ("meta.json", ".managed.json") else 0o755)
    out, err = reader(old).communicate("moss\n")
    assert out.startswith("Ada Moss\n") and "chmod -R a+rX" in err


def test_a_private_one_is_not_called_damaged(path):
    (path / "entries.sqlite").chmod(0o600)
    out, _ = reader(path).communicate("")
    assert "you may not read entries.sqlite" in out and "build" not in out


def test_a_killed_update_that_only_the_owner_can_undo_is_named(path):
    dying = (
        "import os, sqlite3, sys; d = sqlite3.connect(sys.argv[1]);"
        "d.execute('PRAGMA cache_size = 1');"
        "d.execute('UPDATE entities SET description = ?', ['x' * 10**6]); os._exit(9)"
    )
    subprocess.run([sys.executable, "-c", dying, path / "entries.sqlite"])
    assert "an update was killed" in reader(path).communicate("")[0]
