"""Fetching public corpora into the user's cache. A file has its name only once it is whole."""

import http.client
import logging
import os
import shutil
import urllib.request
import zipfile
import zlib
from pathlib import Path

from tqdm import tqdm

from factlink_core.errors import FactlinkError
from factlink_core.io import files
from factlink_core.io.cache import cache_folder

logger = logging.getLogger(__name__)
_TIMEOUT_SECONDS = 60


def fetch_file(source: str, name: str, corpus: str) -> Path:
    """The file `name` from the address `source`, or from `FACTLINK_MIRROR` if that is set."""
    path = cache_folder() / "downloads" / corpus / name
    if path.is_file():
        return path
    url = f"{(os.environ.get('FACTLINK_MIRROR') or source).rstrip('/')}/{name}"
    logger.info("Downloading %s", url)
    try:
        with (
            urllib.request.urlopen(url, timeout=_TIMEOUT_SECONDS) as response,
            files.replacing_path(path) as scratch,
            scratch.open("wb") as target,
            tqdm.wrapattr(target, "write", total=_size(response), disable=None) as counted,
        ):
            shutil.copyfileobj(response, counted)
            if response.headers.get_content_type() == "text/html":
                raise ValueError("a web page came in its place")
            if target.tell() < _size(response):  # `read` does not check this.
                raise ValueError("it broke off")
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise FactlinkError(
            f"{url}: the download failed ({error}). Run the command again, or put the file at "
            f"{path} yourself."
        ) from error
    return path


def fetch_archive(source: str, name: str, corpus: str) -> Path:
    """The folder that holds the content of a zip file."""
    folder = cache_folder() / "downloads" / corpus / name.removesuffix(".zip")
    if not folder.is_dir():
        archive = fetch_file(source, name, corpus)
        try:
            with files.replacing_folder(folder) as scratch, zipfile.ZipFile(archive) as opened:
                opened.extractall(scratch)
        except (zipfile.BadZipFile, zlib.error, EOFError) as error:
            archive.unlink()
            raise FactlinkError(
                f"{name}: the download is not a whole zip file ({error}). Run the command again."
            ) from error
        archive.unlink()
    return folder


def _size(response: http.client.HTTPResponse) -> int:
    return int(response.headers.get("Content-Length", 0))
