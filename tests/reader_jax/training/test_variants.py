import numpy as np
import pytest

from reader_jax.text import tokens
from reader_jax.training import variants
from reader_jax.training.variants import Variants, joined, vary_layout

STORY = (
    "[Ada Moss|a person] joined [Telmar Group|o organization] in [1961|d date]. "
    "[Moss|a person] left [it|o reference] for the [World Health Organization|w organization] "
    "([WHO|w organization]). It was cold."
)


def words(lesson):
    return [lesson.text[slice(*mention.span)] for mention in lesson.mentions]


@pytest.fixture
def varied(lesson, monkeypatch):
    monkeypatch.setattr(variants, "_FOOTNOTES", 0.5)
    monkeypatch.setattr(variants, "_HEADING", 0.5)
    part = {"span": [0, 37], "relations": ["works"]}
    story = lesson(STORY, "a works o", complete=True, annotated=[part])
    maker = Variants([lesson("[Bo Lindqvist|b person] of [Oak Mill|m organization]")], 0.5)
    return [maker.vary(story, np.random.default_rng(seed)) for seed in range(60)]


def test_variants_keep_spans_and_facts_on_their_words(varied):
    for variant in varied:
        *_, name, firm, year, surname, it, body, short = own = words(variant)
        assert surname in ("Moss", "Lindqvist") and name == f"Ada {surname}"
        assert firm in ("Telmar Group", "Oak Group")
        assert (year, it, body, short) == ("1961", "it", "World Health Organization", "WHO")
        ends = {(own[head], own[tail]) for head, tail in variant.claims[0].pairs}
        assert ends == {(head, tail) for head in (name, surname) for tail in (firm, it)}
        assert variant.text[slice(*variant.annotated[0][0])].startswith(f"{name} joined {firm} in")


def test_every_kind_of_variant_comes(varied):
    for sign in "Ada Lindqvist", "Ada Moss", "Oak Group", "1961.[", "Oak Mill\n":
        assert any(sign in variant.text for variant in varied), sign


def test_joined_texts_share_an_entity_only_where_they_share_a_name(lesson):
    first = lesson("[Ada Moss|1 person] of [Arden|2 place].")
    second = lesson("[Bo Novak|1 person] left [Arden|3 place]. [He|1 reference] died.", "1 born 3")
    both = joined(first, second, "\n\n")
    ada, arden, bo, arden_again, he = (mention.entity for mention in both.mentions)
    assert words(both) == words(first) + words(second)
    assert ada != bo == he and arden == arden_again
    assert both.claims[0].pairs == ((2, 3), (4, 3))


def test_joining_keeps_a_linked_entitys_mentions_together(lesson, reader_kb):
    second = lesson("[Ada Moss|Ad-singer person] sang. [She|Ad-singer reference]", kb=reader_kb)
    both = joined(lesson("[Bo Novak|b person]"), second, "\n")
    assert [mention.entity for mention in both.mentions] == ["b", "Ad-singer", "Ad-singer"]


@pytest.mark.parametrize(
    ("case", "change"),
    [(tokens.LOWER, str.lower), (tokens.UPPER, str.upper), (tokens.TITLE, str.title)],
)
def test_a_changed_case_is_what_a_text_in_that_case_gives(subwords, monkeypatch, case, change):
    monkeypatch.setattr(variants, "_CASES", {case: 1.0})
    text = "Ada Moss, the violinist, died in 1961."
    own, drawn = vary_layout(subwords.encode(text), text, np.random.default_rng(0))
    assert drawn == case
    assert own.cases.tolist() == subwords.encode(change(text)).cases.tolist()


def test_an_aligned_line_is_seen_under_other_whole_names(lesson):
    own, other = (lesson(f"[{name}|a person] left.", aligned=True) for name in ("Ada Moss", "Bo"))
    variants, rng = Variants([own, other], 0), np.random.default_rng(0)
    seen = (variants.vary(own, rng) for _ in range(20))
    assert {new.text[slice(*new.mentions[0].span)] for new in seen} == {"Ada Moss", "Bo"}
