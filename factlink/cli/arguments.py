"""The flags of every command. Nothing heavy is imported here, so `--help` is quick."""

import argparse
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from absl.flags import argparse_flags

from factlink_core.kb import iris

_TEXT_FILES = "plain text, Markdown, HTML, JSON Lines, CSV or TSV"
_DOCUMENT_FILES = f"PDF, Word, {_TEXT_FILES}"
_FACT_FILES = "CSV, TSV, JSON Lines or RDF"


class Parser(argparse.ArgumentParser):
    """Takes flags by their full names only, and reports a fault in one line."""

    def __init__(self, **options: Any) -> None:
        super().__init__(allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See `{self.prog} --help`.\n")


class _ScriptParser(Parser, argparse_flags.ArgumentParser):
    """Takes absl's own flags as well."""


def _fraction(text: str) -> float:
    try:
        if 0 <= float(text) <= 1:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text} is not a number from 0 to 1")


def _count(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) <= 10**6:
        raise argparse.ArgumentTypeError(f"{text} is not a whole number from 1 to 1,000,000")
    return int(text)


def _index(text: str) -> int:
    if not text.isdecimal() or int(text) > 65_535:
        raise argparse.ArgumentTypeError(f"{text} is not a whole number from 0 to 65,535")
    return int(text)


def _address(text: str) -> str:
    host, _, port = text.rpartition(":")
    if not host or not _index(port):
        raise argparse.ArgumentTypeError(f"{text} is not of the form HOST:PORT")
    return text


def _url(text: str) -> str:
    if not re.fullmatch(r"https?://(\[[\da-fA-F:]+\]|[\w.-]+)(:\d+)?(/[^\s?#]*)?", text):
        raise argparse.ArgumentTypeError(f"{text} is not of the form https://HOST/w/api.php")
    return text


def _contact(text: str) -> str:
    if not (text.isascii() and text.isprintable() and re.search(r"\w@\w|://\w|User:\w", text)):
        raise argparse.ArgumentTypeError(f"{text!r} is no email or web address in ASCII")
    return text


def _iri(text: str) -> str:
    try:
        return iris.as_base(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"{text} is not the start of an IRI ({error})") from error


def _base_flag(parser: argparse.ArgumentParser) -> None:
    help_ = f"in RDF, what stands before an id that is not Wikidata's (default: {iris.BASE})"
    parser.add_argument("--base_iri", type=_iri, default=iris.BASE, metavar="IRI", help=help_)


def _source_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    help_ = "base (the default), small, a checkpoint, a workdir, or OWNER/NAME on Hugging Face"
    add("--checkpoint", metavar="DIR|NAME", help=help_)
    add("--kb", metavar="PATH", help="a built knowledge base, or a source file")


def _model_flags(parser: argparse.ArgumentParser) -> None:
    _source_flags(parser)
    add = parser.add_argument
    add("--min_score", type=_fraction, metavar="X", help="default: the checkpoint's threshold")
    new = parser.add_mutually_exclusive_group().add_argument
    help_ = "give facts of names that the KB lacks too (default: if there is no --kb)"
    new("--new_entities", action="store_const", const=True, help=help_)
    help_ = "give only facts between entities of the KB"
    new("--no_new_entities", action="store_const", const=False, dest="new_entities", help=help_)
    add("--new_relations", action="store_true", help="use the KB's untrained relations too")
    help_ = "a relation of your own; may be repeated, and only these come out"
    add("--relation", action="append", dest="relations", metavar='"NAME: DESCRIPTION"', help=help_)
    add("--verifier", metavar="DIR", help="an Att-CapNet checkpoint that must agree with each fact")
    _precision_flag(parser, "float32")


def _precision_flag(parser: argparse.ArgumentParser, default: str | None) -> None:
    help_ = f"of the encoders' matrix products (default: {default or 'that of the config'})"
    parser.add_argument("--precision", choices=("float32", "bfloat16"), default=default, help=help_)


def model_options(args: argparse.Namespace) -> dict[str, Any]:
    """Those flags as the arguments of `factlink.load`."""
    keys = "checkpoint", "kb", "new_entities", "new_relations", "relations", "verifier"
    return {key: getattr(args, key) for key in (*keys, "precision")}


