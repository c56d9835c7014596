import pytest

from factlink_core.errors import FactlinkError
from reader_jax.text.mentions import DATE
from reader_jax.training.lessons import parse_lesson
from reader_jax.training.locating import ANY

TEXT = "Ada Moss died in 1961 in Arden."
FACT = {"head": "Ad-singer", "relation": "died", "tail": "Arden"}


def test_a_fact_with_no_spans_may_be_stated_at_any_mentions(lesson):
    own = lesson("[Ada|a person] left. [She|a reference] died in [Arden|t place].", "a died t")
    assert own.claims == [(((0, 2), (1, 2)), ("died",), "triples", None)]


def test_with_no_mentions_the_ends_are_mentions_and_a_value_has_its_kind():
    spans = {"head_span": [0, 8], "tail_span": [17, 21], "tail_type": "date", "or": ["-x"]}
    own = parse_lesson({"text": TEXT, "triples": [FACT | spans]}, "train:1", None)
    assert [mention[:2] for mention in own.mentions] == [((0, 8), ANY), ((17, 21), DATE)]
    assert own.claims == [(((0, 1),), ("died", "-x"), "triples", None)]
    assert not own.marks_names


def test_with_no_spans_the_ends_are_found_by_their_names(reader_kb):
    own = parse_lesson({"text": TEXT, "triples": [FACT]}, "train:1", reader_kb)
    assert [(m.entity, m.name) for m in own.mentions] == [
        ("Ad-singer", "Ada Moss"),
        ("Arden", "Arden"),
    ]
    assert own.claims[0].pairs == ((0, 1),)


def test_only_an_entity_of_the_kb_is_linked_and_at_its_longest_name(lesson, reader_kb):
    own = lesson(
        "[Moss|Ad-singer person], [Ada Moss|Ad-singer person], [Cy Okafor|c person], "
        "[the famous singer|Ad-singer reference]",
        kb=reader_kb,
    )
    assert [mention.name for mention in own.mentions] == ["", "Ada Moss", "", ""]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"mentions": "Ada"}, '"mentions" is not a list'),
        ({"mentions": [{"entity": "a"}]}, 'a mention has no "span"'),
        ({"mentions": [{"span": [0, 99]}]}, '"span" is .* does not fit'),
        ({"annotated": [{"relations": "died"}]}, '"relations" is not a list of ids'),
        ({"triples": [FACT | {"or": [1]}]}, '"or" is not a list of ids'),
    ],
)
def test_a_bad_line_is_named_with_its_fault(fields, message):
    with pytest.raises(FactlinkError, match=f"train:7: {message}"):
        parse_lesson({"text": TEXT, "triples": []} | fields, "train:7", None)


def test_a_text_with_a_nameless_pronoun_cannot_follow_another(lesson):
    assert lesson("[Ada|a person] said [she|a reference] left.").stands_alone
    assert not lesson("[Ada|a person] said [he|b reference] left.").stands_alone
