"""Extracted documents as the body of an answer, in each output format."""

import contextlib
import io
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, Response

from factlink.exports import formats, neo4j, spreadsheet
from factlink.server.schemas import Output
from factlink_core.corpus.documents import Document
from factlink_core.errors import FactlinkError
from factlink_core.kb.store import DamagedKnowledgeBaseError, KnowledgeBase

FILES = {
    "jsonl": ("facts.jsonl", "application/x-ndjson"),
    "csv": ("facts.csv", "text/csv"),
    "nt": ("facts.nt", "application/n-triples"),
    "ttl": ("facts.ttl", "text/turtle"),
    "neo4j": ("facts-neo4j.zip", "application/zip"),
    "html": ("facts.html", "text/html"),
    "table": ("facts.txt", "text/plain"),
}
"""The name and the media type of each format but `json`."""
DESCRIBED: dict[int | str, Any] = {200: {"content": {media: {} for _, media in FILES.values()}}}


@contextlib.contextmanager
def refusing_faults() -> Iterator[None]:
    """A fault of the request is answered with 422. A damaged knowledge base is the server's."""
    try:
        yield
    except DamagedKnowledgeBaseError:
        raise
    except FactlinkError as error:
        raise HTTPException(422, str(error)) from error


def answer(documents: Iterable[Document], asked: Output, kb: KnowledgeBase) -> Response:
    facts = formats.as_statements(documents, asked.format, merge=asked.merge)
    if asked.format == "json" and asked.merge:
        return JSONResponse({"facts": [fact.to_dict() for fact in facts]})
    if asked.format == "json":
        return JSONResponse({"documents": [document.to_dict() for document in documents]})
    body = io.BytesIO()
    if asked.format == "neo4j":
        with tempfile.TemporaryDirectory() as scratch, zipfile.ZipFile(body, "w") as archive:
            neo4j.write_neo4j(facts, folder := Path(scratch, "graph"), kb)
            for path in sorted(folder.iterdir()):
                archive.write(path, path.name)
    else:
        stream = io.TextIOWrapper(body, "utf-8", newline="", write_through=True)
        stream.write(spreadsheet.BYTE_ORDER_MARK * (asked.format == "csv"))
        formats.write(documents, stream, asked.format, kb, merge=asked.merge, base=asked.base_iri)
    name, media_type = FILES[asked.format]
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(body.getvalue(), headers=headers, media_type=media_type)
