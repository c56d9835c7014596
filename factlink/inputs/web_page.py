"""The words of a web page, without its markup."""

import re
from collections.abc import Iterator
from typing import Any

from selectolax.lexbor import LexborHTMLParser

_UNSEEN = frozenset(("script", "style", "template"))
_EMPTY = re.compile(r"<(script|style|template|textarea|title)\b[^<>]*/>", re.IGNORECASE)
"""As XHTML writes them. In HTML, the rest of the page would be their content."""
_FRAMES = re.compile(r"<(/?)(frameset|iframe|noembed|noframes)\b", re.IGNORECASE)
"""The parser keeps no elements within these, or no text."""
_BLOCK = re.compile(
    "address|article|aside|blockquote|body|button|caption|center|d[dlt]|details|div|fieldset|figcaption"
    "|figure|footer|form|h[1-6r]|header|legend|li|main|nav|[ou]l|option|p|pre|section|summary"
    "|table|t[dhr]|textarea|title"
)
_BEFORE = {"br": "\n", "sup": " "}
"""A footnote's number must not join the word before it."""


def visible_text(page: str) -> str:
    """The text without scripts and styles, with a blank line between blocks."""
    page = _FRAMES.sub(r"<\1div", _EMPTY.sub("", page))
    tags, closing, rest = page.rpartition(">")  # A last "a<b" would open a tag, and be dropped.
    root = LexborHTMLParser(tags + closing + rest.replace("<", "&lt;")).root
    lines = (" ".join(line.split()) for line in "".join(_pieces(root)).split("\n"))
    return re.sub("\n{3,}", "\n\n", "\n".join(lines)).strip()


def _pieces(root: Any) -> Iterator[str]:
    waiting = [(root, False)]
    while waiting:
        node, is_preformatted = waiting.pop()
        if isinstance(node, str):
            yield node
        elif node.is_text_node:
            yield node.text_content if is_preformatted else node.text_content.replace("\n", " ")
        elif node.is_element_node and node.tag not in _UNSEEN:
            edge = "\n\n" if _BLOCK.fullmatch(node.tag) else ""
            yield edge or _BEFORE.get(node.tag, "")
            inner = [*node.iter(include_text=True), edge]
            waiting += ((part, is_preformatted or node.tag == "pre") for part in reversed(inner))
