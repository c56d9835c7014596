"""Kinds of text that extractors get wrong. Each has its own KB, and none was trained on."""

import json
from pathlib import Path

import pytest

from factlink.inputs.resources import find_checkpoint
from factlink_core.corpus.documents import Document
from factlink_core.kb.build import open_kb
from reader_jax.checkpoint import TrainedReader
from reader_jax.extractor import ReaderExtractor

LINES = Path(__file__).with_name("cases.jsonl").read_text("utf-8").splitlines()
MISSED = 11, 12, 23, 40, 45
"""The lines that the default model gets wrong."""


@pytest.fixture(scope="module")
def base():
    return TrainedReader.load(find_checkpoint("base"))


def case_at(number, line):
    marks = [pytest.mark.xfail(strict=True)] if number in MISSED else []
    case = json.loads(line)
    return pytest.param(case, id=f"{number} {case['kind']}", marks=marks)


@pytest.mark.slow
@pytest.mark.parametrize("case", [case_at(*own) for own in enumerate(LINES, 1)])
def test_the_default_model_gives_what_is_stated_and_no_more(base, jsonl, case):
    reader = ReaderExtractor(base, open_kb(jsonl("entities.jsonl", case["entities"])))
    [found] = reader.extract([Document(1, case["text"])], reader.threshold)

    def is_given(head, relations, tail):
        own = {t.relation for t in found.triples if (t.head, t.tail) == (head, tail)}
        return bool(own if relations == "*" else own.intersection(relations))

    assert [rule for rule in case["must"] if not is_given(*rule)] == []
    assert [rule for rule in case["must_not"] if is_given(*rule)] == []
