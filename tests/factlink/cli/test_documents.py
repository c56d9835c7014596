"""PDF and Word files through the commands and from Python."""

import csv
import gzip
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import factlink
from factlink.jobs import resuming
from factlink_core.corpus.documents import Document, Triple

BORN = "Marie Curie was born in Warsaw."
PAGES = ["It rained."], [BORN], ["It snowed."], [BORN]
EXTRACT = "extract", "--checkpoint=small", "--no_new_entities", "--only=P19"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch, small, pdf):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("factlink.load", lambda **_: small)
    Path("a.pdf").write_bytes(pdf(*PAGES))
    Path("texts").mkdir()


def pages_in(out):
    return [[t.get("page") for t in json.loads(line)["triples"]] for line in out.splitlines()]


def test_a_fact_has_the_page_of_its_earlier_mention():
    spans = ((0, 1), (4, 5)), ((4, 5), (3, 4)), ((5, 6), (4, 5))
    found = Document(1, "ab\f\fcd", pages=(0, 3, 4)).with_triples(
        Triple("h", "r", "t", *own) for own in spans
    )
    assert [triple.page for triple in found.triples] == [1, 2, 3]


@pytest.mark.parametrize("merge", [[], ["--merge"]])
@pytest.mark.parametrize(
    ("format_", "mark"),
    [
        ("jsonl", '"page": {}'),
        ("table", "page {}, "),
        ("nt", '<urn:factlink:page> "{}"^^<http://www.w3.org/2001/XMLSchema#integer>'),
        ("ttl", "factlink:page {}"),
        ("html", "page {}"),
    ],
)
def test_each_format_has_the_page(command, format_, mark, merge):
    out = command(*EXTRACT, "a.pdf", f"--format={format_}", *merge).out
    assert [page for page in range(6) if mark.format(page) in out] == [2, 4]


def test_tables_and_neo4j_have_the_page_of_a_pdf_alone(command):
    def rows(*flags):
        out = command(*EXTRACT, "a.pdf", f"--text={BORN}", *flags).out
        return list(csv.DictReader(io.StringIO(out)))

    assert [row["page"] for row in rows("--format=csv")] == ["", "2", "4"]
    (fact,) = rows("--format=csv", "--merge")
    assert [line[:13] for line in fact["evidence"].splitlines()][1:] == [
        "a.pdf (page 2",
        "a.pdf (page 4",
    ]
    rows("--format=neo4j", "--merge", "--output=graph")
    (edge,) = csv.DictReader(Path("graph/relationships.csv").read_text().splitlines())
    assert [piece.get("page", "") for piece in json.loads(edge["evidence"])] == ["", 2, 4]


def test_python_reads_files_and_gives_the_pages(small):
    results = small.extract(factlink.read("a.pdf"))
    table, graph = results.to_pandas(), results.to_networkx()
    assert table[table.relation == "P19"].page.tolist() == [2, 4]
    assert [piece["page"] for piece in graph["Q7186"]["Q270"]["P19"]["evidence"]] == [2, 4]
    assert [t.page for t in next(results).triples if t.relation == "P19"] == [2, 4]


def test_a_resumed_job_has_the_pages(command, monkeypatch):
    monkeypatch.setattr(resuming, "KEEP_AFTER_SECONDS", 0)
    words = *EXTRACT, "a.pdf", "b.jsonl", "--output=out.jsonl"
    Path("b.jsonl").write_text('{"text": ')
    assert command(*words).status == 1
    Path("b.jsonl").write_text(json.dumps({"text": BORN}))
    assert "Resuming after 1 documents" in command(*words).err
    assert pages_in(Path("out.jsonl").read_text()) == [[2, 4], [None]]


@pytest.mark.slow
def test_ray_gives_the_pages():
    pytest.importorskip("ray")
    words = sys.executable, "-m", "factlink", *EXTRACT, "a.pdf", "--ray"
    environment = {key: value for key, value in os.environ.items() if key != "RAY_ADDRESS"}
    assert pages_in(subprocess.check_output(words, text=True, env=environment)) == [[2, 4]]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_content_tells_the_format_on_standard_input_and_under_any_name(
    command, monkeypatch, pdf, word, pack
):
    for content, pages in (pdf(*PAGES), [2, 4]), (word(BORN), [None]):
        stream = io.TextIOWrapper(io.BufferedReader(io.BytesIO(pack(content))))
        monkeypatch.setattr(sys, "stdin", stream)
        Path("download").write_bytes(pack(content))
        assert pages_in(command(*EXTRACT, "-", "download").out) == [pages, pages]


def test_a_folder_goes_on_past_a_file_that_cannot_be_read_and_a_named_one_stops(command, pdf, word):
    Path("texts/a.doc").write_bytes(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1")
    Path("texts/b.pdf").write_bytes(pdf([]))
    result = command(*EXTRACT, "texts")
    assert result.status == 1 and "old format" in result.err and "a scan" in result.err
    Path("texts/c.DOCX").write_bytes(word(BORN))
    Path("texts/~$c.DOCX").write_bytes(b"\x03Ada")
    Path("texts/d.doc").write_text(BORN)
    result = command(*EXTRACT, "texts")
    assert (result.status, pages_in(result.out)) == (0, [[None], [None]])
    assert "Skipping texts/b.pdf: the PDF has no text" in result.err
    assert "Files that could not be read, and are left out: 2." in result.err
    assert command(*EXTRACT, "texts/b.pdf", "a.pdf").status == 1


@pytest.mark.parametrize(("module", "name"), [("pypdfium2", "a.pdf"), ("docx", "a.docx")])
def test_without_the_extra_the_message_names_it(command, monkeypatch, module, name):
    monkeypatch.setitem(sys.modules, module, None)
    (path := Path("texts", name)).touch()
    for given in path, "texts":
        result = command(*EXTRACT, given)
        assert result.status == 1 and 'pip install -e ".[files]"' in result.err
    Path("texts/b.txt").write_text(BORN)
    result = command(*EXTRACT, "texts")
    assert (result.status, pages_in(result.out)) == (0, [[None]]) and "[files]" in result.err


def test_an_output_may_not_replace_a_pdf_of_the_folder(command):
    Path("a.pdf").rename("texts/a.pdf")
    result = command(*EXTRACT, "texts", "--output=texts/a.pdf", "--format=jsonl")
    assert result.status == 1 and "both an input and the output" in result.err


def test_label_reads_them(command, pdf, word, toy_data):
    Path("texts/a.pdf").write_bytes(pdf(["Ada Moss was born in", "Arden."], ["Ada Moss of Arden."]))
    Path("texts/b.docx").write_bytes(word("Arden made Ada Moss."))
    Path("facts.csv").write_text("head,relation,tail\np0,born,t0\n")
    assert (
        command("label", "texts", f"--kb={toy_data}", "--facts=facts.csv", "--output=d").status == 0
    )
    texts = [json.loads(Path(f"d/{s}.jsonl").read_text())["text"] for s in ("train", "dev", "test")]
    assert texts == ["Ada Moss was born in Arden.", "Ada Moss of Arden.", "Arden made Ada Moss."]
