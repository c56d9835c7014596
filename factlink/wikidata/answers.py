"""What the API has answered, kept in the user's cache so that nothing is asked twice."""

import contextlib
import hashlib
import json
import logging
import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import filelock
from tqdm import tqdm

from factlink.wikidata.api import Api
from factlink_core.errors import FactlinkError
from factlink_core.io.cache import cache_folder
from factlink_core.kb.readers import wikidata
from factlink_core.text.passages import name_key

logger = logging.getLogger(__name__)

BATCH = 50
"""The most ids in one request, and the most hits in one answer."""
_DOUBTFUL = 5
"""Of the best hits, how many are fetched to see whether the name is among their aliases."""
_PROPS = "labels|aliases|descriptions|claims|sitelinks"
_CLASSES = "P31", "P279"


@contextlib.contextmanager
def open_answers(endpoint: str, contact: str | None) -> Iterator["Answers"]:
    """Two runs take turns, so that the server still gets one request at a time."""
    (folder := cache_folder() / "wikidata").mkdir(mode=0o700, parents=True, exist_ok=True)
    path = folder / f"{hashlib.sha256(endpoint.encode()).hexdigest()[:16]}.sqlite"
    lock = filelock.FileLock(path.with_suffix(".lock"))
    try:
        held = lock.acquire(blocking=False)
    except filelock.Timeout:
        logger.info("Waiting for another run that asks the same server.")
        held = lock.acquire()
    try:
        with (
            held,
            contextlib.closing(sqlite3.connect(path)) as database,
            contextlib.closing(Api(endpoint, contact)) as api,
        ):
            yield Answers(api, database, path)
    except sqlite3.Error as error:
        raise FactlinkError(
            f"{path}: keeping the answers failed ({error}). Check the disk, or delete the file."
        ) from error


class Answers:
    def __init__(self, api: Api, database: sqlite3.Connection, path: Path) -> None:
        self.api, self.path, self._database = api, path, database
        database.execute("CREATE TABLE IF NOT EXISTS answers (question TEXT PRIMARY KEY, answer)")

    def candidates(self, name: str, most: int) -> list[str]:
        """In the search's order: `most` items that have this name, and a few that may have it.

        A hit shows only its first term that starts with the name. So for "New York", it shows the
        label "New York City", and not the alias that is the name itself.
        """
        hits: dict[str, bool] = {}
        offset = 0
        while offset is not None and sum(hits.values()) < most:
            if (page := self._kept(question := f"hits {offset} {name.lower()}")) is None:
                self._keep({question: (page := self._search(name, offset))})
            found, offset = page
            hits |= found
        surplus = set([id_ for id_, is_sure in hits.items() if is_sure][most:])
        return [id_ for id_ in hits if id_ not in surplus]

    def entity(self, id_: str) -> dict[str, Any] | None:
        """None if it is not fetched yet, and {} if it is deleted. A merged one has another id."""
        return self._kept(id_)

    def fetch(self, ids: Iterable[str], unit: str) -> None:
        waiting = [id_ for id_ in dict.fromkeys(ids) if self.entity(id_) is None]
        with tqdm(total=len(waiting), unit=f" {unit}", leave=False, disable=None) as bar:
            while batch := waiting[:BATCH]:
                self._keep(got := self._get(batch))
                waiting[:BATCH] = left = [id_ for id_ in batch if id_ not in got]
                bar.update(len(batch) - len(left))

    def _search(self, name: str, offset: int) -> tuple[dict[str, bool], int | None]:
        """One page's candidates, each with whether it is sure, and where the next page starts."""
        page = {"limit": BATCH, "continue": offset}
        reply = self.api.get("wbsearchentities", search=name, language="en", type="item", **page)
        hits, key = dict[str, bool](), name_key(name)
        with self._understanding():
            for rank, hit in enumerate(reply["search"], offset):
                is_english = hit["match"].get("language") in wikidata.LANGUAGES
                if is_english and hit.get("description") != "Wikimedia disambiguation page":
                    is_sure = name_key(hit["match"]["text"]) == key
                    if is_sure or rank < _DOUBTFUL:
                        hits[str(hit["id"])] = is_sure
            following = int(reply.get("search-continue", 0))
        return hits, following if any(hits.values()) and following > offset else None

    def _get(self, ids: list[str]) -> dict[str, Any]:
        """An answer that would be too large lacks some of them, but never all."""
        languages = "|".join(wikidata.LANGUAGES)
        reply = self.api.get("wbgetentities", ids="|".join(ids), props=_PROPS, languages=languages)
        with self._understanding():
            got = {id_: _trimmed(reply["entities"][id_]) for id_ in ids if id_ in reply["entities"]}
            if not got:
                raise KeyError(ids[0])
        return {item["id"]: item for item in got.values() if item} | got  # A merged one's new id.

    @contextlib.contextmanager
    def _understanding(self) -> Iterator[None]:
        try:
            yield
        except (LookupError, TypeError, AttributeError, ValueError) as error:
            raise self.api.fault(f"its answer lacks what was asked for ({error!r:.80})") from error

    def _kept(self, question: str) -> Any:
        query = "SELECT answer FROM answers WHERE question = ?"
        row = self._database.execute(query, [question]).fetchone()
        return json.loads(row[0]) if row else None

    def _keep(self, answers: dict[str, Any]) -> None:
        rows = ((question, json.dumps(answer)) for question, answer in answers.items())
        with self._database:
            self._database.executemany("INSERT OR REPLACE INTO answers VALUES (?,?)", rows)


def _trimmed(entity: dict[str, Any]) -> dict[str, Any]:
    """As a simplified dump has it, with only the claims that give types."""
    if "missing" in entity:
        return {}
    kept = {key: entity.get(key) for key in ("id", "labels", "aliases", "descriptions")}
    kept["claims"] = {key: wikidata.values(entity, key) for key in _CLASSES}
    kept["sitelinks"] = list(entity.get("sitelinks") or ())
    if not wikidata.unwanted(kept):
        wikidata.record_of(kept)  # It raises an error if it cannot be read, so that it is not kept.
    return kept
