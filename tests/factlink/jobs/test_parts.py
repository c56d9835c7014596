import pytest

import factlink
from factlink.jobs import parts, resuming
from factlink_core.text import sentences

TEXT = "😀 Marie Curie was born in Warsaw.\n\nIt rained. Albert Einstein died in Princeton. " * 9


def test_a_document_in_parts_gives_the_same_triples(bundled, monkeypatch):
    texts = ["", TEXT, "Marie Curie was born in Warsaw."]
    whole = [document.to_dict() for document in bundled.extract(texts)]
    monkeypatch.setattr(parts, "PART", 100)
    assert [document.to_dict() for document in bundled.extract(texts)] == whole
    assert len(whole[1]["triples"]) == 18


def test_a_job_resumes_within_a_document(tmp_path, monkeypatch):
    monkeypatch.setattr(parts, "PART", 100)
    read = []

    def run(dies_after):
        def extract(documents):
            for document in documents:
                if len(read) == dies_after:
                    raise KeyboardInterrupt
                read.append(document.text)
                yield document

        def resumed(documents):
            return resuming.resumed(extract, documents, tmp_path / "journal", "job")

        return list(parts.in_parts(resumed, [factlink.Document("a", TEXT)], None))

    with pytest.raises(KeyboardInterrupt):
        run(3)
    assert run(None) == [factlink.Document("a", TEXT)]
    assert "".join(read) == TEXT


def test_only_the_text_near_a_cut_is_split_to_find_it(monkeypatch):
    split, lengths = sentences.sentencex.get_sentence_boundaries, []

    def counted(language, block):
        lengths.append(len(block))
        return split(language, block)

    monkeypatch.setattr(sentences.sentencex, "get_sentence_boundaries", counted)
    text = "Dr. Moss met St. John. " * 60_000
    starts = parts._starts(text, None)
    assert starts == [0, 500_020, 1_000_040] and sum(lengths) < len(text) / 10
