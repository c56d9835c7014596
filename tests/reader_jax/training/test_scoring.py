import dataclasses

from factlink_core.corpus.documents import Document, Triple
from reader_jax.training.scoring import side_by_side

LIFE = "[Ada|a person] left [Arden|t place]. She died in [Brill|b place]."
ADA, ARDEN, SHE, BRILL = (0, 3), (9, 14), (16, 19), (28, 33)


def compare(lesson, *found):
    triples = tuple(Triple("new:ada", r, f"new:{tail}", head, tail, 0.9) for head, r, tail in found)
    document = Document(0, lesson.text, triples, (("new:ada", ADA), ("new:ada", SHE)))
    return [side.facts for side in side_by_side(lesson, document, {"born", "died"})]


def test_facts_are_matched_by_place_and_judged_only_where_the_labels_can(lesson):
    own = lesson(LIFE, "a died b", unsure=["a born t"], denied=["a died t"])
    found = (ADA, "died", BRILL), (ADA, "born", ARDEN), (ADA, "died", ARDEN), (ADA, "left", ARDEN)
    assert compare(own, *found) == [{("a", "died", "b")}, {("a", "died", "b"), ("a", "died", "t")}]


def test_any_relation_of_a_coarse_label_is_right(lesson):
    own = lesson(LIFE, "a born b")
    own = dataclasses.replace(own, claims=[own.claims[0]._replace(relations=("born", "died"))])
    assert compare(own, (ADA, "died", BRILL)) == [{("a", "born", "b")}] * 2


def test_a_fact_at_an_unmarked_pronoun_counts_for_its_entity(lesson):
    assert compare(lesson(LIFE, "a died b"), (SHE, "died", BRILL)) == [{("a", "died", "b")}] * 2
