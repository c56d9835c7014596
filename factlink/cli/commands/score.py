"""`factlink score`."""

import argparse
import logging
from collections import defaultdict, deque
from collections.abc import Sequence

from capsnet_jax.data.semeval import score_answers
from factlink.cli.reports import print_report
from factlink.data.evaluation import score
from factlink_core.corpus.documents import Document, read_corpus
from factlink_core.errors import FactlinkError
from factlink_core.io import formats
from factlink_core.kb.build import open_kb

logger = logging.getLogger(__name__)


def run(args: argparse.Namespace) -> None:
    is_text = formats.by_name(args.gold) == "text"
    if is_text and formats.open_as(args.gold, "jsonl", "answers")[0] == "answers":
        report = score_answers(args.gold, args.predicted)
    else:
        gold = read_corpus(args.gold)
        predicted = _aligned(gold, read_corpus(args.predicted))
        train, kb = args.train and read_corpus(args.train), args.kb and open_kb(args.kb)
        report = score(gold, predicted, train, kb)
    print_report(report, as_json=args.json)


def _aligned(gold: Sequence[Document], predicted: Sequence[Document]) -> list[Document]:
    """The prediction for each gold document, by id. Documents that share one go in order."""
    waiting: dict[str, deque[int]] = defaultdict(deque)
    for number, document in enumerate(gold):
        waiting[str(document.id)].append(number)
    aligned = [document.with_triples(()) for document in gold]
    for document in predicted:
        if not waiting[str(document.id)]:
            raise FactlinkError(
                f'{document.place}: the id "{document.id}" is not in the gold file, or not this '
                "often. Score the output for that same file."
            )
        number = waiting[str(document.id)].popleft()
        if document.text.split() != gold[number].text.split():
            raise FactlinkError(
                f"{document.place}: the text differs from that of {gold[number].place}, which has "
                "the same id. Score the output for that same file."
            )
        aligned[number] = document
    if missing := len(gold) - len(predicted):
        logger.warning(
            "%d gold documents have no prediction. Their facts count as missed.", missing
        )
    return aligned
