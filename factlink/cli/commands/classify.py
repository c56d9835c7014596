"""`factlink classify`."""

import argparse

import factlink
from factlink.exports import formats, writers
from factlink.inputs import documents as inputs


def run(args: argparse.Namespace) -> None:
    paths = inputs.list_files(args.paths, args.text, packed=False)
    formats.named_format(args.output, "jsonl")
    with writers.open_output(args.output) as stream:
        classifier = factlink.load_classifier(args.checkpoint)
        sentences = inputs.read_sentences(paths, args.text)
        writers.write_jsonl(classifier.classify_records(sentences), stream)
