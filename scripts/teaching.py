"""A trained reader fills in what a corpus leaves out, for the next reader to train on."""

import functools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from factlink_core.corpus.documents import Document
from factlink_core.text.sentences import split_sentences
from reader_jax.extractor import ReaderExtractor
from reader_jax.linking.entities import Mention
from reader_jax.reading import Statement
from reader_jax.text.mentions import KINDS, NAMES, PERSON, REFERENCE, TERM

Line = dict[str, Any]

_UNLIKELY, _POSSIBLE = 0.05, 0.2
_OF_A_LANGUAGE = "P37", "P103", "P364", "P407", "P1412"


def taught(teacher: ReaderExtractor, lines: Sequence[Line], *, imitate: bool) -> Iterator[Line]:
    """Each line with the teacher's mentions beside its own. The teacher's facts are left open.

    An aligned label that the teacher does not find is left open too. With `imitate`, the teacher's
    references become labels, and so do its facts, each with its probability.
    """
    documents = (Document(number, line["text"]) for number, line in enumerate(lines))
    for line, reading in zip(lines, teacher.read(documents, _UNLIKELY), strict=True):
        mentions = _mentions(line, reading.mentions, imitate)
        # Alignment takes "a French painter" to name the language.
        tongues = {t["tail"] for t in line["triples"] if t["relation"] in _OF_A_LANGUAGE}
        for mention in mentions if line.get("aligned") else ():
            if mention["entity"] in tongues and mention["type"] == "place":
                mention["entity"] = None
        facts = _facts(line, reading.statements, mentions, imitate)
        yield line | {"mentions": mentions, "known": None} | facts


def taught_by_sentence(teacher: ReaderExtractor, lines: Sequence[Line]) -> Iterator[Line]:
    """More terms and references for lines that mark only names.

    A teacher that has trained on such a corpus knows its documents by their style, and marks no
    term in them. It does in their sentences.
    """
    spans = [list(split_sentences(line["text"])) for line in lines]
    texts = (x["text"][a:b] for x, own in zip(lines, spans, strict=True) for a, b in own)
    readings = teacher.read((Document(0, text) for text in texts), _POSSIBLE)
    for line, own in zip(lines, spans, strict=True):
        found, statements = [], []
        for (start, _), reading in zip(own, readings, strict=False):
            for mention in reading.mentions:
                mention.span = mention.span[0] + start, mention.span[1] + start
            found += reading.mentions
            statements += reading.statements
        mentions = _mentions(line, found, imitate=False)
        yield line | {"mentions": mentions} | _facts(line, statements, mentions, imitate=False)


def _touches(one: Sequence[int], other: Sequence[int]) -> bool:
    return one[0] < other[1] and other[0] < one[1]


