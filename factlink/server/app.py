"""The routes."""

import asyncio
import contextlib
import importlib.metadata
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, FastAPI, Header, HTTPException, Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse, Response
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline

from factlink.exports import drawing
from factlink.exports.selection import Selection
from factlink.extractor import Extractor
from factlink.server import answers, review, schemas
from factlink.server.batcher import Batcher, Job
from factlink.server.guard import Guard, Rules, Uploads
from factlink_core.corpus.documents import Document, Key
from factlink_core.corpus.known_facts import as_ids, can_come_out
from factlink_core.errors import FactlinkError

_FOLDER = Path(__file__).with_name("page")
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_NO_TELEMETRY = dict.fromkeys(("tracing", "metrics", "logs", "auto_configure"), False)
"""FastAPI would hand each request's query, and each exception's message, to OpenTelemetry."""
_REFUSALS: dict[int | str, Any] = {
    status: {"model": schemas.Refusal, "description": description}
    for status, description in {
        400: "A foreign Host header, or a body that cannot be read",
        401: "The token is missing or wrong",
        413: "The body is too large",
        422: "A value is not valid",
        429: "The queue is full",
    }.items()
}


def make_app(
    extractor: Extractor, batcher: Batcher, min_score: float, rules: Rules, names: review.Names
) -> FastAPI:
    @contextlib.asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        batcher.start()
        yield
        await run_in_threadpool(batcher.stop)

    version = importlib.metadata.version("factlink")
    app = FastAPIOffline(
        title="factlink",
        version=version,
        lifespan=lifespan,
        redoc_url=None,
        telemetry=_NO_TELEMETRY,
    )
    app.state.uploads = Uploads()
    app.add_middleware(Guard, rules=rules, uploads=app.state.uploads)
    app.exception_handler(RequestValidationError)(_invalid)
    # The guard checks the token. This only describes it.
    described = [Depends(HTTPBearer(auto_error=False))] if rules.token else []
    for router in (
        _api(extractor, batcher, min_score),
        review.make_router(extractor, batcher, names, rules.max_body),
    ):
        app.include_router(router, dependencies=described, responses=_REFUSALS)
    app.include_router(_page(), include_in_schema=False)

    @app.get("/health", response_model=schemas.Health, responses={503: {"model": schemas.Health}})
    async def health() -> Response:
        """503 until the model is compiled. It also gives the server's defaults."""
        warmed = batcher.warmed
        status = "starting" if not warmed.done() else "failed" if warmed.exception() else "ok"
        defaults = {"min_score": min_score, "new_entities": extractor.new_entities}
        body = {"status": status, **defaults, "needs_token": bool(rules.token)}
        return JSONResponse(body, 200 if status == "ok" else 503)

    return app


def _api(extractor: Extractor, batcher: Batcher, min_score: float) -> APIRouter:
    router, kb = APIRouter(), extractor.kb

    @router.post(
        "/extract",
        response_model=schemas.Documents | schemas.Facts,
        responses=answers.DESCRIBED,
    )
    async def extract(
        asked: schemas.Extraction,
        request: Request,
        factlink_job: Annotated[str, Header(include_in_schema=False)] = "",
    ) -> Response:
        """A document for each text, in order. With `merge`, the distinct facts."""
        documents = [
            Document(str(number), item) if isinstance(item, str) else Document(item.id, item.text)
            for number, item in enumerate(asked.texts, 1)
        ]
        lowest = min_score if asked.min_score is None else asked.min_score
        new = extractor.new_entities if asked.new_entities is None else asked.new_entities
        with answers.refusing_faults():
            known, warning = await run_in_threadpool(_known, asked, extractor)
            selection = Selection(_relations(asked, extractor), asked.only, known)
            batcher.submit(job := Job(documents, lowest, new, factlink_job))
            found = await _unless_gone(request, job)
            answer = await run_in_threadpool(answers.answer, map(selection, found), asked, kb)
        answer.headers.update(warning)
        return answer

    @router.get("/kb/search", response_model=schemas.Entities, response_model_exclude_none=True)
    def search(
        text: Annotated[str, Query(max_length=2000)],
        limit: Annotated[int, Query(ge=1, le=100)] = 10,
    ) -> Any:
        """The entities of that name, then those whose names share words with it."""
        return schemas.Entities.of(kb.search(text, limit))

    return router


async def _unless_gone(request: Request, job: Job) -> list[Document]:
    """A caller that hangs up frees its place, and the model stops reading its texts."""
    answer = asyncio.wrap_future(job.answer)
    gone: asyncio.Future[Any] = asyncio.ensure_future(request.receive())
    await asyncio.wait([answer, gone], return_when=asyncio.FIRST_COMPLETED)
    gone.cancel()
    if answer.cancel():
        job.is_wanted = False
        raise HTTPException(408, "The caller has left.")
    return answer.result()


def _relations(asked: schemas.Extraction, extractor: Extractor) -> dict[str, str]:
    relations = extractor.relations
    if asked.new_relations and (extractor.kb.relations.keys() - relations):
        raise FactlinkError("new_relations: start the server with --new_relations.")
    if asked.new_relations is False:
        relations = {r: name for r, name in relations.items() if r in extractor.trained_relations}
    return relations


def _known(asked: schemas.Extraction, extractor: Extractor) -> tuple[set[Key], dict[str, str]]:
    """The facts as ids, and a header that tells of those that nothing can match."""
    kb, relations = extractor.kb, extractor.model.relations
    given = ((f"known.{n}", fact.key) for n, fact in enumerate(asked.known))
    facts = dict(as_ids(given, kb, relations, asked.base_iri))
    strange = [
        place
        for place, fact in facts.items()
        if fact[1] not in relations or not can_come_out(fact, kb)
    ]
    if not strange:
        return set(facts.values()), {}
    warning = f"{strange[0]} names an entity or a relation that the server lacks."
    return set(facts.values()), {"Factlink-Warning": f"{warning} Such facts: {len(strange)}."}


def _page() -> APIRouter:
    router = APIRouter()
    scripts = {path.relative_to(_FOLDER).as_posix(): path for path in _FOLDER.rglob("*.js")}
    fresh = {"Cache-Control": "no-cache"}  # After an upgrade, old and new modules must not mix.

    @router.get("/")
    async def page() -> Response:
        headers = fresh | {"Content-Security-Policy": _POLICY}
        return FileResponse(_FOLDER / "index.html", headers=headers)

    @router.get("/page/style.css")
    async def style() -> Response:
        own = (_FOLDER / "style.css").read_text("utf-8")
        return Response(drawing.STYLE + own, media_type="text/css", headers=fresh)

    @router.get("/page/{name:path}")
    async def script(name: str) -> Response:
        if name not in scripts:
            raise HTTPException(404)
        return FileResponse(scripts[name], media_type="text/javascript", headers=fresh)

    return router


async def _invalid(request: Request, error: RequestValidationError) -> Response:
    """The first fault, by its place. The value is not sent back."""
    first = error.errors()[0]
    place = ".".join(map(str, first["loc"][1:])) or "The body"
    detail = f"{place}: {first['msg']}. See /docs."
    if request.method == "POST" and "json" not in request.headers.get("content-type", ""):
        detail = "Send the body as JSON, with `Content-Type: application/json`."
    return JSONResponse({"detail": detail.encode(errors="replace").decode()}, 422)
