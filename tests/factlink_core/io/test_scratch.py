import subprocess
import sys
import tempfile

from factlink_core.io import files, scratch

KILLED = """
import os, sys
from pathlib import Path
from factlink_core.io import files, scratch

with files.replacing_folder(Path(sys.argv[1], "out")), scratch.temporary_folder():
    os._exit(9)
"""


def test_the_next_run_clears_what_a_killed_one_left_and_nothing_else(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (tmp_path / "factlink-notes").mkdir()
    (tmp_path / "factlink-notes" / "a").touch()
    with scratch.temporary_folder() as live, scratch.beside(tmp_path / "out") as other:
        (other / "new").touch()
        assert subprocess.run([sys.executable, "-c", KILLED, tmp_path]).returncode == 9
        assert len(list(tmp_path.glob("*.partial"))) == 4
        with files.replacing_folder(tmp_path / "out"), scratch.temporary_folder():
            pass
        assert set(tmp_path.glob("*.partial")) == {live.parent, other}
    assert files.listing(tmp_path) == {"factlink-notes", "out"}
