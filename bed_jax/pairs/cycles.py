"""Facts that close a cycle: their two entities are already joined through other facts."""

from collections.abc import Iterable, Iterator, Sequence

from bed_jax.deciding import Found
from factlink_core.corpus.documents import Document
from factlink_core.kb.entries import Entry

_RARE, _POWER = 0.05, 4


def has_few_cycles(documents: Iterable[Document]) -> bool:
    closes = [c for document in documents for c in _closing(f[::2] for f in document.facts)]
    return sum(closes) <= _RARE * len(closes)


def discount_cycles(found: Sequence[Found], entities: Sequence[Entry]) -> list[Found]:
    """Lowers the score of each triple that closes a cycle of better ones."""
    best_first = sorted(found, key=lambda one: -one.score)
    closes = _closing((entities[one.head].id, entities[one.tail].id) for one in best_first)
    return [
        one._replace(score=one.score**_POWER) if is_closing else one
        for one, is_closing in zip(best_first, closes, strict=True)
    ]


def _closing(pairs: Iterable[tuple[str, str]]) -> Iterator[bool]:
    joined: dict[str, set[str]] = {}
    for pair in pairs:
        small, large = sorted((joined.setdefault(id_, {id_}) for id_ in pair), key=len)
        yield small is large
        if small is not large:
            large |= small
            joined.update(dict.fromkeys(small, large))
