from hypothesis import given
from hypothesis import strategies as st

from factlink.markup import visible_text, without_markdown


def test_a_page_gives_what_a_browser_shows():
    page = """<title>T</title><style>p {}</style><script>if (a < b) "<p>x"</script><!-- no -->
    <p>Ada <b>Mo</b>ss
       of AT&amp;T<br>left.<li>one<li>two<pre>a\nb</pre>"""
    assert visible_text(page) == "T\n\nAda Moss of AT&T\nleft.\n\none\n\ntwo\n\na\nb"


def test_deep_nesting_is_read():
    assert visible_text("<div>" * 20_000 + "Ada") == "Ada"


def test_markdown_loses_its_marks_and_link_targets():
    text = "# On\n* **Ada** of [Arden](http://x.org/Brill_(town)), _a_ `b` snake_case 2 * 3 [sic]"
    assert (
        " ".join(without_markdown(text).split()) == "On * Ada of Arden , a b snake_case 2 * 3 [sic]"
    )


@given(st.text("a*_[]()`#!<> \n"))
def test_each_character_that_stays_keeps_its_offset(text):
    assert all(new in (old, " ") for old, new in zip(text, without_markdown(text), strict=True))
