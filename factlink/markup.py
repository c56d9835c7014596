"""The words of a web page or of Markdown, without their markup."""

import re
from html.parser import HTMLParser

_UNSEEN = frozenset(("script", "style", "template"))
_BLOCK = re.compile(
    "address|article|aside|blockquote|body|button|caption|d[dlt]|details|div|fieldset|figcaption"
    "|figure|footer|form|h[1-6r]|header|legend|li|main|nav|[ou]l|option|p|pre|section|summary"
    "|table|t[dhr]|textarea|title"
)
_MARKDOWN = re.compile(
    r"""\]\((?:[^()\n]|\([^()\n]{0,200}\)){0,2000}\) | \]\[[^]\n]{0,200}\]  # a link's target
    | !?\[(?=[^][\n]{0,500}\][(\[])  # and its opening
    | ^[ ]{0,3}\[[^]\n]{1,200}\]:[ ]*\S+  # a reference's definition
    | ^[ ]{0,3}(?:\#{1,6}|>+)(?=\s)
    | </?[a-z][^<>\n]{0,2000}>
    | (?<!\*)\*{1,3}(?=[^\s*]) | (?<=[^\s*])\*{1,3}
    | (?<!\w)_{1,3}(?=[^\s_]) | (?<=[^\s_])_{1,3}(?!\w)
    | `+ | ~~""",
    re.VERBOSE | re.MULTILINE,
)


def without_markdown(text: str) -> str:
    """The text with spaces in place of its markup, so that every word keeps its offset."""
    return _MARKDOWN.sub(lambda match: " " * len(match[0]), text)


def visible_text(page: str) -> str:
    """What a browser shows, with a blank line between blocks."""
    reader = _Reader()
    reader.feed(page)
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

    def _pass(self, tag: str, step: int) -> None:
        self._unseen = max(0, self._unseen + step * (tag in _UNSEEN))
        self._preformatted = max(0, self._preformatted + step * (tag == "pre"))
        self.parts.append("\n\n" if _BLOCK.fullmatch(tag) else "\n" * (tag == "br" and step > 0))
