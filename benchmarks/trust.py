"""Measures how far a model can be trusted on real text, and prints a JSON object for each measure.

    python benchmarks/trust.py DATA [--split=dev] [--checkpoint=DIR] [--only=MEASURE]...

DATA holds the folders `docred`, `wikidata`, `more` and `webnlg`.
`docs/results.md` explains the measures.
"""

import argparse
import copy
import dataclasses
import functools
import json
import tempfile
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from factlink.inputs.models import load_extractor
from factlink.inputs.resources import find_checkpoint
from factlink_core.corpus.data_folder import require_part
from factlink_core.corpus.documents import Document, Span, Triple, read_corpus
from factlink_core.io import files
from factlink_core.kb.build import open_kb
from factlink_core.kb.entries import read_entries
from factlink_core.kb.store import KnowledgeBase
from factlink_core.metrics import Counts, calibration_error

LOWEST_CALIBRATED = 0.1
_TWINS = Path(__file__).with_name("twins")


@dataclasses.dataclass
class Bench:
    checkpoint: Path
    data: Path
    split: str

    def __post_init__(self) -> None:
        self.kb = functools.cache(lambda corpus: open_kb(self.data / corpus))

    def read(self, corpus: str, split: str = "") -> list[Document]:
        return read_corpus(require_part(self.data / corpus, split or self.split))

    def extract(
        self,
        kb: KnowledgeBase,
        texts: Sequence[str],
        *,
        new_relations: bool = False,
        **options: Any,
    ) -> list[Document]:
        model = load_extractor(self.checkpoint, kb, new_relations=new_relations)
        documents = (Document(number, text) for number, text in enumerate(texts))
        return list(map(_linked, model.extract(documents, model.threshold, **options)))

    def score(self, kb: KnowledgeBase, gold: Sequence[Document], **options: Any) -> Counts:
        found = self.extract(kb, [document.text for document in gold], **options)
        return Counts.of((g.facts, f.facts) for g, f in zip(gold, found, strict=True))


def docred(bench: Bench) -> dict[str, Any]:
    gold = bench.read("docred")
    model = load_extractor(bench.checkpoint, bench.kb("docred"))
    texts, threshold = (Document(d.id, d.text) for d in gold), model.threshold
    scored = list(map(_linked, model.extract(texts, min(LOWEST_CALIBRATED, threshold))))
    kept = [
        {t.fact for t in document.triples if (t.score or 0) >= threshold} for document in scored
    ]
    return Counts.of(zip((d.facts for d in gold), kept, strict=True)).to_dict() | {
        "no_fact_gets_one": _share([f for d, f in zip(gold, kept, strict=True) if not d.triples]),
        "calibration_error": calibration_error(gold, scored),
    }


def docred_on_wikidata(bench: Bench) -> dict[str, Any]:
    kb = copy.copy(bench.kb("wikidata"))
    kb.relations = bench.kb("docred").relations
    found = bench.extract(kb, [d.text for d in bench.read("docred") if not d.triples])
    return {"no_fact_gets_one": _share([document.triples for document in found])}


def wikidata(bench: Bench) -> dict[str, Any]:
    splits = ("test", "test_new", "test_news") if bench.split == "test" else (bench.split,)
    kb = bench.kb("wikidata")
    return {split: bench.score(kb, bench.read("wikidata", split)).to_dict() for split in splits}


def twins(bench: Bench) -> dict[str, Any]:
    path = _TWINS / f"{bench.split}.jsonl"
    lines, kb = (
        [line for _, line in files.read_records(path)],
        open_kb(path.with_name("entities.jsonl")),
    )
    found = bench.extract(kb, [line[key] for line in lines for key in ("stated", "unstated")])
    facts = [(line["head"], line["relation"], line["tail"]) for line in lines]
    unstated = list(zip(lines, found[1::2], strict=True))
    return {
        "stated_keeps_its_fact": _share(
            [f in d.facts for f, d in zip(facts, found[::2], strict=True)]
        ),
        "unstated_gets_one": _share([document.triples for _, document in unstated]),
    } | {
        kind: _share([document.triples for line, document in unstated if line["kind"] == kind])
        for kind in ("denial", "question", "naming")
    }


