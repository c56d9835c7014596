"""What is checked before a request reaches a route: host, token, queue and size."""

import contextlib
import dataclasses
import hmac
import ipaddress
import logging
import re
import traceback
from collections.abc import Collection, Iterator

import anyio
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

logger = logging.getLogger(__name__)

_PRIVATE = "/extract", "/kb", "/review"
"""All else is the same for any text and any knowledge base."""
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+?))\.?(?::\d*)?")
_SILENCE_SECONDS = 30


@dataclasses.dataclass(frozen=True)
class Rules:
    max_body: int
    max_queue: int
    hosts: Collection[str] = ()
    """The names that the Host header may have, beside `localhost` and a loopback address."""
    any_address: bool = False
    """Whether it may have any IP address. Only a name can be rebound to this machine."""
    token: str = ""


class Uploads:
    """The waits for more of a body. One ends after a long silence, or when the server stops."""

    def __init__(self) -> None:
        self._waits, self._patience = set[anyio.CancelScope](), _SILENCE_SECONDS

    @contextlib.contextmanager
    def waiting(self) -> Iterator[None]:
        with anyio.move_on_after(self._patience) as wait:
            self._waits.add(wait)
            try:
                yield
            finally:
                self._waits.remove(wait)
        if wait.cancelled_caught and self._patience:
            raise HTTPException(408, "The body stopped coming. Send the request again.")
        if wait.cancelled_caught:
            raise HTTPException(503, "The server is stopping. Send the request again later.")

    def stop(self) -> None:
        self._patience = 0
        for wait in self._waits:
            wait.cancel()


class Guard:
    def __init__(self, app: ASGIApp, rules: Rules, uploads: Uploads) -> None:
        self._app, self._rules, self._uploads, self._admitted = app, rules, uploads, 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        if refusal := self._refusal(scope):
            return await refusal(scope, receive, send)
        takes_place = scope["path"].startswith(_PRIVATE)
        self._admitted += takes_place
        try:
            await self._app(scope, self._limited(receive), send)
        except Exception as error:
            # An exception's message may quote the user's text, so only its place is logged.
            frame = traceback.extract_tb(error.__traceback__)[-1]
            logger.error("%s at %s:%s.", type(error).__name__, frame.filename, frame.lineno)
            await _refuse(500, "The request failed. See the server's log.")(scope, receive, send)
        finally:
            self._admitted -= takes_place

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        rules, headers = self._rules, Headers(scope=scope)
        if not self._is_own(headers.get("host", "")):
            return _refuse(400, "The Host header is not this server's. See --allow_host.")
        if not scope["path"].startswith(_PRIVATE):
            return None
        scheme, _, token = headers.get("authorization", "").partition(" ")
        is_right = hmac.compare_digest(token.strip().encode("latin-1"), rules.token.encode())
        if rules.token and not (is_right and scheme.lower() == "bearer"):
            challenge = {"WWW-Authenticate": "Bearer"}
            return _refuse(401, "Send the token as `Authorization: Bearer TOKEN`.", challenge)
        if int(headers.get("content-length", 0)) > rules.max_body:
            return _refuse(413, self._too_large)
        if self._admitted >= rules.max_queue:
            return _refuse(429, "The queue is full. Try again shortly.", {"Retry-After": "1"})
        return None

    def _is_own(self, header: str) -> bool:
        if not (host := _name(header)):
            return False
        if host in ("localhost", *map(_name, self._rules.hosts)):
            return True
        with contextlib.suppress(ValueError):
            return ipaddress.ip_address(host).is_loopback or self._rules.any_address
        return False

    def _limited(self, receive: Receive) -> Receive:
        """A body may come in chunks, with no length, or never come."""
        size, is_whole = 0, False

        async def limited() -> Message:
            nonlocal size, is_whole
            with contextlib.nullcontext() if is_whole else self._uploads.waiting():
                message = await receive()
            if (size := size + len(message.get("body", b""))) > self._rules.max_body:
                raise HTTPException(413, self._too_large)
            is_whole = not message.get("more_body")
            return message

        return limited

    @property
    def _too_large(self) -> str:
        return f"The body is over {self._rules.max_body:,} bytes. Send fewer texts at a time."


def _name(host: str) -> str:
    """Without its port and its brackets."""
    return (match[1] or match[2]) if (match := _HOST.fullmatch(host.lower())) else ""


def _refuse(status: int, detail: str, headers: dict[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"detail": detail}, status, headers)
