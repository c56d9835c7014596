"""`factlink extract`."""

import argparse
import contextlib
import functools
import logging
import os
import sys
from pathlib import Path
from typing import Any

import factlink
from factlink.cli import progress
from factlink.cli.arguments import model_options
from factlink.exports import formats, neo4j, spreadsheet, writers
from factlink.exports.selection import Selection
from factlink.extractor import Extractor
from factlink.inputs import documents as inputs
from factlink.inputs import resources
from factlink.jobs import ray_cluster, resuming
from factlink.jobs.ray_extraction import Job, extract_on_ray
from factlink_core.corpus.documents import Key
from factlink_core.corpus.known_facts import can_come_out, read_facts
from factlink_core.errors import FactlinkError
from factlink_core.nn import profiling
from factlink_core.training.checkpoint import read_manifest

logger = logging.getLogger(__name__)

_MOST_WORKERS = 4
"""More would wait for the model."""


def run(args: argparse.Namespace) -> None:
    paths = inputs.list_files(args.paths, args.text)
    if args.ray and args.profile:
        raise FactlinkError("--profile measures this process, where --ray runs no model. Give one.")
    if args.ray_gpus and not args.ray:
        raise FactlinkError("--ray_gpus is for --ray. Without that, a GPU is used if there is one.")
    with contextlib.ExitStack() as stack:
        journal = None
        if args.output and writers.is_replaced(args.output):
            journal = stack.enter_context(resuming.journal_for(args.output))
        if args.format == "neo4j":
            if not journal:
                raise FactlinkError("--format=neo4j writes two files. Give a folder as --output.")
            neo4j.require_room(args.output)
        else:
            remedy = ", or give --format"
            named = args.format or formats.named_format(args.output, *formats.NAMED, remedy=remedy)
            stream = stack.enter_context(writers.open_output(args.output))
            format_ = named or ("table" if stream.isatty() else "jsonl")
        # Ray forks to start its processes, which is safe only before JAX has threads.
        ray = (
            stack.enter_context(ray_cluster.connected(needs_gpu=args.ray_gpus > 0))
            if args.ray
            else None
        )
        with profiling.stage("loading"):
            extractor = factlink.load(**model_options(args))
        known = _known(args, extractor) if args.known else set()
        selection, kb = Selection(extractor.relations, args.only, known), extractor.kb

        is_shown = bool(args.output) or not stream.isatty()
        bar = stack.enter_context(progress.progress_bar(paths, shown=is_shown))
        documents = inputs.read_documents(paths, args.text, args.paths, bar.update)
        extract = _extraction(args, extractor, bar, ray)
        if journal:
            extract = functools.partial(resuming.resumed, extract, journal=journal, job=_job(args))
        results = extract(profiling.timed("reading", documents))
        found = map(selection, profiling.timed("triples", results))

        stack.enter_context(profiling.stage("writing"))
        if args.format == "neo4j":
            facts = formats.as_statements(found, args.format, merge=args.merge)
            neo4j.write_neo4j(facts, args.output, kb)
        else:
            if format_ in ("csv", "tsv") and journal:
                stream.write(spreadsheet.BYTE_ORDER_MARK)
            formats.write(found, stream, format_, kb, merge=args.merge, base=args.base_iri)
    totals = selection.totals
    left_out = f" Left out by --only or --known: {totals['left']}." if totals["left"] else ""
    logger.info("Documents: %d. Facts: %d.%s", totals["documents"], totals["facts"], left_out)


def _extraction(
    args: argparse.Namespace, extractor: Extractor, bar: progress.ProgressBar, ray: Any
) -> resuming.Extract:
    if ray:
        job = Job(model_options(args), args.min_score, args.ray_gpus)
        return functools.partial(extract_on_ray, ray, job, bar)
    workers = min(_MOST_WORKERS, _cores() - 1) if args.workers is None else args.workers
    return functools.partial(
        extractor.extract, min_score=args.min_score, workers=workers, on_read=bar.tick
    )


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _known(args: argparse.Namespace, extractor: Extractor) -> set[Key]:
    kb, relations = extractor.kb, extractor.model.relations
    read = read_facts(args.known, kb, relations, args.base_iri)
    known = {fact for _, fact in read if fact[1] in relations}
    usable = {fact for fact in known if can_come_out(fact, kb)}
    logger.info("Known facts of the model's relations: %d.", len(known))
    if strange := known - usable:
        message = "%d of them, such as %s, have an id that the KB lacks. For IRIs, see --base_iri."
        logger.warning(message, len(strange), min(strange, key=str))
    return usable


def _job(args: argparse.Namespace) -> str:
    """What a text's triples depend on."""
    models = map(resources.find_checkpoint, [args.checkpoint, *filter(None, [args.verifier])])
    paths = [*(read_manifest(model)[0] for model in models), Path(args.kb or resources.SAMPLE)]
    options = args.min_score, args.new_entities, args.new_relations, args.relations
    return repr((resuming.fingerprint(paths), *options, args.precision))
