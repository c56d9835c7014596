"""The command, with a stand-in model that takes each run of capitalised words for a name."""

import os
import re
import threading
from pathlib import Path

import pytest

from factlink.inputs import models
from factlink.wikidata import answers
from factlink_core.kb.build import open_kb
from factlink_core.kb.entries import Entry
from factlink_core.kb.names import new_id
from factlink_core.text.passages import name_key

CURIE = "Marie Curie was born in Warsaw in 1867. She left WARSAW."


class Capitals:
    threshold = 0.5

    def __init__(self, *_, **__):
        self.relations = {"r": Entry("r", "related")}

    def extract(self, documents, min_score, **_):
        for document in documents:
            found = list(re.finditer(r"[A-Z]\w+(\s[A-Z]\w+)*", document.readable))
            ids = (new_id(name_key((found[0] if m[0] == "She" else m)[0])) for m in found)
            yield document.with_triples((), zip(ids, (m.span() for m in found), strict=True))


@pytest.fixture
def fetch(command, wikibase, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(models, "load_extractor", Capitals)
    wikibase.add("Q7186", "Marie Curie", "Maria Skłodowska", of=["Q5"], links=3, language="mul")
    wikibase.add("Q270", "Warsaw", "Warszawa", about="capital of Poland", of=["Q515"], links=2)
    wikibase.add("Q41644", "Warsaw Pact")
    wikibase.add("Q5", "human")
    wikibase.add("Q515", "city", below=["Q486972"])
    wikibase.add("Q486972", "human settlement")

    def run(text, *flags, output="kb"):
        Path("a.txt").write_text(text)
        own = "--checkpoint=small", f"--endpoint={wikibase.url}", f"--output={output}"
        return command("kb", "fetch", "wikidata", *own, "a.txt", *flags)

    return run


def ids(path="kb"):
    return {entry.id for entry in open_kb(Path(path))}


def test_it_sends_the_names_alone_and_builds_their_entities(fetch, wikibase):
    result = fetch(CURIE)
    assert (
        result.status == 0 and f"Looking up 2 names at {wikibase.url}. Nothing else" in result.err
    )
    assert "Knowledge base:" not in result.err
    assert wikibase.searches() == [("Marie Curie", 0), ("Warsaw", 0)]
    assert wikibase.batches() == [["Q7186", "Q270", "Q41644"], ["Q5", "Q515"], ["Q486972"]]
    assert not re.search("born|1867|She|left", str(wikibase.asked))
    town = "city", "human settlement", "Q515", "Q486972"
    assert list(open_kb(Path("kb"))) == [
        Entry("Q7186", "Marie Curie", "", ("Maria Skłodowska",), 3, ("human", "Q5")),
        Entry("Q270", "Warsaw", "capital of Poland", ("Warszawa",), 2, town),
    ]


def test_a_dry_run_lists_the_names_of_any_file_and_does_nothing_else(fetch, wikibase, pdf, word):
    Path("texts").mkdir()
    Path("texts/b.pdf").write_bytes(pdf(["by Ada", "Moss."]))
    Path("texts/c.docx").write_bytes(word("Arden"))
    result = fetch(CURIE, "--dry_run", "texts", output="texts/kb")
    assert result.out.splitlines() == ["Marie Curie", "Warsaw", "Ada Moss", "Arden"]
    assert not wikibase.asked and len(list(Path("texts").iterdir())) == 2


def test_it_extends_a_kb_and_keeps_what_is_there(fetch, wikibase, command, jsonl):
    own = jsonl("own.jsonl", [{"id": "Q270", "name": "My Warsaw"}, {"id": "x", "name": "X"}])
    command("kb", "build", own, "--output=kb")
    assert "kb: 1 entities added, and 1 were there." in fetch(CURIE).err
    assert ids() == {"Q7186", "Q270", "x"} and open_kb(Path("kb"))["Q270"].name == "My Warsaw"
    assert "kb: 0 entities added, and 2 were there." in fetch(CURIE).err


@pytest.mark.parametrize("stop", range(1, 7))
def test_a_run_that_is_stopped_goes_on_and_nothing_is_asked_twice(fetch, wikibase, stop):
    wikibase.faults = {stop: (403, {}, "")}
    assert fetch(text := f"{CURIE} Nobody came.").status == 1 and not Path("kb").exists()
    del wikibase.asked[stop - 1], wikibase.faults[stop]
    assert "1 of the names have no entity there, such as: Nobody" in fetch(text).err
    assert fetch(text.replace("Nobody", "NOBODY"), output="other").status == 0
    assert len(set(map(str, wikibase.asked))) == len(wikibase.asked) == 6
    assert ids() == ids("other") == {"Q7186", "Q270"}


def test_namesakes_are_paged_and_fetched_in_batches_as_far_as_needed(fetch, wikibase):
    for number in range(1000, 1070):
        wikibase.add(f"Q{number}", "Arden")
        wikibase.add(f"Q{number}0", "Brillant")
    fetch("Arden and Brill")
    assert ids() == {f"Q{number}" for number in range(1000, 1005)}
    fetch("Arden and Brill", "--limit=60")
    assert wikibase.searches() == [("Arden", 0), ("Brill", 0), ("Arden", 50)]
    assert list(map(len, wikibase.batches())) == [10, 50, 5] and len(ids()) == 60


def test_what_an_answer_had_no_room_for_is_asked_next(fetch, wikibase):
    wikibase.most_entities = 1
    fetch(CURIE)
    assert wikibase.batches()[1:3] == [["Q270", "Q41644"], ["Q41644"]]
    assert ids() == {"Q7186", "Q270"}


def test_an_alias_is_found_though_the_label_starts_with_it(fetch, wikibase):
    wikibase.add("Q1", "New York", about="Wikimedia disambiguation page", of=["Q4167410"])
    wikibase.add("Q2", "New York Times")
    wikibase.add("Q60", "New York City", "NYC", "New York")
    wikibase.add("Q1384", "New York")
    wikibase.add("Q3", "New York")
    assert fetch("New York", "--limit=2").status == 0 and ids() == {"Q60", "Q1384"}
    assert wikibase.batches() == [["Q2", "Q60", "Q1384", "Q3"]]


def test_a_merged_item_is_stored_under_its_new_id(fetch, wikibase):
    wikibase.add("Q1", "Warszawa")
    wikibase.merged = {"Q1": "Q9"}
    wikibase.add("Q9", "Syrena", "Warszawa")
    wikibase.items = {"Q1": wikibase.items["Q1"], "Q9": wikibase.items["Q9"]}
    assert fetch("Warszawa", "--limit=1").status == 0 and ids() == {"Q9"}
    assert wikibase.batches() == [["Q1"]]


def test_merged_deleted_foreign_and_disambiguation_items_are_no_entities(fetch, wikibase):
    wikibase.add("Q1", "Warsaw")
    wikibase.add("Q2", "Warsaw")
    wikibase.add("Q3", "Warsaw", of=["Q4167410"])
    wikibase.add("Q4", "Warsaw", language="de")
    wikibase.add("Q6", "Syrena", "Warsaw")
    wikibase.merged, wikibase.deleted = {"Q1": "Q270"}, {"Q2"}
    assert fetch("Warsaw").status == 0 and ids() == {"Q270", "Q6"}


def test_an_answer_of_another_shape_is_not_kept(fetch, wikibase):
    broken = {"entities": {"Q270": {"id": "Q270", "labels": {"en": {}}}}}
    wikibase.faults = {1: (200, {}, {}), 3: (200, {}, {"entities": {}}), 4: (200, {}, broken)}
    for _ in wikibase.faults:
        assert "lacks what was asked for" in fetch("Warsaw").err
    assert fetch("Warsaw").status == 0


def test_a_damaged_store_of_answers_is_named(fetch):
    fetch(CURIE)
    (path,) = Path("cache/wikidata").glob("*.sqlite")
    path.write_text("not a database" * 99)
    assert f"{path}: keeping the answers failed" in fetch(CURIE).err


def test_names_with_no_entity_make_no_kb(fetch):
    result = fetch("Nobody")
    assert result.status == 1 and "none of the 1 names" in result.err and not Path("kb").exists()


@pytest.mark.parametrize(
    ("text", "flag", "message"),
    [
        ("no name", "--limit=1", "marks no name"),
        (CURIE, "--output=full", "other files are already there"),
        (CURIE, "--output=-", "give a folder as --output"),
        (CURIE, "--contact=Ada", "no email or web address"),
        (CURIE, "--endpoint=api.php", "not of the form"),
        (CURIE, "missing.txt", "no such file"),
    ],
)
def test_nothing_goes_out_if_the_run_cannot_end_well(fetch, wikibase, text, flag, message):
    Path("full/of").mkdir(parents=True)
    result = fetch(text, flag)
    assert result.status != 0 and message in result.err and not wikibase.asked


def test_the_answers_are_private_and_a_second_run_waits_for_them(wikibase, monkeypatch):
    waiting, asked = threading.Event(), []
    monkeypatch.setattr(answers.logger, "info", lambda *_: waiting.set())

    def second():
        with answers.open_answers(wikibase.url, None) as own:
            asked.append(own.candidates("Ada", 1))

    with answers.open_answers(wikibase.url, None) as first:
        (thread := threading.Thread(target=second)).start()
        assert waiting.wait(60) and first.candidates("Ada", 1) == [] == asked
    thread.join()
    assert asked == [[]] and len(wikibase.asked) == 1
    assert os.name == "nt" or first.path.parent.stat().st_mode & 0o077 == 0
