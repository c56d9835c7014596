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

    def named(self, name: str, most: int) -> list[str]:
        """The items with this whole label or alias, in the order of Wikidata's search."""
        found: dict[str, None] = {}
        offset = 0
        while offset is not None and len(found) < most:
            if (page := self._kept(question := f"search {offset} {name.lower()}")) is None:
                self._keep({question: (page := self._search(name, offset))})
            ids, offset = page
            found |= dict.fromkeys(ids)
        return list(found)[:most]

    def entity(self, id_: str) -> dict[str, Any] | None:
        """None if it is not fetched yet, and {} if it is deleted. A merged one has another id."""
        return self._kept(id_)

    def fetch(self, ids: Iterable[str], unit: str) -> None:
        waiting = [id_ for id_ in dict.fromkeys(ids) if self.entity(id_) is None]
        with tqdm(total=len(waiting), unit=f" {unit}", leave=False, disable=None) as bar:
            while batch := waiting[:BATCH]:
                self._keep(got := self._get(batch))
                waiting[:BATCH] = [id_ for id_ in batch if id_ not in got]
                bar.update(len(got))

    def _search(self, name: str, offset: int) -> tuple[list[str], int | None]:
        """One page's ids, and where the next starts. The search takes a name for a prefix."""
        page = {"limit": BATCH, "continue": offset}
        reply = self.api.get("wbsearchentities", search=name, language="en", type="item", **page)
        with self._understanding():
            ids = [
                str(hit["id"])
                for hit in reply["search"]
                if hit["match"].get("language") in wikidata.LANGUAGES
                and name_key(hit["match"]["text"]) == name_key(name)
            ]
            following = int(reply.get("search-continue", 0))
        return ids, following if ids and following > offset else None

    def _get(self, ids: list[str]) -> dict[str, Any]:
        """An answer that would be too large lacks some of them, but never all."""
        languages = "|".join(wikidata.LANGUAGES)
        reply = self.api.get("wbgetentities", ids="|".join(ids), props=_PROPS, languages=languages)
        with self._understanding():
            got = {id_: _trimmed(reply["entities"][id_]) for id_ in ids if id_ in reply["entities"]}
            if not got:
                raise KeyError(ids[0])
        return got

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
            self._database.executemany("INSERT INTO answers VALUES (?,?)", rows)


def _trimmed(entity: dict[str, Any]) -> dict[str, Any]:
    """As a simplified dump has it, with only the claims that give types."""
    if "missing" in entity:
        return {}
    kept = {key: entity.get(key) for key in ("id", "labels", "aliases", "descriptions")}
    kept["claims"] = {key: wikidata.values(entity, key) for key in _CLASSES}
    kept["sitelinks"] = list(entity.get("sitelinks") or ())
    wikidata.unwanted(kept) or wikidata.record_of(kept)  # What cannot be read is not kept.
    return kept
