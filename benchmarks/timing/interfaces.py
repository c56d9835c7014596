"""Each way into factlink, on a small input and on a large one."""

import functools
import itertools
import json
import shutil
import statistics
import timeit
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import factlink
from factlink.inputs.resources import SAMPLE
from factlink_core.io import files
from factlink_core.kb.entries import Entry
from timing.inputs import Inputs
from timing.processes import LIGHT, Rows, alone, measure
from timing.serving import measure_server

_FORMATS = "jsonl", "table", "csv", "nt", "ttl", "neo4j", "html"
_ONE_BY_ONE, _SMALL = 300, 20
_SKOS = "http://www.w3.org/2004/02/skos/core#"


def interfaces(inputs: Inputs) -> Rows:
    """The rates of extraction leave out its start. Those of the other commands do not."""
    shutil.rmtree(folder := inputs.folder / "interfaces", ignore_errors=True)
    folder.mkdir()
    facts = folder / "facts.jsonl"
    measure("extract", inputs.file(inputs.sentences), *inputs.flags(LIGHT), f"--output={facts}")
    yield from _extracting(inputs, folder)
    yield from _calling(inputs, facts)
    yield from _labelling(inputs, facts)
    yield from _building(inputs, folder)


def _row(name: str, small: dict[str, Any], large: dict[str, Any], items: int) -> dict[str, Any]:
    row = {"interface": name, "small input, ms": round(1e3 * small["seconds"], 1)}
    return row | {
        "items a second": round(items / large["seconds"]),
        "peak MB": large.get("peak MB"),
    }


def _extracting(inputs: Inputs, folder: Path) -> Rows:
    options = [[f"--format={own}"] for own in _FORMATS] + [["--format=csv", "--merge"], ["--ray"]]
    for number, own in enumerate(options):
        words = *own, *inputs.flags(LIGHT)
        small, large = (
            measure("extract", inputs.file(size), *words, f"--output={folder}/{number}_{size}")
            for size in (_SMALL, inputs.sentences)
        )
        large["seconds"] -= small["seconds"]
        yield _row(f"`extract {' '.join(own)}`", small, large, inputs.sentences - _SMALL)


def _calling(inputs: Inputs, facts: Path) -> Rows:
    """Their small input is one sentence."""
    served = measure_server(inputs.flags(LIGHT), facts, inputs.others(_ONE_BY_ONE))
    yield _row("The server, with 32 callers", {"seconds": served["one"]}, served, inputs.sentences)
    options = {"checkpoint": LIGHT, "kb": str(inputs.kb.path), "precision": inputs.precision}
    for name, run in (("Python", _python), ("spaCy", _spacy)):
        one, each = alone(run, options, inputs.texts(inputs.sentences))
        yield _row(name, {"seconds": one}, {"seconds": each}, 1)


def _labelling(inputs: Inputs, facts: Path) -> Rows:
    """Their small input is the sample's test split."""
    folders = facts.with_name("few"), facts.with_name("many")
    sources = (SAMPLE / "test.jsonl", SAMPLE), (facts, inputs.kb.path)
    small, large = (
        measure("label", path, f"--facts={path}", f"--kb={kb}", f"--output={folder}")
        for (path, kb), folder in zip(sources, folders, strict=True)
    )
    yield _row("`label`", small, large, inputs.sentences)
    small, large = (measure("check", folder) for folder in folders)
    yield _row("`check`", small, large, inputs.sentences)


def _building(inputs: Inputs, folder: Path) -> Rows:
    entities = list(itertools.islice(inputs.kb, 10 * inputs.sentences))
    for kind, (name, lines) in _SOURCES.items():
        runs = []
        for size in (_SMALL, len(entities)):
            with files.replacing_file(source := folder / f"{size}_{name}") as stream:
                stream.writelines(f"{line}\n" for line in lines(entities[:size]))
            runs.append(measure("kb", "build", source, f"--output={source}_kb"))
        yield _row(f"`kb build` from {kind}", runs[0], runs[1], len(entities))


def _python(options: dict[str, Any], texts: list[str]) -> tuple[float, float]:
    return _one_and_all(factlink.load(**options).extract, texts)


def _spacy(options: dict[str, Any], texts: list[str]) -> tuple[float, float]:
    import spacy

    nlp = spacy.blank("en")
    nlp.add_pipe("factlink", config=options)
    return _one_and_all(nlp.pipe, texts)


def _one_and_all(
    run: Callable[[list[str]], Iterable[Any]], texts: list[str]
) -> tuple[float, float]:
    """The seconds a text, with a call for each and with one for all. No text is read twice."""

    def seconds(some: list[str]) -> float:
        return timeit.timeit(lambda: list(run(some)), number=1)

    part = min(_ONE_BY_ONE, len(texts) // 3)
    seconds(texts[:part])
    one = statistics.median(seconds([text]) for text in texts[part : 2 * part])
    return one, seconds(texts[2 * part :]) / len(texts[2 * part :])


def _json_lines(entities: list[Entry]) -> Iterable[str]:
    return (json.dumps(entity.to_dict()) for entity in entities)


def _table(entities: list[Entry]) -> Iterable[str]:
    yield "id,name,description,aliases"
    for own in entities:
        cells = own.id, own.name, own.description, "|".join(own.aliases)
        yield ",".join('"' + cell.replace('"', '""') + '"' for cell in cells)


def _rdf(entities: list[Entry]) -> Iterable[str]:
    for own in entities:
        texts = [("prefLabel", own.name), ("definition", own.description)]
        for predicate, text in texts + [("altLabel", alias) for alias in own.aliases]:
            literal = json.dumps(text, ensure_ascii=False)
            yield f"<http://example.org/{own.id}> <{_SKOS}{predicate}> {literal}@en ."


def _obo(entities: list[Entry]) -> Iterable[str]:
    quoted = functools.partial(json.dumps, ensure_ascii=False)
    for number, own in enumerate(entities):
        yield f"\n[Term]\nid: X:{number}\nname: {own.name}\ndef: {quoted(own.description)} []"
        yield from (f"synonym: {quoted(alias)} EXACT []" for alias in own.aliases)


def _dump(entities: list[Entry]) -> Iterable[str]:
    def term(text: str) -> dict[str, str]:
        return {"language": "en", "value": text}

    for number, own in enumerate(entities, 1):
        terms = {"labels": term(own.name), "descriptions": term(own.description)}
        item = {key: {"en": value} for key, value in terms.items()}
        aliases = {"aliases": {"en": list(map(term, own.aliases))}}
        yield json.dumps({"type": "item", "id": f"Q{number}"} | item | aliases)


_SOURCES = {
    "JSON Lines": ("entities.jsonl", _json_lines),
    "CSV": ("entities.csv", _table),
    "RDF": ("entities.nt", _rdf),
    "OBO": ("entities.obo", _obo),
    "a Wikidata dump": ("dump.json", _dump),
}
