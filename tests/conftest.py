import dataclasses
import functools
import http.server
import json
import logging
import os
import string
import tempfile
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings
from tokenizers import BertWordPieceTokenizer, ByteLevelBPETokenizer

# Tiny models spend their time compiling, not running.
os.environ.setdefault("JAX_DISABLE_MOST_OPTIMIZATIONS", "1")
os.environ.setdefault("JAX_PLATFORMS", "cpu")
os.environ["FACTLINK_CACHE"] = (_CACHE := tempfile.TemporaryDirectory(prefix="factlink-")).name
os.environ["JAX_COMPILATION_CACHE_DIR"] = f"{_CACHE.name}/compiled"
os.environ["JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS"] = "0"

import factlink
from bed_jax.training.run import train_bed
from capsnet_jax.config import CapsNetConfig
from capsnet_jax.task import train_capsnet
from factlink.cli import arguments
from factlink.cli import main as cli
from factlink.inputs import resources
from factlink_core.kb.build import open_kb
from factlink_core.training.config import load_preset

settings.register_profile("quick", max_examples=60, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

PEOPLE = ["Ada Moss", "Bo Lindqvist", "Cy Okafor", "Di Marsh", "Ed Novak", "Flo Ruiz"]
TOWNS = ["Arden", "Brill", "Corby", "Dunmore", "Elgin"]


def write_jsonl(path, records):
    path.write_text("".join(json.dumps(r, ensure_ascii=False) + "\n" for r in records), "utf-8")
    return path


def toy_document(person, born, died):
    """A sentence of one or two facts, or of none."""
    name = text = PEOPLE[person]
    triples = []
    for relation, verb, town in (("born", " was born in ", born), ("died", " died in ", died)):
        if town is not None:
            text += (" and" if triples else "") + verb + TOWNS[town]
            spans = {
                "head_span": [0, len(name)],
                "tail_span": [len(text) - len(TOWNS[town]), len(text)],
            }
            triples.append({"head": f"p{person}", "relation": relation, "tail": f"t{town}"} | spans)
    return {"text": text + ("." if triples else f" likes {TOWNS[person % 5]}."), "triples": triples}


@pytest.fixture
def jsonl(tmp_path):
    return lambda name, records: write_jsonl(tmp_path / name, records)


@pytest.fixture(scope="session")
def toy_data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("toy")
    entities = [{"id": f"p{i}", "name": n, "description": "person"} for i, n in enumerate(PEOPLE)]
    entities += [{"id": f"t{i}", "name": n, "description": "town"} for i, n in enumerate(TOWNS)]
    write_jsonl(folder / "entities.jsonl", entities)
    write_jsonl(
        folder / "relations.jsonl",
        [{"id": "born", "name": "place of birth"}, {"id": "died", "name": "place of death"}],
    )
    towns = [None, *range(5)]
    documents = [
        toy_document(person, born, died)
        for person in range(6)
        for born in towns
        for died in towns
        if born != died or born is None
    ]
    for part, keep in (("train", range(5)), ("dev", [5]), ("test", [6])):
        write_jsonl(folder / f"{part}.jsonl", [d for i, d in enumerate(documents) if i % 7 in keep])
    return folder


@pytest.fixture(scope="session")
def toy_kb(toy_data):
    return open_kb(toy_data)


@pytest.fixture(scope="session")
def published():
    """The published BED, tiny."""
    sizes = {"embedding_width": 24, "width": 32, "entity_width": 32, "candidates": 8}
    training = {"epochs": 12, "batch_size": 16, "learning_rate": 0.01, "dropout": 0.0}
    preset = load_preset(resources.PRESETS / "bed_wiki.py")
    return dataclasses.replace(preset, vocabulary_size=64_000, **sizes, **training)


@pytest.fixture(scope="session")
def improved(published):
    switches = {"subwords": True, "bidirectional": True, "tie_mentions": True}
    switches |= {"mention_finder": "capitals", "ranking": "learnt", "entity_tokens": 8}
    return dataclasses.replace(published, tune_threshold=True, **switches)


@pytest.fixture(scope="session")
def bed_run(tmp_path_factory, toy_data, improved):
    workdir = tmp_path_factory.mktemp("bed_run")
    train_bed(improved, toy_data, workdir)
    return workdir


@pytest.fixture(scope="session")
def by_pairs(improved):
    sizes = {"pair_width": 16, "train_candidates": 4, "candidates": 12}
    return dataclasses.replace(improved, decision="pairs", swap_entities=0.2, **sizes)


@pytest.fixture(scope="session")
def pairs_run(tmp_path_factory, toy_data, by_pairs):
    workdir = tmp_path_factory.mktemp("pairs_run")
    train_bed(by_pairs, toy_data, workdir)
    return workdir


@pytest.fixture(scope="session")
def capsnet():
    return CapsNetConfig(
        epochs=6, batch_size=32, learning_rate=0.01, word_width=12, width=32, capsule_init=0.1
    )


@pytest.fixture(scope="session")
def capsnet_run(tmp_path_factory, toy_data, capsnet):
    workdir = tmp_path_factory.mktemp("capsnet_run")
    train_capsnet(capsnet, toy_data, workdir)
    return workdir


@pytest.fixture(scope="session")
def small():
    return factlink.load("small", new_entities=False)


@pytest.fixture(autouse=True)
def no_download(request, monkeypatch):
    """A quick test that falls back on the default model fails."""
    if not request.node.get_closest_marker("slow"):
        monkeypatch.setitem(resources.NAMED, "base", Path("a quick test must name its checkpoint"))


@pytest.fixture
def command(capsys):
    """Runs `factlink ...` in this process."""

    def run(*words):
        try:
            status = cli.run(arguments.parse_command(list(map(str, words))))
        except SystemExit as exit_:
            status = exit_.code
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    yield run
    logging.getLogger().handlers.clear()  # The command's handler writes to this test's capture.


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A server on loopback that stands in for the corpora's hosts. It can break off a download."""
    served = SimpleNamespace(folder=tmp_path / "served", break_off=False, requests=0)
    served.folder.mkdir()

    class Handler(http.server.SimpleHTTPRequestHandler):
        def copyfile(self, source, target):
            served.requests += 1
            served.agent = self.headers["User-Agent"]
            content = source.read()
            target.write(content[: len(content) // 2] if served.break_off else content)

        def log_message(self, *_):
            pass

    handler = functools.partial(Handler, directory=served.folder)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("FACTLINK_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("FACTLINK_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield served
        server.shutdown()


@pytest.fixture(scope="session")
def real_data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real corpora are not beside the checkout")
    return folder


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    """A folder with a BERT of random weights, written by PyTorch."""
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    folder = tmp_path_factory.mktemp("bert")
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "$", "#", *string.ascii_lowercase]
    pieces += [f"##{letter}" for letter in string.ascii_lowercase]
    tokenizer = BertWordPieceTokenizer({piece: number for number, piece in enumerate(pieces)})
    tokenizer.save(str(folder / "tokenizer.json"))
    sizes = {"hidden_size": 16, "num_attention_heads": 4, "intermediate_size": 24}
    torch.manual_seed(0)
    model = transformers.BertForMaskedLM(
        transformers.BertConfig(vocab_size=len(pieces), num_hidden_layers=2, **sizes)
    )
    with torch.no_grad():
        for parameter in model.parameters():
            parameter.normal_(0, 0.5)
    model.save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def tiny_modern_bert(tmp_path_factory):
    """The same of ModernBERT, with the keys of the published config."""
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    folder, tokenizer = tmp_path_factory.mktemp("modern_bert"), ByteLevelBPETokenizer()
    marks = ["[PAD]", "[UNK]", "[CLS]", "[SEP]"]
    tokenizer.train_from_iterator(["Ada was born in Arden."] * 3, 300, special_tokens=marks)
    tokenizer.add_tokens(["  "])
    tokenizer.save(str(folder / "tokenizer.json"))
    sizes = {"hidden_size": 16, "num_attention_heads": 2, "intermediate_size": 24}
    sizes |= {"vocab_size": tokenizer.get_vocab_size(), "num_hidden_layers": 4, "pad_token_id": 0}
    sizes |= {"max_position_embeddings": 512, "norm_eps": 1e-5, "model_type": "modernbert"}
    sizes |= {"local_attention": 4, "global_attn_every_n_layers": 3}
    sizes |= {"global_rope_theta": 160_000.0, "local_rope_theta": 100.0}
    (folder / "config.json").write_text(json.dumps(sizes))
    torch.manual_seed(0)
    model = transformers.ModernBertForMaskedLM(transformers.AutoConfig.from_pretrained(folder))
    with torch.no_grad():
        for parameter in model.parameters():
            parameter.normal_(0, 0.5)
    model.save_pretrained(folder)
    (folder / "config.json").write_text(json.dumps(sizes))
    return folder
