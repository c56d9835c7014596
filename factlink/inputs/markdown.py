"""The words of Markdown, each at its offset in the file.

The parser tells the lines of a block, but no place within them. So the pieces that it gives are
found again in those lines, in order. What lies between two of them is a mark.
"""

import html
import re
from collections.abc import Callable, Iterator
from typing import Any

from markdown_it import MarkdownIt, rules_inline
from markdown_it.token import Token

from factlink_core.text.sentences import PARAGRAPH

_WORD = re.compile(r"[^\W_]+|\S")
_LINE = re.compile(r".*\n|.+")
_MARKS = str.maketrans(dict.fromkeys("*_~`[]!#>\\=+-", " "))
_REFERENCE = re.compile(r"&#?\w{1,32};")
_Rule = Callable[[rules_inline.StateInline, bool], bool]


def _noting_target(rule: _Rule, before_label: int) -> _Rule:
    """Makes the last token of a link or an image hold its target, as it was written."""

    def noting(state: Any, silent: bool) -> bool:
        start = state.pos + before_label
        if (found := rule(state, silent)) and not silent:
            label_end = state.md.helpers.parseLinkLabel(state, start)
            state.tokens[-1].meta["target"] = state.src[label_end : state.pos]
        return found

    return noting


_PARSER = MarkdownIt("commonmark", {"inline_definitions": True}).enable(["table", "strikethrough"])
_PARSER.disable(["code", "html_block", "entity", "autolink"])  # Each is read as it was written.
_PARSER.inline.ruler.at("link", _noting_target(rules_inline.link, 0))
_PARSER.inline.ruler.at("image", _noting_target(rules_inline.image, 1))


def without_markdown(text: str) -> str:
    """The text with white space in place of markup and code, so that each word keeps its offset."""
    starts = [0, *(match.end() for match in re.finditer(r"\r\n?|\n", text)), len(text)]
    kept, done, block_ends = list[str](), 0, set[int]()
    for block in _PARSER.parse(text.replace("\0", " ")):
        if not block.map:
            continue
        start, end = (starts[line] for line in block.map)
        if not block.nesting:
            block_ends.add(end)
        for piece, is_read in _block_pieces(block, text, start, end):
            if (at := text.find(piece, max(done, start), end)) >= 0:
                kept += text[done:at].translate(_MARKS), piece if is_read else " " * len(piece)
                done = at + len(piece)
    plain = _REFERENCE.sub(_sign, "".join(kept) + text[done:].translate(_MARKS))
    return re.sub("[\r\n]", lambda m: PARAGRAPH if m.end() in block_ends else m[0], plain)


def _sign(reference: re.Match[str]) -> str:
    """The `&` of `AT&amp;T`. A letter stays as written, since the spaces would split its word."""
    sign = html.unescape(reference[0])
    if len(sign) != 1 or sign.isalnum():
        return reference[0]
    return sign.strip().ljust(len(reference[0]))


def _block_pieces(block: Token, text: str, start: int, end: int) -> Iterator[tuple[str, bool]]:
    """Each word and sign, and whether it is read."""
    if block.type == "definition":  # The parser takes a footnote of one word for one too.
        yield from _words(text[start:end], is_read=block.meta["label"].startswith("^"))
    elif block.type == "list_item_open":  # A longer number is likelier a year.
        yield from _words(f"{block.info} {block.markup}", is_read=len(block.info) > 3)
    elif block.type == "fence":
        yield from _words(block.info, is_read=False)
        # One that is never closed takes in all that follows, which is likelier prose than code.
        assert block.map
        is_closed = block.map[1] - block.map[0] == len(_LINE.findall(block.content)) + 2
        yield from _words(block.content, is_read=not is_closed)
    else:
        yield from _inline_pieces(block)


def _inline_pieces(parent: Token) -> Iterator[tuple[str, bool]]:
    for token in parent.children or ():
        if token.type == "image":
            yield from _inline_pieces(token)
        else:  # To the parser, "<Ada Moss>" is a tag too.
            is_tag = token.type == "html_inline" and not token.content[1].isupper()
            yield from _words(token.content, is_read=not is_tag)
        yield from _words(token.meta.get("target", ""), is_read=False)


def _words(text: str, is_read: bool) -> Iterator[tuple[str, bool]]:
    return ((word, is_read) for word in _WORD.findall(text))
