"""Fetching public corpora into the user's cache. A file has its name only once it is whole."""

import logging
import os
import shutil
import sys
import urllib.parse
import urllib.request
import zipfile
import zlib
from pathlib import Path
from typing import Any

from factlink_core.errors import FactlinkError
from factlink_core.io import files
from factlink_core.io.cache import cache_folder, cached_folder

logger = logging.getLogger(__name__)

_HEADERS = {"User-Agent": "factlink (relation extraction; corpus download)"}
"""Zenodo refuses the default of some HTTP clients."""


def fetch_file(source: str, name: str, corpus: str) -> Path:
    """The file `name` from the address `source`, or from `FACTLINK_MIRROR` if that is set."""
    path = cache_folder() / "downloads" / corpus / name
    if path.is_file():
        return path
    url = f"{(os.environ.get('FACTLINK_MIRROR') or source).rstrip('/')}/{name}"
    logger.info("Downloading %s", url)
    try:
        with files.replacing_path(path) as scratch:
            _download(url, scratch)
    except (OSError, ValueError) as error:
        raise FactlinkError(
            f"{url}: the download failed ({error}). Run the command again, or put the file at "
            f"{path} yourself."
        ) from error
    return path


def fetch_archive(source: str, name: str, corpus: str) -> Path:
    """The folder that holds the content of a zip file."""

    def unpack(folder: Path) -> None:
        archive = fetch_file(source, name, corpus)
        try:
            with zipfile.ZipFile(archive) as opened:
                opened.extractall(folder)
        except (zipfile.BadZipFile, zlib.error, EOFError) as error:
            archive.unlink()
            raise FactlinkError(
                f"{name}: the download is not a whole zip file ({error}). Run the command again."
            ) from error
        archive.unlink()

    return cached_folder(Path("downloads", corpus, name.removesuffix(".zip")), unpack)


def _download(url: str, target: Path) -> None:
    import pooch  # Here, since it is slow to import.

    if url.startswith("file:"):
        shutil.copyfile(urllib.request.url2pathname(urllib.parse.urlsplit(url).path), target)
        return
    options = {"headers": _HEADERS, "timeout": 60, "hooks": {"response": _refuse_a_page}}
    pooch.HTTPDownloader(sys.stderr.isatty(), chunk_size=1 << 16, **options)(url, target, None)


def _refuse_a_page(response: Any, **_: Any) -> None:
    is_page = response.headers.get("Content-Type", "").lower().startswith("text/html")
    if is_page and response.status_code == 200:
        raise ValueError("a web page came in its place")
