"""The command as a whole process, beside its peers."""

import dataclasses
import statistics
import time
from pathlib import Path

from factlink.inputs.resources import NAMED, SAMPLE
from timing import peers
from timing.inputs import Inputs
from timing.processes import Rows, alone, checkpoints, measure

_FOR_BERT, _FOR_BART, _FOR_RANK_BM25 = 512, 16, 60


def start(inputs: Inputs) -> Rows:
    yield {"work": "`factlink --help`", **measure("--help")}
    for name in checkpoints():
        words = "extract", SAMPLE / "demo.txt", f"--checkpoint={name}"
        runs = [measure(*words, f"--precision={inputs.precision}") for _ in range(4)]
        yield {"work": f"one paragraph, `{name}`", **min(runs, key=lambda row: row["seconds"])}


def extract(inputs: Inputs) -> Rows:
    """A shorter run comes first, and fills the cache of compiled code."""
    for name in checkpoints():
        count = inputs.sentences
        for size in (count // 10, count):
            run = measure("extract", inputs.file(size), *inputs.flags(name))
        rate = count / run["seconds"]
        yield {"by": f"**`{name}`**, whole process", "sentences a second": round(rate), **run}
        for peer, theirs in _peers_of(name, inputs).items():
            ratio = {"our rate over theirs": round(rate / theirs, 2)}
            yield {"by": peer, "sentences a second": round(theirs, 1), **ratio}


def _peers_of(name: str, inputs: Inputs) -> dict[str, float]:
    if name != "base":
        seconds = alone(peers.rank_bm25, inputs.kb.path, inputs.texts(_FOR_RANK_BM25))
        return {"`rank-bm25`'s look-up alone": _FOR_RANK_BM25 / seconds}
    lengths = alone(peers.subword_counts, NAMED[name], inputs.texts(_FOR_BERT))
    few, precision = lengths[:: _FOR_BERT // _FOR_BART], inputs.precision
    return {
        "its own encoder alone": _FOR_BERT
        / alone(peers.own_encoder, NAMED[name], lengths, precision),
        "BERT-base's forward pass": _FOR_BERT / alone(peers.bert_base, lengths, precision),
        "BART-large, 32 tokens with 3 beams": _FOR_BART / alone(peers.bart_large, few, precision),
    }


def latency(inputs: Inputs) -> Rows:
    median = alone(_bed_seconds, inputs.kb.path, inputs.texts(300), inputs.precision)
    yield {"work": "BED at the paper's size, with its candidates", "ms": round(1e3 * median, 1)}


def _bed_seconds(kb_folder: Path, texts: list[str], precision: str) -> float:
    """It has random weights, and is stopped after two triples."""
    from flax.traverse_util import unflatten_dict

    from bed_jax import predictor
    from bed_jax.candidates.lexicon import Lexicon
    from bed_jax.candidates.ranker import Ranker
    from bed_jax.checkpoint import TrainedBed
    from bed_jax.variants import make_extractor
    from factlink_core.corpus.documents import Document
    from factlink_core.kb.entries import Entry
    from factlink_core.kb.store import KnowledgeBase
    from factlink_core.nn.precision import using
    from factlink_core.text.passages import split_words
    from factlink_core.text.vocabulary import Vocabulary
    from timing import workloads

    predictor.MAX_TRIPLES, predictor.logger.disabled = workloads.TRIPLES, True
    vocabulary = Vocabulary.learn(map(split_words, texts), 10_000, subwords=False, min_count=1)
    weights, table = workloads.weights("bed"), "embedding/ids/embedding"
    weights[table] = weights[table][: len(vocabulary)]
    relations = {str(n): Entry(str(n), str(n)) for n in range(workloads.BED.relations)}
    config = dataclasses.replace(workloads.BED.config, mention_finder="words", ranking="bm25")
    params = unflatten_dict(weights, sep="/")
    trained = TrainedBed(config, vocabulary, relations, Lexicon({}, {}), Ranker({}), params=params)
    extractor, times = make_extractor(trained, KnowledgeBase(kb_folder)), []
    with using(precision):
        for number, text in enumerate(texts):
            started = time.perf_counter()
            next(extractor.extract([Document(number, text)], 0.5))
            times.append(time.perf_counter() - started)
    return statistics.median(times[len(times) // 3 :])