def unseen_relations(bench: Bench) -> dict[str, Any]:
    """Relations that no training file has, with a KB of those and of the split's entities alone.

    Of the facts found in either direction, `backwards` are those that come with swapped ends.
    The twins that only name two entities state none of these relations.
    """
    gold = bench.read("more", f"unseen_{bench.split}")
    used = {triple.relation for document in gold for triple in document.triples}
    listed = read_entries(require_part(bench.data / "more", "relations"))
    relations = {relation.id: relation for _, relation in listed if relation.id in used}
    with tempfile.TemporaryDirectory() as folder:
        names = sorted({entity for document in gold for entity in document.entities})
        files.write_records(path := Path(folder, "e.jsonl"), ({"id": n, "name": n} for n in names))
        kb, twins_kb = open_kb(path), open_kb(_TWINS / "entities.jsonl")
    kb.relations = twins_kb.relations = relations
    found = bench.extract(kb, [document.text for document in gold], new_relations=True)
    pairs = [(own.facts, theirs.facts) for own, theirs in zip(gold, found, strict=True)]
    met = [
        (fact[::-1], ours) for facts, ours in pairs for fact in facts if {fact, fact[::-1]} & ours
    ]
    lines = (line for _, line in files.read_records(_TWINS / f"{bench.split}.jsonl"))
    namings = [line["unstated"] for line in lines if line["kind"] == "naming"]
    quiet = bench.extract(twins_kb, namings, new_relations=True)
    return Counts.of(pairs).to_dict() | {
        "backwards": _share([swapped in ours for swapped, ours in met]),
        "naming_gets_one": _share([document.triples for document in quiet]),
    }


def missing_entities(bench: Bench) -> dict[str, Any]:
    """With a fifth of the split's entities out of the KB, on the facts that have one of those."""
    gold, folder = bench.read("wikidata"), bench.data / "wikidata"
    gone = {id_ for d in gold for id_ in d.entities if zlib.crc32(id_.encode()[::-1]) % 5 == 0}
    gold = [document for document in gold if document.entities & gone]
    with tempfile.TemporaryDirectory() as scratch:
        entries = (entry for _, entry in read_entries(require_part(folder, "entities")))
        source = Path(scratch, "entities.jsonl")
        files.write_records(source, (e.to_dict() for e in entries if e.id not in gone))
        kb = open_kb(source)
    texts = [document.text for document in gold]
    default, flagged = (bench.extract(kb, texts, new_entities=flag) for flag in (False, True))

    def is_at(span: Span | None, other: Span | None) -> bool:
        return bool(span and other and span[0] < other[1] and other[0] < span[1])

    def is_same(truth: Triple, guess: Triple) -> bool:
        return truth.relation == guess.relation and all(
            theirs.startswith("new:") and is_at(span, at) if entity in gone else entity == theirs
            for (entity, span), (theirs, at) in zip(truth.ends, guess.ends, strict=True)
        )

    linked, recalled = [], []
    for truth, plain, new in zip(gold, default, flagged, strict=True):
        for span in {span for entity, span in truth.ends if entity in gone}:
            linked.append(any(is_at(span, at) for _, at in plain.ends))
        for triple in (t for t in truth.triples if {t.head, t.tail} & gone):
            recalled.append(any(is_same(triple, guess) for guess in new.triples))
    return {
        "missing_names": len(linked),
        "linked_to_another_by_default": _share(linked),
        "recall_with_new_entities": _share(recalled),
    }


def new_relations(bench: Bench) -> dict[str, Any]:
    """WebNLG's relations are all new to a model of Wikidata's. Some are to its train split, too."""
    gold, kb = bench.read("webnlg"), bench.kb("webnlg")
    seen = {t.relation for d in bench.read("webnlg", "train") for t in d.triples}
    found = bench.extract(kb, [document.text for document in gold], new_relations=True)
    pairs = [(g.facts, f.facts) for g, f in zip(gold, found, strict=True)]
    unseen = ([{f for f in facts if f[1] not in seen} for facts in pair] for pair in pairs)
    return {
        "all": Counts.of(pairs).to_dict(),
        "not_in_its_train": Counts.of((g, f) for g, f in unseen).to_dict(),
    }


def _linked(document: Document) -> Document:
    """Only its facts between entities, which are all that these corpora label."""
    return document.with_triples(triple for triple in document.triples if not triple.value)


def _share(values: Sequence[object]) -> float:
    return float(np.mean(list(map(bool, values))))


MEASURES: dict[str, Callable[[Bench], dict[str, Any]]] = {
    measure.__name__: measure
    for measure in (
        docred,
        docred_on_wikidata,
        wikidata,
        twins,
        missing_entities,
        new_relations,
        unseen_relations,
    )
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    parser.add_argument("--checkpoint")
    parser.add_argument("--only", action="append", choices=MEASURES)
    args = parser.parse_args()
    bench = Bench(find_checkpoint(args.checkpoint), args.data, args.split)
    for name in args.only or MEASURES:
        print(json.dumps({name: MEASURES[name](bench)}), flush=True)