def _text_flags(parser: argparse.ArgumentParser, text: str, kinds: str = _TEXT_FILES) -> None:
    add = parser.add_argument
    add("paths", nargs="*", type=Path, metavar="FILE|DIR|-", help=kinds)
    add("--text", action="append", default=[], help=text)
    add("--output", metavar="PATH", help="default: standard output")


def _settings_flag(parser: argparse.ArgumentParser) -> None:
    help_ = "change one value of the config"
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help=help_)


def _json_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def _profile_flag(parser: argparse.ArgumentParser) -> None:
    help_ = "record a trace of warmed-up steps there, and print where the time went"
    parser.add_argument("--profile", type=Path, metavar="DIR", help=help_)


def _extract(parser: argparse.ArgumentParser) -> None:
    """Find the facts in text."""
    _text_flags(parser, "one document", _DOCUMENT_FILES)
    _model_flags(parser)
    add = parser.add_argument
    help_ = "default: by the name of --output; else a table on a terminal; else JSON Lines"
    formats = "table", "jsonl", "csv", "tsv", "nt", "ttl", "neo4j", "html"
    add("--format", choices=formats, help=help_)
    add("--only", action="append", default=[], metavar="P19,spouse", help="the relations to keep")
    add("--known", type=Path, metavar="FILE", help=f"facts to leave out: {_FACT_FILES}")
    add("--merge", action="store_true", help="give each distinct fact once, with all its evidence")
    _base_flag(parser)
    spread = parser.add_mutually_exclusive_group().add_argument
    help_ = "processes that find BED's candidates (default: one fewer than the cores, up to 4)"
    spread("--workers", type=_index, metavar="N", help=help_)
    spread(
        "--ray", action="store_true", help="run on the Ray cluster in RAY_ADDRESS, or a local one"
    )
    help_ = "with --ray, the share of a GPU that each worker takes, up to 1 (default: none)"
    add("--ray_gpus", type=_fraction, default=0.0, metavar="X", help=help_)
    _profile_flag(parser)


def _serve(parser: argparse.ArgumentParser) -> None:
    """Serve extraction over HTTP, with a page to try it on."""
    _model_flags(parser)
    add = parser.add_argument
    help_ = "any but loopback needs FACTLINK_TOKEN (default: %(default)s)"
    add("--host", default="127.0.0.1", metavar="ADDRESS", help=help_)
    add("--port", type=_index, default=8000, metavar="N", help="0 takes a free one (default: 8000)")
    help_ = "a name by which clients reach the server, such as a proxy's"
    add("--allow_host", action="append", default=[], metavar="NAME", help=help_)
    help_ = "the largest request, in thousands of bytes (default: %(default)s)"
    add("--max_body_kb", type=_count, default=2000, metavar="N", help=help_)
    help_ = "the most requests that wait or run (default: %(default)s)"
    add("--max_queue", type=_count, default=128, metavar="N", help=help_)


def _label(parser: argparse.ArgumentParser) -> None:
    """Make a data folder to train on, from text and known facts."""
    add = parser.add_argument
    add("paths", nargs="*", type=Path, metavar="FILE|DIR|-", help=_DOCUMENT_FILES)
    add("--kb", metavar="PATH", help="a built knowledge base, or a source file")
    add("--facts", required=True, type=Path, metavar="FILE", help=_FACT_FILES)
    add("--output", required=True, type=Path, metavar="DIR", help="a new folder")
    _base_flag(parser)


def _split(parser: argparse.ArgumentParser) -> None:
    """Make a data folder to train on, from texts that were reviewed in the page."""
    add = parser.add_argument
    add("paths", nargs="+", type=Path, metavar="FILE", help="a review, or any other corpus file")
    add("--kb", metavar="PATH", help="the knowledge base that the server had")
    help_ = "a relation of your own that the server had; may be repeated"
    add("--relation", action="append", dest="relations", metavar='"NAME: DESCRIPTION"', help=help_)
    add("--output", required=True, type=Path, metavar="DIR", help="a new folder")


def _check(parser: argparse.ArgumentParser) -> None:
    """Find the faults of a data folder."""
    add = parser.add_argument
    add("data", type=Path, metavar="DIR")
    add("--checkpoint", metavar="DIR|NAME", help="a BED whose candidates to measure too")
    add("--limit", type=_count, default=10, metavar="N", help="lines of each kind (default: 10)")


