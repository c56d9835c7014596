"""`factlink serve`."""

import argparse
import contextlib
import ipaddress
import logging
import os
import socket
from concurrent.futures import Future

import factlink
from factlink.cli.arguments import model_options
from factlink_core.errors import FactlinkError
from factlink_core.extras import import_extra

logger = logging.getLogger(__name__)

_SHORTEST_TOKEN = 16


def run(args: argparse.Namespace) -> None:
    import_extra("uvicorn", "serve", "factlink serve")
    import_extra("fastapi_offline", "serve", "factlink serve")
    from factlink.server.app import make_app
    from factlink.server.batcher import Batcher
    from factlink.server.guard import Rules
    from factlink.server.lifetime import Server
    from factlink.server.review import Names

    token = os.environ.get("FACTLINK_TOKEN", "").strip()
    listener, is_loopback = listen(args.host, args.port, token)
    names = [args.host, *args.allow_host, *([] if is_loopback else [socket.gethostname()])]
    rules = Rules(1000 * args.max_body_kb, args.max_queue, names, not is_loopback, token)
    with listener, contextlib.suppress(KeyboardInterrupt):
        extractor = factlink.load(**model_options(args))
        min_score = extractor.threshold if args.min_score is None else args.min_score
        batcher = Batcher(extractor)
        batcher.warmed.add_done_callback(_report_warmed)
        app = make_app(extractor, batcher, min_score, rules, Names.of(args.checkpoint, args.kb))
        host, port = listener.getsockname()[:2]
        logger.info("Listening on http://%s:%d", f"[{host}]" if ":" in host else host, port)
        server = Server(app)
        try:
            server.run([listener])
        finally:
            if server.force_exit:  # Python's own exit aborts if the model's thread is in XLA.
                os._exit(0)


def listen(host: str, port: int, token: str) -> tuple[socket.socket, bool]:
    """The socket, and whether only this machine reaches it."""
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        is_loopback = ipaddress.ip_address(address[0]).is_loopback
        if not is_loopback and len(token) < _SHORTEST_TOKEN:
            raise FactlinkError(
                f"--host={host} is open to other machines. Set FACTLINK_TOKEN to a secret of "
                f"{_SHORTEST_TOKEN} characters or more."
            )
        listener = socket.create_server(address, family=family, backlog=1024)
    except (OSError, UnicodeError) as error:
        raise FactlinkError(
            f"{host}:{port}: cannot listen there ({error}). Choose another --host or --port."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener, is_loopback


def _report_warmed(warmed: Future[None]) -> None:
    if error := warmed.exception():
        logger.error("The model cannot run (%r). Check the checkpoint.", error)
    else:
        logger.info("Ready.")
