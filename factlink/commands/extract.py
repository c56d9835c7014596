"""`factlink extract`."""

import argparse
import contextlib
import dataclasses
import functools
import logging
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from factlink import inputs, resources, resuming, writers
from factlink.exports import formats, neo4j
from factlink.extractor import Extractor
from factlink_core.checkpoint import read_manifest
from factlink_core.corpus import Document, Fact, Triple
from factlink_core.entries import Entry
from factlink_core.errors import FactlinkError
from factlink_core.kb import KnowledgeBase
from factlink_core.known_facts import read_facts

logger = logging.getLogger(__name__)


def load_extractor(args: argparse.Namespace, kb: resources.Location) -> Extractor:
    return Extractor(args.checkpoint, kb, args.new_entities, args.new_relations, args.verifier)


def run(args: argparse.Namespace) -> None:
    paths = inputs.list_files(args.paths, args.text)
    totals: Counter[str] = Counter()
    with contextlib.ExitStack() as stack:
        journal = None
        if args.output and writers.is_replaced(args.output):
            journal = stack.enter_context(resuming.journal_for(args.output))
        if args.format == "neo4j":
            if not journal:
                raise FactlinkError("--format=neo4j writes two files. Give a folder as --output.")
            neo4j.require_room(args.output)
        else:
            sources = [*paths, *(Path(given) for given in (args.kb, args.known) if given)]
            stream = stack.enter_context(writers.open_output(args.output, sources))
        extractor = load_extractor(args, args.kb)
        is_wanted = _selection(args, extractor)

        is_shown = bool(args.output) or not sys.stdout.isatty()
        bar = stack.enter_context(inputs.progress_bar(paths, shown=is_shown))
        documents = inputs.read_documents(paths, args.text, bar)
        extract = functools.partial(extractor.extract, min_score=args.min_score, on_read=bar.tick)
        if journal:
            found = resuming.resumed(extract, documents, journal, _job(args))
        else:
            found = extract(documents)
        found = _selected(found, is_wanted, totals)

        if args.format == "neo4j":
            facts = formats.as_statements(found, merge=args.merge)
            neo4j.write_neo4j(facts, args.output, extractor.predictor.kb)
        else:
            format_ = args.format or formats.default_format(args.output, stream)
            if format_ == "csv" and journal:
                stream.write("\ufeff")  # Without it, Excel does not read the file as UTF-8.
            formats.write(found, stream, format_, merge=args.merge, base=args.base_iri)
    left_out = f" Left out by --only or --known: {totals['left']}." if totals["left"] else ""
    logger.info("Documents: %d. Facts: %d.%s", totals["documents"], totals["facts"], left_out)


def _selection(args: argparse.Namespace, extractor: Extractor) -> Callable[[Triple], bool]:
    relations = {relation.id: relation for relation in extractor.predictor.relations}
    only = {id_.strip() for listed in args.only for id_ in listed.split(",") if id_.strip()}
    if unknown := sorted(only - relations.keys()):
        raise FactlinkError(
            f'--only: this model and knowledge base give no relation "{unknown[0]}". '
            f"Use ids such as {','.join(list(relations)[:3])}."
        )
    known = _known(args, extractor.predictor.kb, relations) if args.known else set()
    return lambda triple: (not only or triple.relation in only) and triple.fact not in known


def _known(args: argparse.Namespace, kb: KnowledgeBase, relations: dict[str, Entry]) -> set[Fact]:
    read = read_facts(args.known, kb, relations, args.base_iri)
    known = {fact for _, fact in read if fact[1] in relations}
    usable = {f for f in known if all(id_.startswith("new:") or id_ in kb for id_ in f[::2])}
    logger.info("Known facts of the model's relations: %d.", len(known))
    if strange := known - usable:
        message = "%d of them, such as %s, have an id that the KB lacks. For IRIs, see --base_iri."
        logger.warning(message, len(strange), min(strange))
    return usable


def _selected(
    documents: Iterable[Document], is_wanted: Callable[[Triple], bool], totals: Counter[str]
) -> Iterator[Document]:
    for document in documents:
        kept = tuple(filter(is_wanted, document.triples))
        totals.update(documents=1, facts=len(kept), left=len(document.triples) - len(kept))
        yield dataclasses.replace(document, triples=kept)


def _job(args: argparse.Namespace) -> str:
    """What a text's triples depend on."""
    models = [resources.find_checkpoint(args.checkpoint), *map(Path, filter(None, [args.verifier]))]
    paths = [*(read_manifest(model)[0] for model in models), Path(args.kb or resources.SAMPLE)]
    return repr(
        (resuming.fingerprint(paths), args.min_score, args.new_entities, args.new_relations)
    )