def _classify(parser: argparse.ArgumentParser) -> None:
    """Name the relations of a marked pair of entities."""
    _text_flags(parser, "one sentence with <e1>...</e1> and <e2>...</e2>")
    parser.add_argument("--checkpoint", required=True, metavar="DIR", help="of a capsnet preset")


def _train(parser: argparse.ArgumentParser) -> None:
    """Train a model, or resume its run."""
    add = parser.add_argument
    add("--config", required=True, metavar="FILE|NAME", help="a config file, or a preset's name")
    help_ = (
        "a folder, wiki-nre, geo-nre or nyt10 (default: sample); BED and the reader take several"
    )
    add("--data", action="append", metavar="DIR|NAME", help=help_)
    add("--workdir", type=Path, metavar="DIR", help="default: runs/<preset>")
    _settings_flag(parser)
    _precision_flag(parser, None)
    _profile_flag(parser)
    add = parser.add_argument_group("on several hosts, all three").add_argument
    add("--coordinator", type=_address, metavar="HOST:PORT", help="where process 0 listens")
    add("--processes", type=_count, metavar="N", help="how many there are")
    add("--process", type=_index, metavar="I", help="this one's number, from 0")


def _eval(parser: argparse.ArgumentParser) -> None:
    """Score a model on a labelled corpus."""
    _model_flags(parser)
    add = parser.add_argument
    add("--data", metavar="FILE|DIR|NAME", help="default: the run's test split, or the sample's")
    add("--train", type=Path, metavar="FILE", help="the training split, to tell seen facts apart")
    _json_flag(parser)
    _profile_flag(parser)


def _score(parser: argparse.ArgumentParser) -> None:
    """Score predictions against gold labels."""
    add = parser.add_argument
    add("gold", type=Path, metavar="GOLD", help="a corpus, or a SemEval answer key")
    add("predicted", type=Path, metavar="PREDICTED", help="in the same format")
    add("--train", type=Path, metavar="FILE", help="the training split, to tell seen facts apart")
    add("--kb", type=Path, metavar="PATH", help="with --train, adds the look-up score")
    _json_flag(parser)


def _kb(parser: argparse.ArgumentParser) -> None:
    """Build, change and inspect knowledge bases."""
    actions = parser.add_subparsers(dest="action", required=True)
    build = actions.add_parser("build", help="index sources of entities")
    update = actions.add_parser("add", help="add entities, or replace those of the same id")
    remove = actions.add_parser("remove", help="remove entities")
    for action in (update, remove):
        action.add_argument("kb", type=Path, metavar="DIR")
    remove.add_argument("ids", nargs="+", metavar="ID")
    for add in (build.add_argument, update.add_argument):
        help_ = "JSON Lines, CSV, TSV, RDF, OBO, GeoNames or a Wikidata dump; - is standard input"
        add("sources", nargs="+", type=Path, metavar="SOURCE", help=help_)
        help_ = "leave out entities with fewer sitelinks, or a lower prior"
        add(
            "--min_sitelinks",
            "--min_prior",
            dest="min_prior",
            type=_count,
            default=0,
            metavar="N",
            help=help_,
        )
    add = build.add_argument
    add("--relations", type=Path, metavar="FILE", help="the relations to extract (default: all)")
    add("--output", required=True, type=Path, metavar="DIR", help="a new folder")
    add("--overwrite", action="store_true", help="replace a knowledge base that is there")
    fetch = actions.add_parser("fetch", help="build or extend one from the names in texts")
    services = fetch.add_subparsers(required=True, metavar="SERVICE")
    services.add_parser("wikidata", help=_fetch.__doc__)
    info = actions.add_parser("info", help="count what it holds, and list its types")
    search = actions.add_parser("search", help="find entities by name")
    for action in (info, search):
        action.add_argument("kb", type=Path, metavar="DIR")
        _json_flag(action)
    search.add_argument("text", metavar="TEXT")
    search.add_argument("--limit", type=_count, default=10, metavar="N", help="default: 10")


