"""The public corpora that may train a shipped model, as lines that the reader trains on."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from factlink_core.io import files

Line = dict[str, Any]

GUESSED = {"P19", "P20", "P27", "P140", "P172", "P1412"}
"""Facts of a person that corpora label where the text only hints at them."""
_BROAD = {"P131", "P150", "P361", "P463", "P527", "P800", "P1001"}
_TYPES = {"location": "place", "other": "name"}
_NATIONALITY = re.compile(r"(an|ish|ese|ch|i|ic|ek|ss|ot|ne|iet|s)$")
_PRONOUN = re.compile(r"(?i)he|him|his|she|her|it|its|(him|her|it)self")
_COMPANIES = {
    "product_or_service_of": ["P176", "P178", "P123", "P137", "P272", "P750", "-P1056"],
    "acquired_by": ["P127"],
    "shareholder_of": ["P1830", "-P127", "-P1951"],
    "subsidiary_of": ["P749"],
    "traded_on": ["P414"],
    "brand_of": ["P127"],
    "merged_with": ["P7888", "-P7888"],
    "regulated_by": ["P3719"],
}


def read(data: Path, name: str) -> list[Line]:
    return [record for _, record in files.read_records(data / f"{name}.jsonl.gz")]


def redocred(data: Path, split: str) -> Iterator[Line]:
    """A fact may be stated at any mentions of its ends. One that is only guessed is left open."""
    for line in read(data, f"redocred/{split}"):
        triples: dict[str, list[Line]] = {"triples": [], "unsure": []}
        for triple in line["triples"]:
            fact = {key: triple[key] for key in ("head", "relation", "tail")}
            triples["unsure" if _is_guessed(triple, line["text"]) else "triples"].append(fact)
        mentions = [m | {"type": _TYPES.get(m["type"], m["type"])} for m in line["mentions"]]
        complete = split != "train_partial"
        yield {"text": line["text"], "mentions": mentions, "complete": complete} | triples


def _is_guessed(triple: Line, text: str) -> bool:
    if triple["relation"] not in GUESSED:
        return False
    start, end = triple["tail_span"]
    before, evidence = text[max(0, start - 90) : start], triple["evidence_sentences"]
    if triple["relation"] in ("P19", "P20"):
        return not re.search(r"(?i)\b(born|n\u00e9e|native|died|death|killed)\b|\d{4}", before)
    is_adjective = _NATIONALITY.search(text[start:end]) and not re.search(
        r"\b(in|of|to|from|the|,) $", before
    )
    is_near = abs(start - triple["head_span"][0]) < 160
    return not (evidence and is_near and (is_adjective or triple["relation"] != "P27"))


def docred(data: Path, split: str) -> Iterator[Line]:
    """Re-DocRED's sentences, each alone. A label may need the rest of its document."""
    for line in read(data, f"docred/{split}"):
        sentence = {"text": line["text"], "triples": line["triples"], "aligned": True}
        names = {"mentions" if split == "dev" else "known": line["mentions"]}
        yield sentence | names | {"complete": split != "train_partial"}


def knowledgenet(data: Path, split: str) -> Iterator[Line]:
    """A label is any of its Wikidata properties. An end with no id is known by its span alone."""
    own = {line["id"]: line["wikidata"] for line in read(data, "knowledgenet/relations")}
    own["SPOUSE"] = own["SPOUSE"][:1]
    for line in read(data, f"knowledgenet/{split}"):
        triples = [
            _one_of(
                own[t["relation"]],
                t | {e: t[e] or f"?{t[e + '_span'][0]}" for e in ("head", "tail")},
            )
            | ({"tail_type": "date"} if t["relation"].startswith("DATE") else {})
            for t in line["triples"]
        ]
        annotated = [
            part | {"relations": [r.lstrip("-") for label in part["relations"] for r in own[label]]}
            for part in line["annotated"]
        ]
        yield {"text": line["text"], "triples": triples, "annotated": annotated}


