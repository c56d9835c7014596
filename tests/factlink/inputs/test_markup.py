import pytest
from hypothesis import given
from hypothesis import strategies as st

from factlink.inputs.markup import visible_text, without_markdown
from factlink_core.text.sentences import split_sentences


def test_a_page_gives_what_a_browser_shows():
    page = """<title>T</title><style>p {}</style><script>if (a < b) "<p>x"</script><!-- no -->
    <p>Ada <b>Mo</b>ss
       of AT&amp;T<br>left.<li>one<li>two<pre>a\nb</pre>"""
    assert visible_text(page) == "T\n\nAda Moss of AT&T\nleft.\n\none\n\ntwo\n\na\nb"


def test_odd_markup_loses_no_word():
    assert visible_text("<p>a <![x]> Warsaw<sup>1</sup> if a<b") == "a Warsaw 1 if a<b"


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


def test_deep_nesting_is_read():
    assert visible_text("<div>" * 20_000 + "Ada") == "Ada"


def test_markdown_loses_its_marks_and_link_targets():
    text = "# On\n* **Ada** of [Arden](http://x.org/Brill_(town)), _a_ `b` snake_case 2 * 3 [sic]"
    assert (
        " ".join(without_markdown(text).split()) == "On * Ada of Arden , a b snake_case 2 * 3 [sic]"
    )


@given(st.text("a*_[]()`#!<> \n"))
def test_each_character_that_stays_keeps_its_offset(text):
    assert all(
        new in (old, " ", "\u2029") for old, new in zip(text, without_markdown(text), strict=True)
    )
