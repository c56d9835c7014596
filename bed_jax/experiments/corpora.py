"""WIKI and GEO (Trisedya et al. 2019), as GenIE republishes them, turned into data folders."""

import functools
import logging
from collections.abc import Iterator
from pathlib import Path

from factlink_core.corpus.documents import Document, Triple, write_corpus
from factlink_core.errors import FactlinkError
from factlink_core.io import files
from factlink_core.io.cache import cached_folder
from factlink_core.io.download import fetch_archive

logger = logging.getLogger(__name__)

_SOURCE = "https://zenodo.org/record/6139236/files/"
_WIKI = "wikipedia_nre.zip"
_TESTS = {"wiki-nre": (_WIKI, "test"), "geo-nre": ("geo_nre.zip", "trip")}


def fetch_corpus(name: str) -> Path:
    """The corpus as a data folder. GEO is a test set only, so it has WIKI's train and dev."""
    return cached_folder(Path("corpora", name), lambda folder: _write_corpus(name, folder))


CORPORA = {name: functools.partial(fetch_corpus, name) for name in _TESTS}


def _write_corpus(name: str, folder: Path) -> None:
    parts = {"train": (_WIKI, "train"), "dev": (_WIKI, "val"), "test": _TESTS[name]}
    splits = {
        part: list(_read_split(_fetch(archive, f"{stem}_dataset.jsonl")))
        for part, (archive, stem) in parts.items()
    }
    triples = [t for documents in splits.values() for d in documents for t in d.triples]
    entities = {entity for triple in triples for entity in (triple.head, triple.tail)}
    for part, documents in splits.items():
        write_corpus(folder / f"{part}.jsonl", documents)
    files.write_records(folder / "entities.jsonl", _named("ent", entities))
    files.write_records(folder / "relations.jsonl", _named("rel", {t.relation for t in triples}))


def _fetch(archive: str, name: str) -> Path:
    folder = fetch_archive(_SOURCE, archive, "genie")
    if found := min(folder.rglob(name), default=None):
        return found
    raise FactlinkError(f"{folder}: {name} is not in it. Delete the folder to download it again.")


def _read_split(path: Path) -> Iterator[Document]:
    for place, record in files.read_records(path):
        try:
            facts = record["meta_obj"]["non_formatted_wikidata_id_output"]
            triples = tuple(Triple(head, relation, tail) for head, relation, tail in facts)
            document = Document(record["id"], record["input"], triples)
        except (KeyError, TypeError, ValueError) as error:
            raise FactlinkError(
                f"{place}: not a line of GenIE's format ({error!r}). Fix or remove the line."
            ) from error
        yield document


def _named(kind: str, ids: set[str]) -> list[dict[str, object]]:
    """An entry for each id. The label is its name, and the page's title an alias."""
    names: dict[str, list[str]] = {}
    path = _fetch("surface_form_dicts.zip", f"{kind}_id2surface_form.jsonl")
    for place, record in files.read_records(path):
        if (id_ := files.string_field(record, "wikidata_id", place)) in ids:
            information = files.fields(record.get("information"), place, '"information"')
            keys = "en_label", "en_title"
            found = (files.string_field(information, key, place, required=False) for key in keys)
            if spellings := list(dict.fromkeys(filter(None, found))):
                names[id_] = spellings
    if unnamed := ids - names.keys():
        logger.info("%s: %d ids have no name, so each is named by its id.", path, len(unnamed))
    spelt = ((id_, names.get(id_, [id_])) for id_ in sorted(ids))
    return [{"id": id_, "name": name, "aliases": aliases} for id_, (name, *aliases) in spelt]
