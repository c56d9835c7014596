import contextlib
import http.client
import json
import re
import signal
import subprocess
import sys
import threading
from types import SimpleNamespace

import pytest

import factlink
from factlink.cli.commands.serve import listen
from factlink.inputs.resources import SAMPLE
from factlink.server.app import make_app
from factlink.server.batcher import Batcher
from factlink.server.guard import Rules
from factlink.server.lifetime import Server
from factlink.server.review import Names
from factlink_core.kb.build import build_kb

MARKUP = "Odile <img src=x onerror=alert(1)> Varenne"


def client(port):
    def ask(path, body=None, timeout=90, **headers):
        if isinstance(body, dict):
            body = json.dumps(body)
        headers = {"Content-Type": "application/json"} | {
            key.replace("_", "-"): value for key, value in headers.items()
        }
        with contextlib.closing(
            http.client.HTTPConnection("127.0.0.1", port, timeout=timeout)
        ) as own:
            own.request("GET" if body is None else "POST", path, body, headers)
            answer = own.getresponse()
            content = answer.read()
        is_json = answer.headers.get_content_type() == "application/json"
        parsed = json.loads(content) if is_json else None
        return SimpleNamespace(
            status=answer.status, headers=answer.headers, body=content, json=parsed
        )

    ask.port, ask.url = port, f"http://127.0.0.1:{port}"
    return ask


@pytest.fixture(scope="session")
def served_kb(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    entity = {"id": "javascript:alert(1)", "name": MARKUP, "aliases": ["Odile Varenne"]}
    (folder / "more.jsonl").write_text(json.dumps(entity | {"description": "<b>painter</b>"}))
    return build_kb([SAMPLE / "entities.jsonl", folder / "more.jsonl"], None, folder / "kb").path


@pytest.fixture(scope="session")
def extractor(served_kb):
    return factlink.load("small", kb=served_kb)


@pytest.fixture
def serve(extractor, served_kb, monkeypatch):
    """Starts the app in a thread. In place of compiling, it waits for `warm_up`."""
    with contextlib.ExitStack() as stack:

        def start(warm_up=lambda: None, **rules):
            monkeypatch.setattr(extractor, "warm_up", warm_up)
            app = make_app(
                extractor,
                Batcher(extractor),
                extractor.threshold,
                Rules(**{"max_body": 10**6, "max_queue": 9} | rules),
                Names.of("small", str(served_kb)),
            )
            server = Server(app)
            listener = stack.enter_context(listen("127.0.0.1", 0, "")[0])
            thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            ask = client(listener.getsockname()[1])
            ask.server = server
            return ask

        yield start


@pytest.fixture
def process(served_kb):
    """The real command, ready. `stop()` ends it, and gives its status and the rest of its log."""
    words = [sys.executable, "-m", "factlink", "serve", "--port=0", f"--kb={served_kb}"]
    words.append("--checkpoint=small")
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as server:
        said = ""
        while "Ready." not in said:
            said += (line := server.stderr.readline())
            assert line, said

        def stop(*first):
            for number in first:
                server.send_signal(number)
                assert "Stopping" in server.stderr.readline()
            server.send_signal(signal.SIGINT if first else signal.SIGTERM)
            return server.communicate(timeout=30)[1], server.returncode

        ask = client(int(re.search(r"http://127\.0\.0\.1:(\d+)", said)[1]))
        ask.stop = stop
        yield ask
        server.kill()
