import pytest

from factlink_core.io import formats

TEXT = "jsonl", *formats.TABLES, "markdown", "html", "text"
ENTITIES = "wikidata", "jsonl", *formats.RDF, *formats.TABLES


@pytest.mark.parametrize(
    ("name", "content", "accepted", "expected"),
    [
        ("a.txt", '{"text": "a"}', TEXT, "text"),
        ("a", '\n{ "text": "a"}', TEXT, "jsonl"),
        ("a", "{Ada} left.", TEXT, "text"),
        ("a", "<!DOCTYPE html>", TEXT, "html"),
        ("a", "", TEXT, "text"),
        ("a.MD.gz", "<html>", TEXT, "markdown"),
        ("a.txt", '{"id": 1}', ENTITIES, "jsonl"),
        ("a.tsv", '{"id": 1}', ENTITIES, "jsonl"),
        ("a.csv", "", ENTITIES, "jsonl"),
        ("a.csv", '"id","labels"', ENTITIES, "csv"),
        ("a.csv", "# Exported today", ENTITIES, "csv"),
        ("a.json", "[\n", ENTITIES, "wikidata"),
        ("a.jsonl", '{"id": "Q1", "labels": {}}', ENTITIES, "wikidata"),
        ("a.owl", "<?xml version='1.0'?>", ENTITIES, "xml"),
        ("a.owl", "[] a <b> .", ENTITIES, "trig"),
        ("a", "PREFIX a: <b>", ENTITIES, "trig"),
        ("a", "id;name", ENTITIES, "tsv"),
    ],
)
def test_the_name_and_the_first_line_tell_the_format(tmp_path, name, content, accepted, expected):
    (tmp_path / name).write_text(content)
    format_, lines = formats.open_as(tmp_path / name, *accepted)
    assert (format_, "".join(lines)) == (expected, content)
