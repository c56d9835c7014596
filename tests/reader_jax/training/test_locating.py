import numpy as np
import pytest

from factlink_core.io import files
from factlink_core.kb.build import open_kb
from reader_jax.linking.entities import Entity, Mention
from reader_jax.text.mentions import DATE, NAME, PERSON, PLACE, QUANTITY, REFERENCE
from reader_jax.training import labels
from reader_jax.training.lessons import parse_lesson

NAMES = ["Ada Moss", "Arden, Kent", "Kent", "Brill (ship)", "Denmark", "1961-05-04", "Route 385"]


@pytest.fixture(scope="module")
def parse(tmp_path_factory):
    path = tmp_path_factory.mktemp("kb") / "entities.jsonl"
    files.write_records(path, ({"id": name, "name": name} for name in NAMES))
    kb = open_kb(path)

    def parsed(text, head, tail, *found, **fields):
        """Each of `found` is the kind and the words of one entity's mentions."""
        mentions = []
        for own in found:
            for kind, words in zip(own[::2], own[1::2], strict=True):
                span = text.index(words), text.index(words) + len(words)
                mentions.append(Mention(span, words, kind, 0))
            for mention in mentions[-len(own) // 2 :]:
                mention.entity = mentions[-len(own) // 2].entity or Entity(mention)
        line = {"text": text, "triples": [{"head": head, "relation": "r", "tail": tail}]} | fields
        return parse_lesson(line, "train:1", kb, sorted(mentions, key=lambda m: m.span))

    return parsed


def ends(lesson):
    words = [lesson.text[slice(*mention.span)] for mention in lesson.mentions]
    return [(words[head], words[tail]) for head, tail in lesson.claims[0].pairs]


@pytest.mark.parametrize(
    ("text", "tail", "found", "words"),
    [
        ("Ada Moss sailed on the Brill.", "Brill (ship)", [], "Brill"),
        ("Ada Moss lives in Arden, Kent.", "Kent", [], "Kent"),
        ("Ada Moss lives in Denmrk now.", "Denmark", [], "Denmrk"),
        ("Ada Moss met Bo Novak.", "new:bo_novak", [], "Bo Novak"),
        ("Ada Moss is Danish.", "Denmark", [(PLACE, "Danish")], "Danish"),
        (
            "Ada Moss died on the fourth of May 1961.",
            "1961-05-04",
            [(DATE, "fourth of May 1961")],
            "fourth of May 1961",
        ),
        ("Ada Moss took Route 345.", "Route 385", [], None),
    ],
)
def test_an_end_is_found_where_the_text_words_it_otherwise(parse, text, tail, found, words):
    assert ends(parse(text, "Ada Moss", tail, *found)) == [("Ada Moss", words)] * bool(words)


def test_an_earlier_readers_references_and_kinds_join_the_labels(parse):
    found = (PERSON, "Ada Moss", REFERENCE, "She"), (PERSON, "Bo")
    lesson = parse("Ada Moss met Bo. She left Kent.", "Ada Moss", "Kent", *found)
    assert ends(lesson) == [("Ada Moss", "Kent"), ("She", "Kent")]
    assert [mention.kind for mention in lesson.mentions] == [PERSON, PERSON, REFERENCE, NAME]
    assert [mention.name for mention in lesson.mentions] == ["Ada Moss", "", "", "Kent"]


def test_each_mention_of_an_end_counts_in_any_case(parse):
    lesson = parse("Ada Moss likes route 385. Then route 385 shut.", "Ada Moss", "Route 385")
    assert ends(lesson) == [("Ada Moss", "route 385")] * 2


def test_a_head_is_no_value(parse):
    lesson = parse("Route 385 ends in Kent.", "Route 385", "Kent", (QUANTITY, "Route 385"))
    assert lesson.mentions[0].kind == NAME


def test_a_long_documents_fact_is_learnt_where_its_ends_are_close(parse, subwords):
    filler = " It rained." * 20
    lesson = parse(f"Ada Moss left Kent.{filler} Ada Moss sang.{filler} Kent won.", *NAMES[:3:2])

    def status(start, end):
        tokens, rng = subwords.encode(lesson.text, start, end), np.random.default_rng(0)
        return labels.visible(lesson, tokens, 99, rng).lesson.claims[0].status

    assert [status(0, 19), status(20, None)] == ["triples", "unsure"]
    assert not ends(parse(f"Ada Moss sang.{filler * 9} Kent won.", *NAMES[:3:2]))


def test_a_value_may_be_stated_at_any_of_its_places(parse):
    lesson = parse("Bo left in 2010. Ada Moss came in 2010.", "Ada Moss", "2010")
    assert ends(lesson) == [("Ada Moss", "2010")] * 2
