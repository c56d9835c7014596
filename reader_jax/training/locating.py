"""Where a text names the ends of facts that have no spans, and what else it mentions."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from rapidfuzz import fuzz

from factlink_core.corpus.documents import NEW, Span, Triple
from factlink_core.kb.names import find_mentions
from factlink_core.kb.store import KnowledgeBase
from factlink_core.text.passages import name_key
from reader_jax.linking.candidates import bare_name
from reader_jax.linking.entities import Mention
from reader_jax.linking.likeness import UNLIKE, likeness, numbers_in, words_of
from reader_jax.linking.nationalities import COUNTRIES
from reader_jax.text import values
from reader_jax.text.mentions import DATE, NAME, QUANTITY, REFERENCE, TERM, VALUES

ANY = -1
"""The kind of a mention whose type is not given."""
_ALIKE = 78
"""How alike, of 100, some words must be to a name to stand for it."""
_WORD = re.compile(r"\w+")


class Labelled(NamedTuple):
    """A mention."""

    span: Span
    kind: int
    entity: str | None
    """None if it is not known which other mentions stand for the same."""
    name: str = ""
    """What the KB is asked, if its entity is there. A variant of the text may differ."""


def kind_of_tail(triple: Triple) -> int:
    return {"date": DATE, "quantity": QUANTITY}.get(triple.tail_type or "", ANY)


def apart(marked: Iterable[Labelled]) -> list[Labelled]:
    """In the order of the text. Of two that overlap, the earlier in the list stays."""
    taken, kept = set[int](), []
    for mention in marked:
        if taken.isdisjoint(range(*mention.span)):
            taken.update(range(*mention.span))
            kept.append(mention)
    return sorted(kept, key=lambda mention: mention.span)


def listed_names(text: str, kb: KnowledgeBase, wanted: set[str]) -> Iterator[Labelled]:
    """The KB's names. "Austin, Texas" is two mentions if a fact needs Texas."""
    for (start, end), ids in find_mentions(text, kb, expected=wanted).items():
        own = next((id_ for id_ in ids if id_ in wanted), ids[0] if len(ids) == 1 else None)
        town, comma, region = text[start:end].partition(", ")
        regions = [f.entity for f in kb.named(name_key(region))] if comma else []
        if needed := next((id_ for id_ in regions if id_ in wanted), None):
            yield Labelled((end - len(region), end), ANY, needed)
            end = start + len(town)
        yield Labelled((start, end), ANY, own)


def missing_ends(
    text: str,
    triples: Sequence[Triple],
    marked: Sequence[Labelled],
    kb: KnowledgeBase | None,
    found: Sequence[Mention],
) -> Iterator[Labelled]:
    """Ends that are not `marked` yet, by their values or by the words most like their names."""
    kinds = {e: k for t in triples for e, k in ((t.head, ANY), (t.tail, kind_of_tail(t)))}
    taken = [mention for mention in marked if mention.entity in kinds]
    for id_ in sorted(kinds.keys() - {m.entity for m in taken}, key=lambda id_: (-len(id_), id_)):
        entry = kb[id_] if kb is not None and id_ in kb else None
        names = (entry.name, *entry.aliases) if entry else (id_.removeprefix(NEW),)
        spans = [mention.span for mention in taken]
        free = [mention for mention in found if _is_free(mention.span, spans)]
        own = [
            Labelled(m.span, m.kind, id_)
            for m in free
            if m.kind in VALUES and _value(m) in map(_plain, names)
        ]
        short = (m for m in free if m.kind < REFERENCE and not m.is_quiet and _is_short(m, names))
        if not own and (span := _likest(text, names, spans) or next((m.span for m in short), None)):
            again = re.finditer(rf"(?<!\w){re.escape(text[slice(*span)])}(?!\w)", text)
            own = [Labelled(m.span(), kinds[id_], id_) for m in again if _is_free(m.span(), spans)]
        taken += own
        yield from own


def _is_free(span: Span, taken: Iterable[Span]) -> bool:
    return all(span[1] <= start or end <= span[0] for start, end in taken)


def _is_short(mention: Mention, names: Sequence[str]) -> bool:
    """Whether it is a part of a name, its acronym or its nationality word."""
    words = words_of(COUNTRIES.get(name_key(mention.words), mention.words))
    return any(likeness(words, words_of(bare_name(name))) != UNLIKE for name in names)


def _value(mention: Mention) -> str:
    return (values.read_date if mention.kind == DATE else values.read_quantity)(mention.words).text


def _plain(name: str) -> str:
    return bare_name(name).removesuffix(".0")


def _likest(text: str, names: Sequence[str], taken: Sequence[Span]) -> Span | None:
    """Whole words, with the same numbers as the name."""
    free = [char if len(lower := char.lower()) > 1 else lower for char in text]
    for start, end in taken:
        free[start:end] = "\0" * (end - start)
    words, rest = [match.span() for match in _WORD.finditer(text)], "".join(free)
    best: list[tuple[float, int, Span]] = []
    for name in {form.replace("_", " ").lower() for n in names for form in (n, bare_name(n))}:
        if not (at := fuzz.partial_ratio_alignment(name, rest, score_cutoff=60)):
            continue
        near = [(a, b) for a, b in words if a < at.dest_end + 12 and at.dest_start - 12 < b]
        for span in ((a, b) for a, _ in near for _, b in near if a < b):
            ours, theirs = name_key(rest[slice(*span)]), name_key(name)
            score = max(fuzz.ratio(ours, theirs), fuzz.token_sort_ratio(ours, theirs) - 5)
            if score >= _ALIKE and _is_free(span, taken) and numbers_in(ours) == numbers_in(theirs):
                best.append((score, span[1] - span[0], span))
    return max(best)[2] if best else None


def with_found(
    text: str, marked: Sequence[Labelled], found: Sequence[Mention], heads: set[str]
) -> list[Labelled]:
    """With the kinds, the references and the other mentions that an earlier reader has found."""
    at = {mention.span: mention for mention in found}
    owners = {place: m.entity for m in marked for place in range(*m.span)}
    ids: dict[object, str] = {
        m.entity: id_
        for m in reversed(found)
        if m.entity and m.kind < REFERENCE and (id_ := owners.get(m.span[0]))
    }

    def kind(own: Labelled) -> int:
        theirs, words = at.get(own.span), text[slice(*own.span)]
        if own.kind != ANY:
            return own.kind
        if theirs and not (theirs.kind in VALUES and own.entity in heads):
            return theirs.kind
        if words[0].isdigit() and own.entity not in heads:
            return ANY
        return TERM if words.islower() else NAME

    others = (
        Labelled(
            m.span, m.kind, ids.get(m.entity) or f"{NEW}{(m.entity.main if m.entity else m).span}"
        )
        for m in found
        if not m.is_quiet
    )
    return apart([*(own._replace(kind=kind(own)) for own in marked), *others])
