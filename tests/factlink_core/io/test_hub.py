import hashlib
import http.server
import json
import threading

import pytest
from huggingface_hub import close_session, constants, file_download

from factlink.inputs.resources import NAMED, SMALL
from factlink_core.errors import FactlinkError
from factlink_core.io.hub import fetch_file

FILES = {p.relative_to(SMALL).as_posix(): p.read_bytes() for p in SMALL.rglob("*") if p.is_file()}
COMMIT = "a" * 40


class Hub(http.server.BaseHTTPRequestHandler):
    """The part of Hugging Face's API that a download uses, with the repository `lab/facts`."""

    def do_GET(self):
        path = self.path.partition("?")[0]
        self.server.requests += 1
        if "/lab/facts" not in path:
            self.send_response(404)
            self.send_header("X-Error-Code", "RepoNotFound")
            return self.end_headers()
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
        if self.command == "GET":
            self.wfile.write(body[: -1 if self.server.breaks_off and "/resolve/" in path else None])

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.requests, server.breaks_off = 0, False
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr(file_download.time, "sleep", lambda _: None)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        close_session()  # Its client reads the proxy settings once.
        yield server
        close_session()
        server.shutdown()


def test_a_pinned_file_that_is_there_needs_no_request(hub, monkeypatch):
    first = fetch_file("lab/facts", "checkpoint.json", COMMIT, remedy="")
    assert first.read_bytes() == FILES["checkpoint.json"]
    hub.requests = 0
    monkeypatch.setattr(file_download, "build_hf_headers", None)  # With telemetry on, it asks.
    assert fetch_file("lab/facts", "checkpoint.json", COMMIT, remedy="") == first
    assert hub.requests == 0


def test_download_fetches_the_encoder_once_or_names_the_way_out(hub, command, jsonl, monkeypatch):
    def download(encoder):
        manifest = {"format_version": 1, "config": {"pretrained": f"{encoder}@{COMMIT}"}}
        monkeypatch.setitem(NAMED, "base", jsonl("checkpoint.json", [manifest]).parent)
        hub.requests = 0
        return command("download")

    for name in ("config.json", "model.safetensors", "tokenizer.json"):
        monkeypatch.setitem(FILES, name, name.encode())
    assert download("lab/facts").status == 0 and hub.requests >= 6
    assert download("lab/facts").status == 0 and hub.requests == 0
    failed = download("lab/other")
    assert failed.status == 1
    assert "--checkpoint=small" in failed.err and "`factlink download`" in failed.err


def test_each_fault_is_named_for_what_it_is(hub, tmp_path, monkeypatch):
    with pytest.raises(FactlinkError, match=r"lab/other: .* no checkpoint\.json .*\. Do so\.$"):
        fetch_file("lab/other", "checkpoint.json", remedy="Do so.")
    hub.breaks_off = True
    with pytest.raises(FactlinkError, match=r"the download .* failed .* run the command again"):
        fetch_file("lab/facts", "checkpoint.json", remedy="")
    (tmp_path / "file").touch()
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "file"))
    with pytest.raises(FactlinkError, match=r"cannot be kept in .*file"):
        fetch_file("lab/facts", "checkpoint.json", remedy="")


def test_a_checkpoint_comes_from_a_repository_after_a_broken_download(hub, command):
    fetch_file("lab/facts", "checkpoint.json", remedy="")
    words = "extract", "--text=Marie Curie was born in Warsaw.", "--checkpoint=lab/facts"
    hub.breaks_off = True
    broken = command(*words)
    assert broken.status == 1 and "run the command again" in broken.err
    hub.breaks_off = False
    assert '"relation": "P19"' in command(*words).out
