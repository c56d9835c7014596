"""The words of a web page or of Markdown, without their markup."""

import re
from html.parser import HTMLParser

from factlink_core.text.sentences import PARAGRAPH

_UNSEEN = frozenset(("script", "style", "template"))
_BLOCK = re.compile(
    "address|article|aside|blockquote|body|button|caption|center|d[dlt]|details|div|fieldset|figcaption"
    "|figure|footer|form|h[1-6r]|header|legend|li|main|nav|[ou]l|option|p|pre|section|summary"
    "|table|t[dhr]|textarea|title"
)
_TARGET = r"""(?:[^()\s]|\([^()\s]{0,200}\)){1,2000} (?:[ ]+"[^"\n]{0,500}")?"""
_MARKS = re.compile(
    rf"""\]\({_TARGET}\) | !?\[(?=[^][\n]{{0,500}}\]\({_TARGET}\))  # around a link's words
    | ^[ ]{{0,3}}\[[^]^\n]{{1,200}}\]:[ ]*{_TARGET}(?=[ \r]*$)  # a reference's definition
    | ^[ ]{{0,3}}(?:\#{{1,6}}|>+)(?=\s)
    | </?[a-z][a-z0-9]*(?:[ ]+[a-z-]+=(?:"[^"\n<]*"|'[^'\n<]*'))*[ ]*/?>
    | (?<!\*)\*{{1,3}}(?=[^\s*]) | (?<=[^\s*])\*{{1,3}}
    | (?<!\w)_{{1,3}}(?=[^\s_]) | (?<=[^\s_])_{{1,3}}(?!\w)
    | `+ | ~~""",
    re.VERBOSE | re.MULTILINE,
)
_BLOCK_END = re.compile(
    r"^( {0,3}#{1,6} [^\n]*)\n|\n(?=[ \t]*(?:[-*+#|]+|\d{1,3}\.) )", re.MULTILINE
)
"""The line end after a heading, or before a heading, an item of a list or a row of a table."""


def without_markdown(text: str) -> str:
    """The text with white space in place of its markup, so that every word keeps its offset."""
    ended = _BLOCK_END.sub(lambda match: f"{match[1] or ''}{PARAGRAPH}", text)
    kept, done = list[str](), 0
    for match in _MARKS.finditer(text):
        kept += ended[done : match.start()], " " * len(match[0])
        done = match.end()
    return "".join(kept) + ended[done:]


def visible_text(page: str) -> str:
    """The text without scripts and styles, with a blank line between blocks."""
    reader = _Reader()
    # The parser takes quadratic time over each "<" that no ">" follows.
    tags, closing, rest = page.rpartition(">")
    reader.feed(tags + closing + rest.replace("<", "&lt;"))
    reader.close()
    lines = (" ".join(line.split()) for line in "".join(reader.parts).split("\n"))
    return re.sub("\n{3,}", "\n\n", "\n".join(lines)).strip()


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._unseen = self._preformatted = 0

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._pass(tag, 1)

    def handle_endtag(self, tag: str) -> None:
        self._pass(tag, -1)

    def handle_data(self, data: str) -> None:
        if not self._unseen:
            self.parts.append(data if self._preformatted else data.replace("\n", " "))

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        """To a browser, `<![...>` is a comment. The base class fails on most."""
        return self.parse_bogus_comment(i)

    def _pass(self, tag: str, step: int) -> None:
        self._unseen = max(0, self._unseen + step * (tag in _UNSEEN))
        self._preformatted = max(0, self._preformatted + step * (tag == "pre"))
        if _BLOCK.fullmatch(tag):
            self.parts.append("\n\n")
        elif step > 0:  # A footnote's number must not join the word before it.
            self.parts.append({"br": "\n", "sup": " "}.get(tag, ""))