def _fetch(parser: argparse.ArgumentParser) -> None:
    """Send the names in texts to Wikidata, and keep their entities. No other text is sent."""
    add = parser.add_argument
    add("paths", nargs="*", type=Path, metavar="FILE|DIR|-", help=_DOCUMENT_FILES)
    add("--output", type=Path, metavar="DIR", help="a new folder, or a knowledge base to extend")
    add("--dry_run", action="store_true", help="list the names, and send nothing")
    help_ = "your email or web address, which Wikimedia asks for; without it, requests are slow"
    add("--contact", type=_contact, metavar="ADDRESS", help=help_)
    help_ = "the most entities of one name (default: %(default)s)"
    add("--limit", type=_count, default=5, metavar="N", help=help_)
    add("--checkpoint", metavar="DIR|NAME", help="the reader that finds the names (default: base)")
    wikidata, help_ = "https://www.wikidata.org/w/api.php", "another API than %(default)s"
    add("--endpoint", type=_url, default=wikidata, metavar="URL", help=help_)


def _relations(parser: argparse.ArgumentParser) -> None:
    """List the relations that can come out."""
    _source_flags(parser)
    _json_flag(parser)


def _download(parser: argparse.ArgumentParser) -> None:
    """Fetch what the default model needs, for use offline later."""


def _split_new(parser: argparse.ArgumentParser) -> None:
    """Make the NEW split: test texts whose entities training never shows."""
    add = parser.add_argument
    add("data", metavar="DIR|NAME", help="a data folder, or a public corpus")
    add("--output", required=True, type=Path, metavar="DIR", help="a new data folder")
    add("--entities", type=_count, default=1000, metavar="N", help="novel ones (default: 1000)")
    add("--seed", type=_count, default=1, metavar="N", help="default: 1")


def _experiments(parser: argparse.ArgumentParser) -> None:
    """Run the experiments of the Att-CapNet paper, and write their tables and plots."""
    add = parser.add_argument
    add("--config", required=True, metavar="FILE|NAME", help="the headline model's config")
    add("--data", metavar="DIR|NAME", help="a folder or nyt10 (default: sample)")
    add("--workdir", type=Path, metavar="DIR", help="default: runs/<preset>_grid")
    add("--epochs", type=_count, metavar="N", help="each compared model's (default: the config's)")
    add("--seeds", type=int, default=3, metavar="N", help="runs of each model (default: 3)")
    add(
        "--baselines",
        choices=("own", "same"),
        default="own",
        help="with the settings of their own papers (default), or the same as the config's",
    )
    _settings_flag(parser)


COMMANDS: dict[str, Callable[[argparse.ArgumentParser], None]] = {
    "extract": _extract,
    "serve": _serve,
    "classify": _classify,
    "kb": _kb,
    "relations": _relations,
    "download": _download,
    "label": _label,
    "split": _split,
    "check": _check,
    "train": _train,
    "eval": _eval,
    "score": _score,
    "split_new": _split_new,
    "experiments": _experiments,
}


def parse_script(command: str, argv: list[str]) -> argparse.Namespace:
    """The flags of `train.py` or `eval.py`."""
    parser = _ScriptParser(description=COMMANDS[command].__doc__)
    parser.set_defaults(command=command)
    COMMANDS[command](parser)
    return parser.parse_args(argv[1:])


def _parse_fetch(words: list[str]) -> argparse.Namespace:
    """On its own, so that files may stand between the flags."""
    _fetch(parser := Parser(prog="factlink kb fetch wikidata", description=_fetch.__doc__))
    args = parser.parse_intermixed_args(words, argparse.Namespace(command="fetch"))
    if args.dry_run:
        args.output = None
    elif args.output in (None, Path("-")):
        parser.error("give a folder as --output, or --dry_run")
    return args


def parse_command(words: list[str]) -> argparse.Namespace:
    """The command and the flags of `factlink`."""
    if words[:3] == ["kb", "fetch", "wikidata"]:
        return _parse_fetch(words[3:])
    parser = Parser(prog="factlink", description="Linked facts from text.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, add_flags in COMMANDS.items():
        summary = add_flags.__doc__
        add_flags(commands.add_parser(name, help=summary, description=summary))
    if words and words[0] in ("extract", "classify", "label"):  # Files may stand between the flags.
        own = commands.choices[words[0]]
        args = own.parse_intermixed_args(words[1:], argparse.Namespace(command=words[0]))
        if isinstance(args.output, str):  # A `Path` forgets that it ended in a slash.
            is_folder = args.output.removesuffix(".").endswith(("/", os.sep))
            if is_folder and getattr(args, "format", None) != "neo4j":
                own.error(f"--output={args.output} names a folder. Add a file's name")
            args.output = Path(args.output)
        return args
    return parser.parse_args(words)
