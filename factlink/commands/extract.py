"""`factlink extract`."""

import argparse
import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from factlink import inputs, resources, writers
from factlink.extractor import Extractor
from factlink_core.corpus import Document

logger = logging.getLogger(__name__)


def load_extractor(args: argparse.Namespace, kb: resources.Location) -> Extractor:
    return Extractor(args.checkpoint, kb, args.new_entities, args.new_relations, args.verifier)


def run(args: argparse.Namespace) -> None:
    paths = inputs.list_files(args.paths, args.text)
    totals: Counter[str] = Counter()

    def counted(documents: Iterable[Document]) -> Iterator[Document]:
        for document in documents:
            totals.update(documents=1, facts=len(document.triples))
            yield document

    sources = [*paths, Path(args.kb)] if args.kb else paths
    with writers.open_output(args.output, sources) as stream:
        extractor = load_extractor(args, args.kb)
        found = extractor.extract(inputs.read_documents(paths, args.text), args.min_score)
        is_table = args.format == "table" if args.format else stream.isatty()
        (writers.write_facts if is_table else writers.write_jsonl)(counted(found), stream)
    logger.info("Documents: %d. Facts: %d.", totals["documents"], totals["facts"])
