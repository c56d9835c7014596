"""The OBO flat file format, versions 1.0 to 1.4, as the statements of its OWL form."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from factlink_core.errors import FactlinkError
from factlink_core.io import files
from factlink_core.kb.readers.statements import OWL, Role, Row, text_role

_FRAMES = {"Term": "Class", "Typedef": "ObjectProperty", "Instance": "NamedIndividual"}
_SCOPES = "exact", "narrow", "related", "broad"
_TAGS = {
    "name": Role.NAME,
    "def": Role.DEFINITION,
    **dict.fromkeys(("synonym", *(f"{scope}_synonym" for scope in _SCOPES)), Role.ALIAS),
    "namespace": Role.NAMESPACE,
    "is_a": Role.PARENT,
    "intersection_of": Role.PARENT,
    "instance_of": Role.CLASS,
    "domain": Role.DOMAIN,
    "range": Role.RANGE,
    "is_obsolete": Role.OBSOLETE,
}
_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*+)"')
_ENDING = re.compile(r"\\.|(?<!\S)(!|\{\s*[\w:./#-]+\s*=.*\}\s*(?:!.*)?$)")
"""An escape, or else a comment or qualifiers. A chemical's name may hold other braces."""
_NO_NAME = re.compile(r"\s*[A-Z]+\s+(FORMULA|SMILES|InChI|InChIKey|obsolete_synonym)\b")
"""Types of synonym that no text uses as a name. As SMILES, `CO` is methanol."""
_OBO_ID = re.compile(r"([A-Z]+):(?=\d+$)")
_ESCAPES = {"n": " ", "t": " ", "W": " "}

_Clause = tuple[str, str, str]
"""A place, a tag and its value as written."""


def rows(lines: Iterable[str], name: str, passed: Counter[str]) -> Iterator[Row]:
    """Tags that tell nothing of an entry are counted in `passed`."""
    default = ""
    for start, kind, clauses in _frames(lines, name):
        given = {tag: value for _, tag, value in clauses}
        if not kind:
            default = _identifier(given.get("default-namespace", ""))
        if kind not in _FRAMES:
            continue
        if not (id_ := _identifier(given.get("id", ""))):
            raise FactlinkError(f'{start}: this [{kind}] has no "id". Add one.')
        yield id_, Role.CLASS.value, 0, 0, OWL + _FRAMES[kind]
        if default and "namespace" not in given:
            yield id_, Role.NAMESPACE.value, 0, 0, default
        for place, tag, value in clauses:
            if role := _TAGS.get(tag):
                if text := _text(role, place, tag, value):
                    yield id_, role.value, 0, 0, text
            elif tag == "property_value" and (said := _property_value(value)):
                yield id_, *said
            elif tag != "id":
                passed[tag] += 1


def _frames(lines: Iterable[str], name: str) -> Iterator[tuple[str, str, list[_Clause]]]:
    """Each one's place, its kind and its clauses. The header's kind is ""."""
    start, kind, clauses, begun = name, "", list[_Clause](), ""
    for place, line in files.numbered(lines, name):
        line, begun = begun + line, ""
        if line.startswith("!"):
            continue
        if (len(line) - len(line.rstrip("\\"))) % 2:
            begun = line[:-1]
        elif opening := re.match(r"\[\s*(\w+)\s*\]", line):
            yield start, kind, clauses
            start, kind, clauses = place, opening[1].title(), []
        elif ":" in line:
            tag, _, value = line.partition(":")
            clauses.append((place, tag.strip(), value.strip()))
        else:
            raise FactlinkError(
                f"{place}: not valid OBO. Write `tag: value`, or start a term with `[Term]`."
            )
    yield start, kind, clauses


def _text(role: Role, place: str, tag: str, value: str) -> str:
    if role in (Role.DEFINITION, Role.ALIAS):
        return _quoted(value, tag, place)
    if role == Role.NAME:
        return _plain(value)
    text = _identifier(value)
    is_restriction = tag == "intersection_of" and " " in text  # As in `part_of GO:0005634`.
    return "" if is_restriction else text


def _property_value(value: str) -> tuple[int, int, int, str] | None:
    """OWL's synonyms and definitions that have no tag here, such as `IAO:0000118 "text"`."""
    predicate, _, rest = value.partition(" ")
    meaning, quoted = text_role(_OBO_ID.sub(r"obo:\1_", predicate)), _QUOTED.match(rest.lstrip())
    if not (meaning and quoted and (text := _unescaped(quoted[1]))):
        return None
    role, rank = meaning
    return role, 1, rank, text  # What has a tag of its own comes first.


def _quoted(value: str, tag: str, place: str) -> str:
    if not (match := _QUOTED.match(value)):
        raise FactlinkError(f'{place}: the text of "{tag}" is not in double quotes. Add them.')
    return "" if _NO_NAME.match(value, match.end()) else _unescaped(match[1])


def _identifier(value: str) -> str:
    """Its comment needs no space before it. A name's does, since a name may hold a `!`."""
    return _plain(re.sub(r"(?<!\\)!", " !", value))


def _plain(value: str) -> str:
    return _unescaped(value[: next((m.start() for m in _ENDING.finditer(value) if m[1]), None)])


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), text).strip()
