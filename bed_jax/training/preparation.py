"""All that comes before the network: vocabulary, relations, lexicon, ranker and first weights."""

import dataclasses
import logging
import math
from collections import ChainMap
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from bed_jax.candidates.lexicon import Lexicon
from bed_jax.candidates.ranker import Ranker
from bed_jax.checkpoint import TrainedBed
from bed_jax.config import ARCHITECTURE, BedConfig
from bed_jax.encoders import Pretrained
from bed_jax.training.ranker_fitting import learn_ranker
from bed_jax.training.sources import Source
from factlink_core.errors import FactlinkError
from factlink_core.kb.entries import Entry
from factlink_core.nn.bert import load_bert
from factlink_core.text.passages import split_passages, split_words
from factlink_core.text.vocabulary import PAD, Vocabulary

logger = logging.getLogger(__name__)

_JOINING_DOCUMENTS = 500
_WORTH_JOINING = 0.05
"""The fewest facts across sentences, for each one within a sentence."""


WithRelations = Callable[[TrainedBed, dict[str, Entry]], TrainedBed]
"""Fits a checkpoint to start from to the data's relations."""


def _with_its_own_relations(start: TrainedBed, relations: dict[str, Entry]) -> TrainedBed:
    if added := [id_ for id_ in relations if id_ not in start.relations]:
        raise FactlinkError(
            f'{start.config.start_from}: its decoder has no relation "{added[0]}". '
            "Train without start_from."
        )
    return start


def prepare(
    config: BedConfig,
    sources: Sequence[Source],
    with_relations: WithRelations = _with_its_own_relations,
) -> TrainedBed:
    """The model to train. Its `params` hold the parts that do not start at random."""
    if config.start_from:
        trained = _started(config, sources, with_relations)
    else:
        trained = _untrained(config, sources)
    if config.join_sentences is not None:
        return trained
    join = _has_facts_across_sentences(trained, sources[0])
    message = "Chosen: join_sentences=%s, as %s facts of the corpus reach across sentences."
    logger.info(message, *(("true", "many") if join else ("false", "few or no")))
    return dataclasses.replace(trained, config=dataclasses.replace(config, join_sentences=join))


def _has_facts_across_sentences(trained: TrainedBed, source: Source) -> bool:
    find, documents = trained.make_finder(source.kb), list(source.documents)
    within = across = 0
    for document in documents[:: math.ceil(len(documents) / _JOINING_DOCUMENTS)]:
        passages = split_passages(document.text, source.kb.stands_across)
        named = [{entity.id for entity in find(passage).entities} for passage in passages]
        anywhere = set().union(*named)
        for head, _, tail in document.facts:
            is_within = any({head, tail} <= ids for ids in named)
            within += is_within
            across += not is_within and {head, tail} <= anywhere
    return across > _WORTH_JOINING * within


def _started(
    config: BedConfig, sources: Sequence[Source], with_relations: WithRelations
) -> TrainedBed:
    """If every corpus lists its relations, the checkpoint's others go: training spoils them."""
    start = TrainedBed.load(Path(config.start_from))
    for key in ARCHITECTURE:
        theirs = getattr(start.config, key)
        if theirs != getattr(config, key) and key not in config.unused():
            raise FactlinkError(f"{config.start_from}: its {key} is {theirs}. Set the same value.")
    if config.vocabulary_size not in (start.config.vocabulary_size, BedConfig.vocabulary_size):
        logger.warning("The config's vocabulary_size has no effect with start_from.")
    relations = _relations(sources, start.relations)
    if all(source.kb.relations for source in sources):
        listed = {id_ for source in sources for id_ in source.kb.relations}
        relations = {id_: relation for id_, relation in relations.items() if id_ in listed}
    return with_relations(dataclasses.replace(start, config=config), relations)


def _relations(sources: Sequence[Source], known: dict[str, Entry]) -> dict[str, Entry]:
    """The known ones and the corpora's, each as the first knowledge base that lists it has it."""
    named = ChainMap(*(source.kb.relations for source in sources), known)
    used = sorted({id_ for source in sources for id_ in source.relations})
    return known | {id_: named.get(id_, Entry(id_, id_)) for id_ in used}


def _untrained(config: BedConfig, sources: Sequence[Source]) -> TrainedBed:
    relations, lexicon, ranker = _relations(sources, {}), Lexicon({}, {}), Ranker({})
    if config.ranking == "learnt":
        lexicon = Lexicon.learn((d, source.kb) for source in sources for d in source.documents)
        ranker = learn_ranker(config, sources, lexicon)
    if config.pretrained:
        vocabulary, bert, params = _pretrained(config.pretrained)
        return TrainedBed(config, vocabulary, relations, lexicon, ranker, bert, params)
    vocabulary = _learn_vocabulary(config, sources)
    return TrainedBed(config, vocabulary, relations, lexicon, ranker, None, {})


def _learn_vocabulary(config: BedConfig, sources: Sequence[Source]) -> Vocabulary:
    texts = []
    for source in sources:
        ids = sorted({id_ for document in source.documents for id_ in document.entities})
        entities = (source.kb[id_] for id_ in ids)
        texts += [d.text for d in source.documents] + [
            f"{e.name} {e.description}" for e in entities
        ]
    words, size = map(split_words, texts), config.vocabulary_size
    return Vocabulary.learn(words, size, subwords=config.subwords, min_count=config.min_count)


def _pretrained(name: str) -> tuple[Vocabulary, Pretrained, dict[str, Any]]:
    bert = load_bert(name)
    tokenizer = bert.tokenizer
    if (
        tokenizer.token_to_id("[PAD]") != PAD
        or tokenizer.encode("A").ids != tokenizer.encode("a").ids
    ):
        raise FactlinkError(f"{name}: BED needs an uncased BERT whose [PAD] is 0. Choose another.")
    pretrained = Pretrained(bert.shape, *tokenizer.encode("").ids)
    return Vocabulary(tokenizer), pretrained, {"pretrained": bert.params}
