import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from factlink_core.errors import FactlinkError
from factlink_core.kb.build import build_kb
from factlink_core.kb.store import KnowledgeBase
from factlink_core.kb.update import add_entities, remove_entities

KILLED = """
import os, sqlite3, sys
from pathlib import Path
from factlink_core.kb import update as kb_update

def index_and_die(database, writer, after, index_forms=kb_update.index_forms):
    index_forms(database, writer, after)
    database.executemany("UPDATE entities SET description = ?", [["x" * 10**5]])
    os._exit(9)

class Spilling(sqlite3.Connection):
    '''Writes to the file at once, as a commit does midway.'''
    def execute(self, query, *values):
        return super().execute(query.replace("cache_spill = OFF", "cache_size = 1"), *values)

connect = sqlite3.connect
sqlite3.connect = lambda *a, **k: connect(*a, factory=Spilling, **k)
kb_update.index_forms = index_and_die
kb_update.add_entities(Path(sys.argv[1]), [Path(sys.argv[2])])
"""


@pytest.fixture
def kb(jsonl, tmp_path):
    entities = [{"id": "a", "name": "Ada Moss", "aliases": ["Ada"]}, {"id": "b", "name": "Brill"}]
    return build_kb([jsonl("e.jsonl", entities)], None, tmp_path / "kb")


def found(kb, word):
    return sorted(form.text for _, form in kb.similar(word, 50))


def test_an_open_kb_sees_each_update(kb, jsonl):
    assert found(kb, "moss") == ["Ada Moss"]
    changes = [{"id": "a", "name": "Ada Marsh"}, {"id": "c", "name": "Cy Moss"}]
    assert add_entities(kb.path, [jsonl("more.jsonl", changes * 2)]) == (1, 1)
    assert (found(kb, "moss"), found(kb, "ada"), kb.named("ada", 9)) == (
        ["Cy Moss"],
        ["Ada Marsh"],
        [],
    )
    remove_entities(kb.path, ["c", "b", "c"])
    assert (found(kb, "moss"), [entity.id for entity in kb]) == ([], ["a"])


def test_a_failed_update_changes_nothing(kb, jsonl):
    before = list(kb)
    with pytest.raises(FactlinkError, match='no entity "z"'):
        remove_entities(kb.path, ["a", "z"])
    twice = jsonl("more.jsonl", [{"id": "a", "name": "One"}, {"id": "a", "name": "Two"}])
    with pytest.raises(FactlinkError, match=r"more.jsonl:2: the id"):
        add_entities(kb.path, [twice])
    assert list(kb) == before and found(kb, "moss") == ["Ada Moss"]


def test_a_killed_update_leaves_no_trace(kb, jsonl):
    before, lost = list(kb), jsonl("lost.jsonl", [{"id": "a", "name": "Lost Name"}])
    assert subprocess.run([sys.executable, "-c", KILLED, kb.path, lost]).returncode == 9
    assert (kb.path / "entries.sqlite-journal").exists()
    kb = KnowledgeBase(kb.path)
    assert (list(kb), found(kb, "lost"), found(kb, "moss")) == (before, [], ["Ada Moss"])
    add_entities(kb.path, [jsonl("more.jsonl", [{"id": "c", "name": "Corby"}])])
    assert (found(kb, "lost"), found(kb, "corby")) == ([], ["Corby"])


def test_updates_at_the_same_time_all_count(kb, jsonl):
    sources = [jsonl(f"{n}.jsonl", [{"id": n, "name": f"Town {n}"}]) for n in range(4)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda source: add_entities(kb.path, [source]), sources))
    assert found(kb, "town") == [f"Town {n}" for n in range(4)]
