"""The finished rows of `bed_paper.py` as Markdown tables."""

import math
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from bed_claims import Result, claims_table

from factlink_core.io import files

ROWS = {
    "look_up": "Looking up training facts",
    "pipeline": "Link, then classify",
    "ngram": "N-gram Attention",
    "ngram_pretrained": "+ pretrained embeddings",
    "ngram_beam": "+ beam search",
    "ngram_classifier": "+ triple classifier",
    "published": "BED as published, `bed_wiki_small`",
    "published_names": "BED as published, names alone",
    "small": "`bed_small`",
    "small_greedy": "`bed_small`, decoded greedily",
    "small_names": "`bed_small`, names alone",
    "base": "`bed_base`",
    "docred_published": "BED as published, `bed_wiki_small`",
    "docred_greedy": "`bed_small`, decoded greedily",
    "docred_small": "`bed_small`",
    "docred_pairs": "The pair scorer, `bed_pairs`",
    "docred_verified": "The pair scorer and a verifier",
}
_PAPER = {
    "pipeline": ("37.5", "34.2", ""),
    "ngram": ("67.1", "60.3", "61.9"),
    "ngram_pretrained": ("68.9", "66.1", ""),
    "ngram_beam": ("71.2", "68.4", "68.3"),
    "ngram_classifier": ("75.2", "72.1", "70.6"),
    "published": ("83.4", "76.4", "82.5"),
}
"""F1 on WIKI, GEO and NEW. The pipeline's is that of AIDA + CNN."""
_ABLATION = "published", "published_names", "small", "small_names"
_OWN_RUNS = "pipeline", "ngram", "ngram_pretrained", *_ABLATION, "base"


def write_tables(folder: Path, output: Path) -> None:
    paths = {name: folder / f"{name}.json" for name in ROWS}
    results = {name: files.read_json(path) for name, path in paths.items() if path.exists()}
    docred = [name for name in ROWS if name.startswith("docred")]
    wikidata = [name for name in ROWS if name not in docred and not name.endswith("_names")]

    def table(
        title: str, header: str, names: Iterable[str], cells: Callable[[str, Result], Sequence[str]]
    ) -> str:
        rows = [[ROWS[name], *cells(name, results[name])] for name in names if name in results]
        lines = [f"| {' | '.join(row)} |" for row in (["model", header], *rows)]
        lines.insert(1, "|---" * (header.count("|") + 2) + "|")
        return f"### {title}\n\n" + "\n".join(lines) + "\n"

    def paper(name: str) -> Sequence[str]:
        return _PAPER.get(name, ("",) * 3)

    tables = [
        claims_table(results),
        table(
            "The paper's Table 2",
            "`test` P | R | F1 | F1 of unseen facts | `test_news` P | R | F1 | paper: WIKI | GEO",
            wikidata,
            lambda n, r: [*_rates(r, "test"), _unseen(r), *_rates(r, "test_news"), *paper(n)[:2]],
        ),
        table(
            "The paper's Table 3",
            "`test_new` P | R | F1 | paper: NEW",
            wikidata,
            lambda n, r: [*_rates(r, "test_new"), paper(n)[2]],
        ),
        table(
            "Names alone, and with descriptions",
            "`dev` F1 | `test` F1 | F1 of unseen facts | `test_new` F1",
            _ABLATION,
            lambda _, r: [_f1(r, "dev"), _f1(r, "test"), _unseen(r), _f1(r, "test_new")],
        ),
        table(
            "Candidate recall on `dev`, where the paper has 98.16",
            "entities | whole triples",
            ("published", "small", "base"),
            lambda _, r: [f"{100 * recall:.2f}" for recall in r["candidates"].values()],
        ),
        table(
            "Size and time",
            "parameters | ms a sentence | CPU ms a sentence",
            [name for name in ROWS if name not in docred],
            lambda _, r: [f"{r['parameters'] / 1e6:.1f}M", *_times(r)],
        ),
        table(
            "Training",
            "epochs | best epoch | minutes | dev F1 at a quarter | a half | three quarters | end",
            _OWN_RUNS,
            lambda _, r: _curve(r["history"]),
        ),
        table(
            "Trained on `docred/train` alone",
            "`dev` F1 | `test` P | R | F1 | ms a sentence | CPU ms a sentence",
            docred,
            lambda _, r: [_f1(r, "dev"), *_rates(r, "test"), *_times(r)],
        ),
    ]
    with files.replacing_file(output) as stream:
        stream.write("\n".join(tables))


def _rates(result: Result, split: str) -> list[str]:
    keys = "precision", "recall", "f1"
    return [f"{100 * result[split][key]:.1f}" if split in result else "" for key in keys]


def _f1(result: Result, split: str) -> str:
    return _rates(result, split)[2]


def _unseen(result: Result) -> str:
    return _f1(result["test"], "unseen")


def _times(result: Result) -> list[str]:
    return [f"{result[key]:.1f}" if key in result else "not timed" for key in ("ms", "cpu_ms")]


def _curve(history: Sequence[Result]) -> list[str]:
    best = max(history, key=lambda row: (row["dev_f1"], row["epoch"]))
    quarters = [history[math.ceil(len(history) * n / 4) - 1] for n in range(1, 5)]
    counts = len(history), best["epoch"], round(history[-1]["seconds"] / 60)
    return [*map(str, counts), *(f"{100 * row['dev_f1']:.1f}" for row in quarters)]
