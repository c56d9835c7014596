"""Ids as IRIs, and back."""

import re
from urllib.parse import quote, unquote

BASE = "urn:factlink:id:"
"""What stands before an id that is not Wikidata's, unless the user gives another base."""
ENTITY, PROPERTY = "http://www.wikidata.org/entity/", "http://www.wikidata.org/prop/direct/"

_WIKIDATA = re.compile(r"https?://www\.wikidata\.org/(?:entity|prop/direct)/([QP][1-9][0-9]*)")
_ABSOLUTE = re.compile(r"[a-z][a-z0-9+.-]*://|urn:|tag:[^:]+,\d{4}|mailto:", re.IGNORECASE)
_FORBIDDEN = re.compile(r'[\x00-\x20\x7f-\x9f<>"{}|\\^`]|%(?![0-9A-Fa-f]{2})')


def is_absolute(text: str) -> bool:
    return bool(_ABSOLUTE.match(text))


def to_iri(id_: str, base: str, *, relation: bool = False) -> str:
    """An id that is an IRI already stays one."""
    if re.fullmatch(f"{'P' if relation else 'Q'}[1-9][0-9]*", short := to_id(id_)):
        return (PROPERTY if relation else ENTITY) + short
    if is_absolute(id_):
        return _FORBIDDEN.sub(lambda match: quote(match[0]), id_)
    return under(base, id_)


def to_link(id_: str) -> str | None:
    """A web address of the entity, if its id gives one."""
    iri = to_iri(id_, BASE)
    if iri.startswith(ENTITY):
        return iri.replace(ENTITY, "https://www.wikidata.org/wiki/")
    return iri if iri.lower().startswith(("http://", "https://")) else None


def as_base(text: str) -> str:
    """The text, ready to stand before an id. It raises ValueError if no IRI starts so."""
    from pyoxigraph import NamedNode  # Here, so that `--help` is quick.

    NamedNode(f"{text}id")
    return text if text.endswith(("/", "#", ":", "_", "=")) else f"{text}/"


def under(base: str, id_: str) -> str:
    return base + quote(id_, safe=":")


def to_id(iri: str, base: str = "") -> str:
    """The id that `to_iri` would turn into this."""
    if match := _WIKIDATA.fullmatch(iri):
        return match[1]
    return unquote(iri.removeprefix(base)) if base and iri.startswith(base) else iri
