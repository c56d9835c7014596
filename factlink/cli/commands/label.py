"""`factlink label`."""

import argparse
import logging

from factlink.cli import progress
from factlink.data.labelling import SPLITS, label_sentences, write_data_folder
from factlink.inputs import documents as inputs
from factlink.inputs import resources
from factlink_core.corpus.documents import Fact, Value
from factlink_core.corpus.known_facts import read_facts
from factlink_core.errors import FactlinkError
from factlink_core.io import files
from factlink_core.kb.build import open_kb
from factlink_core.kb.entries import Entry
from factlink_core.kb.store import KnowledgeBase

logger = logging.getLogger(__name__)


def run(args: argparse.Namespace) -> None:
    files.require_vacant(args.output)
    paths = inputs.list_files(args.paths, [])
    kb = open_kb(resources.kb_path(args.kb))
    facts = _usable_facts(args, kb)
    with files.replacing_folder(args.output) as folder, progress.progress_bar(paths) as bar:
        documents = inputs.read_documents(paths, [], args.paths, bar.update)
        sentences = label_sentences(documents, kb, facts)
        counts, found = write_data_folder(
            folder, sentences, kb, kb.relations or _default_relations()
        )
    logger.info("The text names %d of %d known facts.", len(found), len(facts))
    for split in SPLITS:
        own = counts[split, True], counts[split, False]
        logger.info("%s: %d sentences with a fact, and %d with none.", split, *own)


def _default_relations() -> dict[str, Entry]:
    """They name Wikidata's ids for a KB that lists no relation. Reading them starts no JAX."""
    labels = files.read_object(resources.BASE / "checkpoint.json")["labels"]
    return {own["id"]: Entry(own["id"], own["name"], own["description"]) for own in labels}


def _usable_facts(args: argparse.Namespace, kb: KnowledgeBase) -> set[Fact]:
    facts, left_out, example = set(), 0, "there is none"
    for place, (head, relation, tail) in read_facts(args.facts, kb, kb.relations, args.base_iri):
        fact = head, relation, tail.text if isinstance(tail, Value) else tail
        unknown = [id_ for id_ in fact[::2] if id_ not in kb]
        unknown += [fact[1]] if kb.relations and fact[1] not in kb.relations else []
        if not unknown:
            facts.add(fact)
        elif (left_out := left_out + 1) == 1:
            example = f'"{unknown[0]}" at {place} is not in the knowledge base'
    if not facts:
        raise FactlinkError(
            f"{files.label(args.facts)}: no fact can be used: {example}. Use the knowledge base's "
            "ids or names; for IRIs, see --base_iri."
        )
    if left_out:
        logger.warning("%d facts are left out. For one, %s.", left_out, example)
    return facts
