"""The official score of SemEval-2010 Task 8."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from factlink_core.errors import FactlinkError
from factlink_core.io import files
from factlink_core.metrics import Counts

OTHER = "Other"
LABEL = re.compile(rf"{OTHER}|[\w-]+\((?:e1,e2|e2,e1)\)")


def is_semeval(labels: Iterable[str]) -> bool:
    return all(map(LABEL.fullmatch, labels))


def official_score(gold: Sequence[str], predicted: Sequence[str | None]) -> dict[str, Any]:
    """Means over the key's relations, without Other. A wrong direction is a wrong answer.

    None is a sentence that was given no answer.
    """
    pairs = list(zip(gold, predicted, strict=True))
    relations = {
        name: Counts(
            correct=sum(truth == guess for truth, guess in pairs if _relation(truth) == name),
            predicted=sum(_relation(guess) == name for _, guess in pairs),
            gold=sum(_relation(truth) == name for truth, _ in pairs),
        ).to_dict()
        for name in sorted(set(map(_relation, gold)) - {OTHER})
    }
    means = {
        measure: sum(row[measure] for row in relations.values()) / max(1, len(relations))
        for measure in ("precision", "recall", "f1")
    }
    return means | {"metric": "semeval", "examples": len(pairs), "relations": relations}


def read_answers(path: Path) -> dict[str, str]:
    """An answer file or a key: a sentence's number and its label on each line."""
    answers: dict[str, str] = {}
    for place, line in files.numbered(files.read_lines(path), files.label(path)):
        id_, *label = line.split()
        if len(label) != 1 or not LABEL.fullmatch(label[0]) or id_ in answers:
            raise FactlinkError(
                f"{place}: expected a new sentence number and a label such as "
                "Cause-Effect(e1,e2) or Other. Fix the line."
            )
        answers[id_] = label[0]
    return answers


def score_answers(key_file: Path, answer_file: Path) -> dict[str, Any]:
    key, answers = read_answers(key_file), read_answers(answer_file)
    if unknown := [id_ for id_ in answers if id_ not in key]:
        raise FactlinkError(
            f"{answer_file}: sentence {unknown[0]} is not in {key_file}. Give the key first."
        )
    return official_score(list(key.values()), [answers.get(id_) for id_ in key])


def _relation(label: str | None) -> str:
    return (label or OTHER).partition("(")[0]
