"""`factlink classify`."""

import argparse

import factlink
from factlink.exports import writers
from factlink.inputs import documents as inputs


def run(args: argparse.Namespace) -> None:
    paths = inputs.list_files(args.paths, args.text)
    with writers.open_output(args.output, paths) as stream:
        classifier = factlink.load_classifier(args.checkpoint)
        sentences = inputs.read_sentences(paths, args.text)
        writers.write_jsonl(classifier.classify_records(sentences), stream)
