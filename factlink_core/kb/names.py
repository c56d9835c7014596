"""Finding a knowledge base's names in text, with no model."""

from collections.abc import Iterator, Sequence

from factlink_core.corpus.documents import Span
from factlink_core.kb.store import Form, KnowledgeBase
from factlink_core.text.passages import fold, is_content, split_passages


def find_names(words: Sequence[str], kb: KnowledgeBase) -> Iterator[tuple[int, int, Form]]:
    """Each range of the folded words that is a name or an alias, once for each namesake."""
    for start in range(len(words)):
        for end in range(start + 1, len(words) + 1):
            key = " ".join(words[start:end])
            yield from ((start, end, form) for form in kb.named(key, limit=-1))
            if not kb.continues(key):
                break


def find_mentions(sentence: str, kb: KnowledgeBase) -> dict[Span, list[str]]:
    """The entities that each name may stand for. A name inside a longer one does not count.

    Nor does "apple" for Apple, unless the sentence has no capital at all.
    """
    found: dict[Span, dict[str, None]] = {}
    for passage in split_passages(sentence, kb.stands_across):
        content = [number for number, word in enumerate(passage.words) if is_content(word)]
        for start, end, form in find_names([fold(passage.words[n]) for n in content], kb):
            span = passage.span(content[start], content[end - 1] + 1)
            written = sentence[slice(*span)]
            if not written.islower() or form.text.islower() or sentence.islower():
                found.setdefault(_spelt_out(form.text, sentence, span), {})[form.entity] = None
    mentions, covered = {}, 0
    for span in sorted(found, key=lambda span: (span[0], -span[1])):
        if span[1] > covered:
            mentions[span], covered = list(found[span]), span[1]
    return mentions


def _spelt_out(name: str, sentence: str, span: Span) -> Span:
    """The span with the name's outer punctuation, as in "Yahoo!", if the sentence has that too."""
    start = sentence.find(name, max(0, span[1] - len(name)), span[0] + len(name))
    return span if start < 0 or len(name) <= span[1] - span[0] else (start, start + len(name))
