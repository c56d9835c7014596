"""What reviewing texts in the page gives, with gold labels in the reviewer's place. It resumes.

    python benchmarks/review.py DATA [WORKDIR]

The default model reads some texts of DATA's `train` with `--new_relations`. The stand-in takes the
least sure first, accepts the true facts, rejects the others, and adds each missed fact whose ends
it can find. `bed_finetune` trains on that. It prints a JSON object for each number of texts, with
the scores on DATA's `dev`.
"""

import json
import sys
from pathlib import Path
from typing import Any

from own_data import finetune, shuffled

import factlink
from factlink.cli.main import set_up_process
from factlink.data.evaluation import evaluate
from factlink.data.splitting import split_corpus
from factlink_core.corpus.documents import Document
from factlink_core.io import files
from factlink_core.kb.store import KnowledgeBase
from reader_jax.training.lessons import parse_lesson

POOL, REVIEWED = 500, (20, 50, 100)


def sureness(document: Document, threshold: float) -> float:
    """As the page orders texts: by the score that is nearest to the threshold."""
    return min((abs((triple.score or 0) - threshold) for triple in document.triples), default=1)


def reviewed(gold: Document, found: Document, kb: KnowledgeBase) -> dict[str, Any]:
    """The line that the page would download."""
    right = [triple.to_dict() for triple in found.triples if triple.fact in gold.facts]
    wrong = [triple.to_dict() for triple in found.triples if triple.fact not in gold.facts]
    lesson = parse_lesson(gold.to_dict(), gold.place, kb)
    for triple, claim in zip(gold.triples, lesson.claims, strict=True):
        if claim.pairs and triple.fact not in found.facts:
            head, tail = (lesson.mentions[number].span for number in claim.pairs[0])
            right.append(triple.to_dict() | {"head_span": list(head), "tail_span": list(tail)})
    return found.to_dict() | {"triples": right, "denied": wrong, "reviewed": True}


def main(data: Path, workdir: Path = Path("runs/review")) -> None:
    first, dev = factlink.load(kb=data, new_relations=True), shuffled(data, "dev")
    pool = shuffled(data, "train")[:POOL]
    pairs = zip(pool, first.extract(document.text for document in pool), strict=True)
    ordered = sorted(pairs, key=lambda pair: sureness(pair[1], first.threshold))
    lines = [reviewed(*pair, first.kb) for pair in ordered]
    for count in (0, *REVIEWED):
        folder, run = workdir / f"data_{count}", workdir / f"run_{count}"
        if count and not folder.exists():
            with files.replacing_folder(folder) as scratch:
                records = ((f"review:{n}", line) for n, line in enumerate(lines[:count], 1))
                split_corpus(records, first.kb, scratch)
        if count:
            finetune(folder, run)
        report = evaluate(factlink.load(run, data) if count else first, dev)
        scores = {key: report[key] for key in ("precision", "recall", "f1")}
        print(json.dumps({"reviewed": count} | scores), flush=True)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    set_up_process(batch_job=True)
    main(*map(Path, sys.argv[1:]))
