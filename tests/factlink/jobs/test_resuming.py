import itertools

import pytest

from factlink.jobs import resuming
from factlink_core.corpus.documents import Document, Triple
from factlink_core.errors import FactlinkError

TEXTS = ["one", "two", "three", "four"]


def result(document):
    triple = Triple(
        document.text, "r", "5", (0, 1), (1, 2), 0.5, tail_type="quantity", tail_unit="m"
    )
    return document.with_triples([triple], [(document.text, (0, 1))])


def run(journal, texts, job="job", stop=None):
    """The texts that had to be read."""
    documents, read = [Document(n, text) for n, text in enumerate(texts)], []

    def extract(documents):
        for document in documents:
            read.append(document.text)
            yield result(document)

    found = itertools.islice(resuming.resumed(extract, iter(documents), journal, job), stop)
    assert list(found) == list(map(result, documents))[:stop]
    return read


def test_a_job_goes_on_after_its_last_whole_line(tmp_path):
    journal = tmp_path / "journal"
    run(journal, TEXTS, stop=3)
    journal.write_bytes(journal.read_bytes()[:-1])
    assert run(journal, TEXTS) == ["three", "four"]
    assert run(journal, TEXTS) == []


def test_nothing_is_taken_over_for_other_text_or_another_job(tmp_path):
    run(tmp_path / "journal", TEXTS)
    assert run(tmp_path / "journal", ["one", "2", "three"]) == ["2", "three"]
    assert run(tmp_path / "journal", ["one"], job="other") == ["one"]


def test_the_journal_outlives_only_a_long_job_that_fails(tmp_path, monkeypatch):
    monkeypatch.setattr(resuming, "KEEP_AFTER_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt), resuming.journal_for(tmp_path / "out") as journal:
        journal.touch()
        with (
            pytest.raises(FactlinkError, match="another job"),
            resuming.journal_for(tmp_path / "out"),
        ):
            pass
        raise KeyboardInterrupt
    with resuming.journal_for(tmp_path / "out") as journal:
        assert journal.exists()
    assert not list(tmp_path.iterdir())
