"""What is wrong with a data folder, and what would make it train better."""

import dataclasses
import functools
import itertools
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from factlink.inputs.models import load_extractor
from factlink_core.corpus.data_folder import find_part, require_part
from factlink_core.corpus.documents import Document, parse_documents, unknown_ids
from factlink_core.errors import FactlinkError
from factlink_core.extraction import FindsCandidates
from factlink_core.io import files
from factlink_core.kb.build import empty_kb, open_kb
from factlink_core.kb.store import KnowledgeBase
from factlink_core.text.passages import name_key
from reader_jax.training.lessons import Lesson, parse_lesson

RARE = 10
"""A relation with fewer training triples is rare."""
MAX_OVERLAP = 0.01
"""The share of a split that may be in another one, before this is an error."""
SAMPLED = 3000
"""The most texts of a split that candidate recall is measured on."""


@dataclasses.dataclass(frozen=True)
class Finding:
    level: Literal["error", "advice", "info"]
    kind: str
    message: str


def check_folder(folder: Path, checkpoint: Path | None) -> Iterator[Finding]:
    """A BED finds the candidates, the unlikely ones too, as it would for training."""
    has_entities, splits = find_part(folder, "entities"), dict[str, list[Document]]()
    kb = open_kb(folder) if has_entities or checkpoint else empty_kb()
    model = checkpoint and load_extractor(checkpoint, kb)
    for split in ("train", "dev", "test"):
        if split == "test" and not find_part(folder, split):
            yield Finding("advice", "files", f"{folder}: has no test split. Add one to report on.")
            continue
        documents = splits[split] = []
        yield from _read(require_part(folder, split), documents, kb)
        for document in documents:
            for message in unknown_ids(document, kb, kb.relations) if has_entities else ():
                yield Finding("error", "unknown ids", message)
            yield from _spans(document, kb)
        facts = sum(len(document.triples) for document in documents)
        yield Finding("info", "sizes", f"{split}: {len(documents):,} texts, {facts:,} facts.")
    yield from _overlap(splits)
    yield from _rare_relations(splits)
    if isinstance(model, FindsCandidates):
        for split, documents in splits.items():
            yield from _candidates(split, documents, kb, model)


def _read(path: Path, documents: list[Document], kb: KnowledgeBase) -> Iterator[Finding]:
    """Goes on past a broken line, so that one run shows them all."""
    for place, line in files.numbered(files.read_lines(path), str(path)):
        try:
            record = files.parse_object(line, place)
            documents += parse_documents([(place, record)], labelled=True)
            yield from _lost_facts(documents[-1], parse_lesson(record, place, kb))
        except FactlinkError as error:
            yield Finding("error", "broken lines", str(error))
    if not any(document.triples for document in documents):
        yield Finding("error", "files", f"{path}: there is no triple in it. Add some.")


def _lost_facts(document: Document, lesson: Lesson) -> Iterator[Finding]:
    """A value may be written in many ways, which only training, with its model, can tell."""
    claims = (claim for claim in lesson.claims if claim.status == "triples")
    found = {mention.entity for mention in lesson.mentions}
    for triple in (t for t, claim in zip(document.triples, claims, strict=True) if not claim.pairs):
        if triple.value and triple.head in found and triple.tail not in found:
            continue
        if absent := next((id_ for id_, _ in triple.ends if id_ not in found), None):
            cause = f'no name of "{absent}" is in the text. Add an alias, or the span'
        else:
            cause = f'"{triple.head}" and "{triple.tail}" are far apart, or at one place. Add spans'
        yield Finding("advice", "facts that training may leave out", f"{document.place}: {cause}.")


def _spans(document: Document, kb: KnowledgeBase) -> Iterator[Finding]:
    """Words unlike an entity's names may refer to it, if another span names it."""
    text, whole = document.text, functools.cache(lambda: f" {name_key(document.text)} ")
    named, unlike = set[str](), list[tuple[str, str]]()
    for entity, span in dict.fromkeys(document.ends):
        if not span or entity not in kb:
            continue
        entry, written = kb[entity], text[slice(*span)]
        names, key = [name_key(name) for name in (entry.name, *entry.aliases)], name_key(written)
        about = f'{document.place}: the span {list(span)} of "{entity}" is {written!r:.60}'
        cuts = any(text[edge - 1 : edge + 1].isalnum() for edge in span if 0 < edge < len(text))
        if key not in names and (not key or (cuts and any(f" {n} " in whole() for n in names))):
            remedy = "Count code points from 0, with the end excluded."
            yield Finding("error", "spans", f"{about}, which is not whole words. {remedy}")
        elif set(key.split()).intersection(" ".join(names).split()):
            named.add(entity)
        else:
            unlike.append((entity, about))
    for about in (about for entity, about in unlike if entity not in named):
        remedy = "Fix the span, or add these words as an alias."
        yield Finding("advice", "spans", f"{about}, which is unlike its names. {remedy}")


def _overlap(splits: dict[str, list[Document]]) -> Iterator[Finding]:
    places = {s: {name_key(d.text): d.place for d in splits[s][::-1]} for s in splits}
    for first, second in itertools.combinations(splits, 2):
        keys = ((d.place, name_key(d.text)) for d in splits[second])
        shared = [(place, places[first][key]) for place, key in keys if key in places[first]]
        for place, other in shared:
            yield Finding(
                "error" if len(shared) > MAX_OVERLAP * len(splits[second]) else "advice",
                "overlap between splits",
                f"{place}: this text is also at {other}, which flatters the score. Remove one.",
            )


def _rare_relations(splits: dict[str, list[Document]]) -> Iterator[Finding]:
    counts = Counter(t.relation for document in splits["train"] for t in document.triples)
    first: dict[str, str] = {}
    for document in itertools.chain(*splits.values()):
        for triple in document.triples:
            first.setdefault(triple.relation, document.place)
    for relation in sorted((r for r in first if counts[r] < RARE), key=counts.__getitem__):
        message = f'relation "{relation}" is rare: train has {counts[relation]}. Add examples.'
        yield Finding("advice", "rare relations", f"{first[relation]}: {message}")


def _candidates(
    split: str, documents: Sequence[Document], kb: KnowledgeBase, model: FindsCandidates
) -> Iterator[Finding]:
    wanted = missed = 0
    labelled = [document for document in documents if document.triples]
    sample = labelled[:: max(1, math.ceil(len(labelled) / SAMPLED))]
    for document, found in zip(sample, model.candidates(sample, as_in_training=True), strict=True):
        known = sorted(entity for entity in document.entities if entity in kb)
        wanted += len(known)
        for entity in (entity for entity in known if entity not in found):
            missed += 1
            message = f'"{entity}" is no candidate. Add its name in this text as an alias.'
            yield Finding("advice", "entities out of reach", f"{document.place}: {message}")
    if wanted:
        recall = f"candidate recall {1 - missed / wanted:.1%} on {len(sample):,} with a fact"
        yield Finding("info", "candidates", f"{split}: {recall}.")
