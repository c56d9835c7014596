"""The names in documents. They are all that may be sent out."""

import math
import re
from collections.abc import Callable, Iterable, Iterator

from factlink.inputs import models, resources
from factlink_core.corpus.documents import Document
from factlink_core.kb.build import empty_kb
from factlink_core.kb.names import new_id
from factlink_core.text.passages import name_key

MOST_WORDS, MOST_CHARACTERS = 12, 250
"""More is likelier a sentence than a name."""
_PRONOUN = re.compile(
    r"I|Me|My|Mine|We|Us|Our|You|Your|He|Him|His|She|Her|It|They|Them|Their|Who|This|That"
    r"|(Our|Your|Her|It|Their)s|(My|Your|Him|Her|It)self|(Our|Your|Them)selves"
)
_ADDRESS = re.compile(r"\S@\S|://")
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\ufeff"))


def find_names(
    documents: Iterable[Document], checkpoint: resources.Location, on_read: Callable[[], object]
) -> list[str]:
    """Each once, whatever its letter case, in the order of the text."""
    # With no entity to link to, each one's id is made of its name.
    extractor = models.load_extractor(resources.checkpoint_path(checkpoint), empty_kb())
    names: dict[str, str] = {}
    # With no fact, a common noun is no mention.
    for document in extractor.extract(documents, math.inf, on_read=on_read):
        for name in names_in(document):
            names.setdefault(name.lower(), name)
    return list(names.values())


def names_in(document: Document) -> Iterator[str]:
    """The mentions that spell their entity's id. A pronoun or a phrase only shares it."""
    for id_, (start, end) in document.mentions:
        words = " ".join(document.readable[start:end].split())
        # At a line's end, a hyphen may belong to the name or not. The id tells.
        for hyphen in (r"\1", ""):
            name = re.sub(r"(?<=\w)([-\u2010\u00ad]) (?=\w)", hyphen, words).translate(_INVISIBLE)
            if new_id(name_key(name)) == id_ and _looks_like_a_name(name):
                yield name.removeprefix("the ")
                break


def _looks_like_a_name(name: str) -> bool:
    """A second check, since a model may mistake anything for one."""
    is_short = len(name.split()) <= MOST_WORDS and len(name) <= MOST_CHARACTERS
    has_capital = any(map(str.isalpha, name)) and not name.islower()
    return is_short and has_capital and not (_PRONOUN.fullmatch(name) or _ADDRESS.search(name))
