"""Ten times the text, and a knowledge base of ten million entities."""

from factlink_core.io import files
from timing.inputs import Inputs
from timing.processes import Rows, checkpoints, measure

_ENTITIES = 10_000_000


def long_text(inputs: Inputs) -> Rows:
    output = f"--output={inputs.folder / 'facts.jsonl'}"
    for name in checkpoints():
        for count in (inputs.sentences // 2, 5 * inputs.sentences):
            (whole := inputs.folder / "text.txt").write_text(
                "\n".join(inputs.texts(count)), "utf-8"
            )
            for form, path in (("a line each", inputs.file(count)), ("as one document", whole)):
                row = {"model": f"`{name}`", "input": f"{count:,} sentences, {form}"}
                yield row | measure("extract", path, *inputs.flags(name), output)


def large_kb(inputs: Inputs) -> Rows:
    """Each extraction is the second of two, so that the system has cached the KB's files."""
    large, source = inputs.folder / "large", inputs.more_entities(inputs.entities, _ENTITIES)
    built = measure("kb", "build", source, f"--output={large}", "--overwrite")
    yield {"work": f"`kb build` of {_ENTITIES:,} entities", **built}
    for name in checkpoints():
        words, usual = ("extract", inputs.file(inputs.sentences), *inputs.flags(name)), 0.0
        for kb, size in ((inputs.kb.path, len(inputs.kb)), (large, _ENTITIES)):
            *_, run = (measure(*words, f"--kb={kb}") for _ in range(2))
            usual = usual or run["seconds"]
            work = f"`{name}` on {inputs.sentences:,} sentences, against {size:,} entities"
            yield {"work": work, **run, "share of the rate": f"{usual / run['seconds']:.0%}"}
    files.write_records(one := inputs.folder / "one.jsonl", [{"id": "x", "name": "Odile Varenne"}])
    yield {"work": "`kb add` of one entity", **measure("kb", "add", large, one)}
    yield {"work": "`kb remove` of it", **measure("kb", "remove", large, "x")}
