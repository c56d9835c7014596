import hashlib
import http.server
import json
import os
import subprocess
import sys
import threading

import pytest

from factlink.hub import is_repository
from factlink.resources import MODEL

FILES = {p.relative_to(MODEL).as_posix(): p.read_bytes() for p in MODEL.rglob("*") if p.is_file()}
COMMIT = "a" * 40


class Hub(http.server.BaseHTTPRequestHandler):
    """The part of Hugging Face's API that a download uses, with the repository `lab/facts`."""

    def do_GET(self):
        path = self.path.partition("?")[0]
        if "/lab/facts" not in path:
            return self.send_error(404)
        if "/resolve/" in path:
            body = FILES[path.partition("/resolve/")[2].partition("/")[2]]
        elif "/tree/" in path:
            rows = [
                {"type": "file", "path": n, "size": len(b), "oid": COMMIT} for n, b in FILES.items()
            ]
            body = json.dumps(rows).encode()
        else:
            siblings = [{"rfilename": name} for name in FILES]
            body = json.dumps({"id": "lab/facts", "sha": COMMIT, "siblings": siblings}).encode()
        self.send_response(200)
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("Content-Length", len(body))
        self.end_headers()
        return self.command == "GET" and self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


def test_a_path_is_not_taken_for_a_repository(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "models").mkdir()
    assert is_repository("lab/facts") and is_repository("lab/facts@v1.0")
    for path in (
        "runs/bed",
        "models/typo",
        "./lab/facts",
        "../facts",
        "/lab/facts",
        "a/b/c",
        "lab",
    ):
        assert not is_repository(path)


@pytest.mark.slow
def test_a_checkpoint_comes_from_a_repository(tmp_path):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        environment = {k: v for k, v in os.environ.items() if not k.startswith("HF_")} | {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HOME": str(tmp_path),
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "no_proxy": "127.0.0.1",
        }

        def extract(name):
            flags = "--text=Marie Curie was born in Warsaw.", f"--checkpoint={name}"
            words = [sys.executable, "-m", "factlink", "extract", *flags]
            return subprocess.run(words, env=environment, capture_output=True, text=True)

        found, missing = extract("lab/facts"), extract("lab/other")
        server.shutdown()
    assert '"relation": "P19"' in found.stdout, found.stderr
    assert missing.returncode == 1 and "no factlink checkpoint of that name" in missing.stderr
