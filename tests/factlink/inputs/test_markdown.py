import pytest
from hypothesis import given
from hypothesis import strategies as st

from factlink.inputs.markdown import without_markdown
from factlink_core.text.sentences import split_sentences


@pytest.mark.parametrize(
    "text",
    ["[^1]: Curie left.", "[Host]: Ada left.", "When p<a, Ada left, but n>3.", "Ada[1](born 1867)"],
)
def test_prose_that_resembles_markdown_stays(text):
    assert without_markdown(text) == text


def test_headings_and_items_are_sentences_of_their_own():
    text = without_markdown("## Brillco\r\nAda was born\nin Leeds\n- one\n- Bo left.")
    assert [text[a:b].split()[-1] for a, b in split_sentences(text) if text[a:b].strip()] == [
        "Brillco",
        "Leeds",
        "one",
        "left.",
    ]


def test_markdown_loses_its_marks_and_link_targets():
    text = "# On\n* **Ada** of [Arden](http://x.org/Brill_(town)), _a_ `b` snake_case 2 * 3 [sic]"
    assert (
        " ".join(without_markdown(text).split()) == "On Ada of Arden , a b snake_case 2 * 3 [sic]"
    )


@given(st.text("a1.|-\\*_[]()`#!<> \t\r\n"))
def test_each_character_that_stays_keeps_its_offset(text):
    assert all(
        new in (old, " ", "\u2029") for old, new in zip(text, without_markdown(text), strict=True)
    )


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[Ada](http://x.org/b.c)b.", "Ada b."),
        ('[![Ada](i.png "Bo")](http://l) left', "Ada left"),
        ("[Ada][k] of [k]\n\n[k]: http://y.org", "Ada of k"),
        ("> Ada *was\r\n> born* at -5", "Ada was born at -5"),
        ("1. Ada\n\n1867. Bo", "Ada 1867. Bo"),
        ("Ada\n```py\nborn(Bo, 'Arden')\n\n```\nleft", "Ada left"),
        ("- Ada\r\n  ~~~\r\n  Bo\r\n  ~~~", "Ada"),
        ("> ```\n> Bo\n> ```\n```\n```", ""),
        ("```text\na*b*\n\nAda left", "a*b* Ada left"),
        ("```\nAda left\n", "Ada left"),
        ("<Ada Moss> <b>left</b>\n\n[^1]: Warsaw.", "<Ada Moss> left [^1]: Warsaw."),
        ("|a|\n|-|\n|[Ada](u)|Bo|", "|a| | | | Ada |Bo|"),
        (
            "AT&amp;T, Ada&nbsp;Moss&#10;&#8212; Ren&eacute;e &x;",
            "AT& T, Ada Moss — Ren&eacute;e &x;",
        ),
        (">" * 40 + " Ada", "Ada"),
    ],
)
def test_only_the_words_are_left(text, words):
    assert " ".join(without_markdown(text).split()) == words
