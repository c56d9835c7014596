import pytest

from factlink.inputs.web_page import visible_text


def test_a_page_gives_what_a_browser_shows():
    page = """<title>T</title><style>p {}</style><script>if (a < b) "<p>x"</script><!-- no -->
    <p>Ada <b>Mo</b>ss
       of AT&amp;T<br>left.<li>one<li>two<pre>a\nb</pre>"""
    assert visible_text(page) == "T\n\nAda Moss of AT&T\nleft.\n\none\n\ntwo\n\na\nb"


def test_odd_markup_loses_no_word():
    assert visible_text("<p>a <![x]> Warsaw<sup>1</sup> if a<b") == "a Warsaw 1 if a<b"


def test_deep_nesting_is_read():
    assert visible_text("<div>" * 5_000 + "Ada") == "Ada"


@pytest.mark.parametrize(
    "page",
    [
        "<title/><script src='a.js' /><p>Kraków",
        "<frameset><frame></frameset><noframes><body><p>Kraków</body></noframes>",
        "<meta charset=latin1><noscript><p>Kraków</noscript>",
    ],
)
def test_xhtml_frames_and_a_stale_charset_lose_nothing(page):
    assert visible_text(page) == "Kraków"