def more(data: Path) -> Iterator[Line]:
    """Sentences of many relations."""
    types = {line["id"]: line.get("tail_type") for line in read(data, "more/relations")}
    for name in "rel2text", "kelm", "wita", "hyperred", "companies":
        for line in read(data, f"more/{name}"):
            triples = [
                _one_of(_COMPANIES.get(t["relation"], [t["relation"]]), t)
                | (
                    {"tail_type": kind}
                    if (kind := types.get(t["relation"])) in ("date", "quantity")
                    else {}
                )
                for t in line["triples"]
                if t.get("head_span") and t.get("tail_span") and t["head"] and t["tail"]
            ]
            if triples:
                yield {
                    "text": line["text"],
                    "triples": triples,
                    "aligned": name == "wita",
                }


def wikidata(data: Path, most_repeats: int) -> Iterator[Line]:
    """Sentences with links. One whose entities have all come so often before is passed over."""
    seen: Counter[str] = Counter()
    for line in read(data, "wikidata/train") + read(data, "wikidata/extra_train"):
        triples = [t for t in line["triples"] if t.get("head_span") and t.get("tail_span")]
        entities = {t[end] for t in triples for end in ("head", "tail")}
        if any(seen[entity] < most_repeats for entity in entities):
            seen.update(entities)
            yield {
                "text": line["text"],
                "triples": triples,
                "aligned": not line["id"].startswith("fewrel"),
            }


def gap(data: Path) -> Iterator[Line]:
    for line in read(data, "coreference/gap"):
        yield {"text": line["text"], "triples": [], "known": line["mentions"]}


def litbank(data: Path) -> Iterator[Line]:
    """Of its nested phrases, only the pronouns and the names of people."""
    for line in read(data, "coreference/litbank"):
        words = ((m, line["text"][slice(*m["span"])]) for m in line["mentions"])
        known = [
            m for m, text in words if _PRONOUN.fullmatch(text) or (text.istitle() and len(text) > 4)
        ]
        yield {"text": line["text"], "triples": [], "known": known}


def _one_of(relations: list[str], triple: Line) -> Line:
    kept = {key: triple[key] for key in ("head", "tail", "head_span", "tail_span")}
    return kept | {"relation": relations[0], "or": relations[1:]}


def companion_facts(corpora: Iterable[list[Line]]) -> Callable[[Line, bool], Line]:
    """What adds to a line the facts that go with its own in these fully labelled corpora.

    Corpora differ in whether they label inverses and broader relations. One that nearly always goes
    with a fact is added, and one that often does is left open. Our own labels are whole, so
    there only the broad relations are left open.
    """
    shares: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for lines in corpora:
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for line in lines:
            between = defaultdict(set)
            for t in line["triples"]:
                between[t["head"], t["tail"]].add(t["relation"])
                between[t["tail"], t["head"]].add("-" + t["relation"])
            for relations in between.values():
                for relation in relations:
                    counts[relation].update(relations)
        for relation, own in counts.items():
            for other, count in own.items():
                if other != relation and count >= 5 and other.lstrip("-") not in GUESSED:
                    shares[relation][other].append(count / own[relation])

    def add(line: Line, is_ours: bool) -> Line:
        added = {"triples": list(line["triples"]), "unsure": list(line.get("unsure", []))}
        have = {(t["head"], t["relation"], t["tail"]) for t in line["triples"]}
        asked = {id_ for part in line.get("annotated", []) for id_ in part["relations"]}
        for triple in line["triples"]:
            for other, own in shares[triple["relation"]].items():
                ends = ("tail", "head") if other.startswith("-") else ("head", "tail")
                fact = {"relation": other.lstrip("-")} | {
                    ours + part: triple[theirs + part]
                    for ours, theirs in zip(("head", "tail"), ends, strict=True)
                    for part in ("", "_span")
                    if theirs + part in triple
                }
                is_sure = min(own) > 0.9 and not triple.get("or") and not line.get("annotated")
                is_new = (fact["head"], fact["relation"], fact["tail"]) not in have
                is_open = fact["relation"] in _BROAD if is_ours else fact["relation"] not in asked
                if max(own) > 0.15 and is_new and is_open:
                    added["triples" if is_sure and not is_ours else "unsure"].append(fact)
        return line | added

    return add