def _mentions(line: Line, found: Sequence[Mention], imitate: bool) -> list[Line]:
    """A label's end takes the teacher's span and kind, so that all corpora cut names alike."""
    ends = (
        [
            {"entity": t[end], "span": t[f"{end}_span"], "type": t.get(f"{end}_type")}
            for t in line["triples"]
            for end in ("head", "tail")
        ]
        if "mentions" not in line
        else []
    )
    mentions, snapped = list(line.get("mentions", [])), set[Mention]()
    for end in sorted(
        ends + (line.get("known") or []), key=lambda end: end["span"][0] - end["span"][1]
    ):
        end = end | {"entity": None if end["entity"].startswith("?") else end["entity"]}
        touched = [m for m in found if _touches(m.span, end["span"])]
        words = line["text"][slice(*end["span"])]
        if len(touched) == 1 and (touched[0].kind != TERM or words.islower()):
            own = touched[0]
            if own not in snapped:
                # Inside a longer name, the label may be of another entity.
                is_inside = len(own.words) > len(words) + 4 and own.kind != PERSON
                snapped.add(own)
                id_ = None if is_inside else end["entity"]
                mentions.append(
                    {"entity": id_, "span": own.span, "type": end.get("type") or KINDS[own.kind]}
                )
        elif not any(_touches(m["span"], end["span"]) for m in mentions):
            kind = KINDS[touched[0].kind] if touched else _guess_kind(words)
            is_list = len(touched) > 1 and "," in words
            mentions.append(
                end
                | {
                    "span": touched[0].span if is_list else end["span"],
                    "type": end.get("type") or kind,
                }
            )
    ids: dict[tuple[object, bool], set[str]] = defaultdict(set)
    free = []
    for mention in found:
        same = [m["entity"] for m in mentions if _touches(m["span"], mention.span)]
        ids[mention.entity, mention.kind in NAMES].update(filter(None, same))
        if not same and ("mentions" not in line or mention.kind in (TERM, REFERENCE)):
            free.append(mention)

    def entity_of(mention: Mention) -> str | None:
        """The labels' id for the teacher's entity, which is unknown if they give it several."""
        if not (entity := mention.entity):
            return f"at {mention.span}" if imitate else None
        if not imitate:
            return _only(ids[entity, True]) if mention.kind in NAMES else None
        return _only(ids[entity, True] or ids[entity, False] or {f"at {entity.main.span}"})

    by_span = {mention.span: mention for mention in found}
    for number, given in enumerate(mentions):
        if imitate and not given["entity"] and (theirs := by_span.get(tuple(given["span"]))):
            mentions[number] = given | {"entity": entity_of(theirs)}
    mentions += [{"entity": entity_of(m), "span": m.span, "type": KINDS[m.kind]} for m in free]
    return sorted(mentions, key=lambda mention: mention["span"][0])


def _only(ids: set[str]) -> str | None:
    return min(ids) if len(ids) == 1 else None


def _guess_kind(words: str) -> str | None:
    if words.lower() in ("who", "whom", "whose", "which", "where", "that", "they", "their", "them"):
        return "reference"
    return "term" if words.islower() else None


def _facts(line: Line, found: Sequence[Statement], mentions: Sequence[Line], imitate: bool) -> Line:
    @functools.cache
    def at(start: int, end: int) -> Line | None:
        return next((m for m in mentions if _touches(m["span"], (start, end))), None)

    given = {m["entity"] for m in line.get("mentions") or line.get("known") or []} - {None}

    def is_judged(one: Line, relation: str, other: Line) -> bool:
        """Whether the line's own labels say if this fact holds."""
        is_given = line.get("complete") and {one["entity"], other["entity"]} <= given
        return (is_given and relation in line["covered"]) or any(
            relation in part["relations"]
            and all(_touches(part["span"], m["span"]) for m in (one, other))
            for part in line.get("annotated", [])
        )

    triples, unsure, agreed = list[Line](), list(line.get("unsure", [])), set()
    lowest = _UNLIKELY if imitate else _POSSIBLE
    for head, relation, tail, probability in found:
        one, other = at(*head.span), at(*tail.span)
        if probability < lowest or not (one and other) or one is other:
            continue
        if probability >= _POSSIBLE:
            agreed.add((id(one), relation.id, id(other)))
        if is_judged(one, relation.id, other):
            continue
        triple = {"head": one["entity"] or "?", "tail": other["entity"] or "?"}
        triple |= {"relation": relation.id, "head_span": one["span"], "tail_span": other["span"]}
        if imitate:
            triples.append(triple | {"probability": round(probability, 2)})
        else:
            unsure.append(triple)
    for triple in line["triples"]:
        if not (line.get("aligned") and triple["relation"] in line["covered"]):
            triples.append(triple)
        elif line.get("complete") or not imitate:
            fact = id(at(*triple["head_span"])), triple["relation"], id(at(*triple["tail_span"]))
            (triples if fact in agreed else unsure).append(triple)
    whole = {"complete": True, "annotated": None} if imitate else {}
    return {"triples": triples, "unsure": unsure} | whole
