"""factlink: text and a knowledge base in; facts as linked ids, with offsets and scores, out.

import factlink

for document in factlink.load(kb="my_kb").extract(texts):
    for triple in document.triples: ...
"""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from factlink.results import Results, draw, to_networkx, to_pandas
from factlink_core.corpus.documents import Document, Triple
from factlink_core.errors import FactlinkError

if TYPE_CHECKING:
    from factlink.classifier import Classifier
    from factlink.extractor import Extractor
    from factlink.inputs.relations import Described

__all__ = [
    "Document",
    "FactlinkError",
    "Results",
    "Triple",
    "load",
    "load_classifier",
    "read",
    "to_networkx",
    "to_pandas",
]

Document.draw = draw


def load(
    checkpoint: str | os.PathLike[str] | None = None,
    kb: str | os.PathLike[str] | None = None,
    *,
    new_entities: bool | None = None,
    new_relations: bool = False,
    relations: "Described | None" = None,
    verifier: str | os.PathLike[str] | None = None,
    precision: str = "float32",
) -> "Extractor":
    """Opens a model on a knowledge base. The defaults are `base` and the bundled example.

    `checkpoint` is "base", "small", a checkpoint folder, a workdir or a repository on Hugging
    Face. `base` downloads its encoder once. `kb` is a built folder, a source file or a data folder.
    With `new_entities`, a name that the knowledge base lacks gets facts too, under a `new:` id. By
    default that is on if no `kb` is given. With `new_relations`, its relations that the model never
    trained on are read from their names and descriptions. `relations` are your own, as "NAME:
    DESCRIPTION" strings or as descriptions by name, and then only those come out. `verifier` is an
    Att-CapNet checkpoint that must agree. A `precision` of "bfloat16" is faster on most GPUs and
    recent CPUs, and changes scores slightly.
    """
    from factlink.extractor import Extractor  # Here, so that `import factlink` starts no JAX.

    return Extractor(checkpoint, kb, new_entities, new_relations, relations, verifier, precision)


def read(path: str | os.PathLike[str], *more: str | os.PathLike[str]) -> Iterator[Document]:
    """The documents of files and folders, lazily, as `factlink extract` reads them."""
    from factlink.inputs import documents

    named = [Path(given) for given in (path, *more)]
    return documents.read_documents(documents.list_files(named, []), [], named)


def load_classifier(checkpoint: str | os.PathLike[str]) -> "Classifier":
    """Opens an Att-CapNet checkpoint folder or workdir."""
    from factlink.classifier import Classifier

    return Classifier(checkpoint)
