import concurrent.futures
import contextlib
import http.client
import io
import json
import os
import signal
import subprocess
import sys
import threading
import time
import zipfile
from pathlib import Path
from unittest.mock import Mock

import pytest

from factlink import Document, Triple
from factlink.inputs.resources import SAMPLE
from factlink.server import review
from factlink_core.kb.update import add_entities, remove_entities

CURIE = "Marie Curie was born in Warsaw."
TEXTS = [json.loads(line)["text"] for line in (SAMPLE / "dev.jsonl").open(encoding="utf-8")]
TOKEN = "a long enough secret"


def facts(answer):
    return [[(t["head"], t["tail"]) for t in d["triples"]] for d in answer.json["documents"]]


@contextlib.contextmanager
def upload(ask, body, length, **more):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", ask.port, timeout=20)) as own:
        headers = {"Content-Type": "application/json", "Content-Length": str(length)} | more
        own.request("POST", "/extract", body, headers)
        yield own


def test_the_answer_is_that_of_the_library(serve, extractor):
    answer = serve()("/extract", {"texts": [CURIE, "", {"id": 7, "text": CURIE}]})
    expected = [document.to_dict() for document in extractor.extract([CURIE, "", CURIE])]
    assert answer.json == {"documents": [*expected[:2], expected[2] | {"id": 7}]}
    assert facts(answer)[0] == [("Q7186", "Q270")]


def test_each_option(serve):
    ask, texts = serve(), [CURIE, CURIE, "Ilse Brandvold was born in Warsaw."]
    born, known = [("Q7186", "Q270")], {"head": "Q7186", "relation": "P19", "tail": "Q270"}
    for options, expected in (
        ({"min_score": 1}, [[], [], []]),
        ({"new_entities": True}, [born, born, [("new:ilse_brandvold", "Q270")]]),
        ({"only": ["P20"]}, [[], [], []]),
        ({"known": [known]}, [[], [], []]),
        ({"new_relations": False}, [born, born, []]),
    ):
        assert facts(ask("/extract", {"texts": texts} | options)) == expected
    (merged,) = ask("/extract", {"texts": texts, "merge": True}).json["facts"]
    assert [evidence["document"] for evidence in merged["evidence"]] == ["1", "2"]
    for name in ("jsonl", "csv", "nt", "ttl", "html", "table"):
        assert b"Q7186" in ask("/extract", {"texts": texts, "format": name}).body
    archive = zipfile.ZipFile(io.BytesIO(ask("/extract", {"texts": texts, "format": "neo4j"}).body))
    assert b"Q7186,Q270,PLACE_OF_BIRTH" in archive.read("relationships.csv")


@pytest.mark.parametrize(
    "fact",
    [
        ("marie curie", "place of birth", "Warsaw"),
        ("http://www.wikidata.org/entity/Q7186", "http://www.wikidata.org/prop/direct/P19", "Q270"),
    ],
)
def test_known_facts_may_have_names_or_iris(serve, fact):
    known = [dict(zip(("head", "relation", "tail"), fact, strict=True))]
    answer = serve()("/extract", {"texts": [CURIE], "known": known})
    assert facts(answer) == [[]] and "Factlink-Warning" not in answer.headers


def test_values_and_mentions_pass_and_a_known_value_keeps_its_unit(serve, extractor, monkeypatch):
    fact = {"head": "Q7186", "relation": "P19", "tail": "5", "tail_type": "quantity"}
    km, miles = (fact | {"tail_unit": unit} for unit in ("km", "miles"))
    found = Document("1", CURIE, (Triple(**km), Triple(**miles)), (("Q7186", (0, 11)),))
    monkeypatch.setattr(extractor, "extract", lambda *_, **__: [found])
    answer = serve()("/extract", {"texts": [CURIE], "known": [km]})
    assert answer.json["documents"] == [found.to_dict() | {"triples": [miles]}]
    assert "Factlink-Warning" not in answer.headers


def test_known_facts_that_match_nothing_are_told(serve):
    born = {"head": "Q7186", "relation": "P19", "tail": "Q270"}
    known = [born | {"relation": "P20"}, born | {"tail": "Warszaw"}, born | {"relation": "bron"}]
    answer = serve()("/extract", {"texts": [CURIE], "known": known})
    warning = answer.headers["Factlink-Warning"]
    assert warning.startswith("known.1 ") and warning.endswith("Such facts: 2.")
    assert facts(answer) == [[("Q7186", "Q270")]]


def test_a_stop_refuses_a_stalled_upload_and_answers_the_queue(serve):
    gate, body = threading.Event(), json.dumps({"texts": [CURIE]}).encode()
    ask = serve(gate.wait)
    with upload(ask, body, len(body)) as whole, upload(ask, body[:5], len(body)) as stalled:
        try:
            ask("/health")
            ask.server.should_exit = True
            assert stalled.getresponse().status == 503
        finally:
            gate.set()
        assert b"Q7186" in whole.getresponse().read()


def test_a_silent_upload_is_given_up(serve, monkeypatch):
    monkeypatch.setattr("factlink.server.guard._SILENCE_SECONDS", 0.05)
    with upload(serve(), b"{", 9) as stalled:
        assert stalled.getresponse().status == 408


def test_no_request_reaches_the_processs_tracer(serve, monkeypatch):
    trace, spans = pytest.importorskip("opentelemetry.trace"), []

    class Recording(trace.NoOpTracer, trace.TracerProvider):
        def get_tracer(self, *_, **__):
            return self

        def start_span(self, *arguments, **options):
            spans.append(options)
            return trace.INVALID_SPAN

    monkeypatch.setattr(trace, "get_tracer_provider", Recording)
    assert serve()("/kb/search?text=secret").status == 200
    assert spans == []


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        *(({"texts": [], key: "a/file"}, key) for key in ("kb", "checkpoint", "output", "known")),
        ({"texts": CURIE}, "texts"),
        ({"texts": ["\ud800"]}, "texts.0"),
        ({"texts": [], "only": ["P0"]}, 'no relation "P0"'),
        ({"texts": [], "base_iri": "no iri"}, "base_iri"),
        ('{"texts": [], "min_score": NaN}', "min_score"),
        ("{", "JSON"),
    ],
)
def test_a_bad_request_is_told_its_cause(serve, body, cause):
    answer = serve()("/extract", body)
    assert answer.status == 422 and cause in answer.json["detail"]


def test_waiting_requests_share_a_batch_and_keep_their_own_options(serve, extractor, monkeypatch):
    gate, sizes, extract = threading.Event(), [], extractor.extract
    asked = [{"texts": [t], "min_score": 0.1 + n % 2 * 0.8} for n, t in enumerate(TEXTS[:4])]
    expected = [next(extract(one["texts"], one["min_score"])).facts for one in asked]

    def counting(documents, *arguments, **options):
        sizes.append(len(documents))
        return extract(documents, *arguments, **options)

    monkeypatch.setattr(extractor, "extract", counting)
    ask = serve(gate.wait, max_queue=4)
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        try:
            answers = pool.map(lambda body: ask("/extract", body), asked)
            time.sleep(1)
            assert ask("/extract", asked[0]).status == 429
            assert (ask("/health").status, ask("/health").json["status"]) == (503, "starting")
        finally:
            gate.set()
        found = [answer.json["documents"][0]["triples"] for answer in answers]
    assert [{(t["head"], t["relation"], t["tail"]) for t in own} for own in found] == expected
    assert sizes == [2, 2] and any(expected) and ask("/health").status == 200


def test_a_failure_logs_no_text_and_ends_no_other_request(serve, extractor, monkeypatch, caplog):
    def failing(documents, *arguments, **options):
        if any(document.text == "secret" for document in documents):
            raise KeyError("secret")
        return extract(documents, *arguments, **options)

    gate, extract = threading.Event(), extractor.extract
    monkeypatch.setattr(extractor, "extract", failing)
    ask = serve(gate.wait)
    threading.Timer(1, gate.set).start()
    with concurrent.futures.ThreadPoolExecutor(2) as pool:
        answers = pool.map(lambda text: ask("/extract", {"texts": [text]}), [CURIE, "secret"])
    assert [answer.status for answer in answers] == [200, 500]
    assert "KeyError" in caplog.text and "secret" not in caplog.text


def test_a_caller_that_leaves_frees_its_place_and_is_not_served(serve, extractor, monkeypatch):
    gate, served = threading.Event(), []
    monkeypatch.setattr(extractor, "extract", lambda texts, *_, **__: served.extend(texts) or texts)
    ask = serve(gate.wait, max_queue=1)
    with pytest.raises(TimeoutError):
        ask("/extract", {"texts": ["left"]}, timeout=0.5)
    threading.Timer(1, gate.set).start()
    time.sleep(0.5)
    assert ask("/extract", {"texts": ["stayed"]}).status == 200
    assert [document.text for document in served] == ["stayed"]


def test_a_named_job_tells_its_progress_and_stops_when_its_caller_leaves(
    serve, extractor, monkeypatch
):
    halfway, ended, finished = threading.Event(), threading.Event(), []

    def slow(documents, *_, on_read, **__):
        try:
            on_read()
            halfway.set()
            left.wait(20)
            for _ in range(2000):
                on_read()
                time.sleep(0.01)
            finished.append(documents)
        finally:
            ended.set()

    monkeypatch.setattr(extractor, "extract", slow)
    monkeypatch.setattr(review, "split_sentences", split := Mock(wraps=review.split_sentences))
    ask, left = serve(), threading.Event()
    body = json.dumps({"texts": [f"{CURIE} {CURIE}", f"{CURIE} {CURIE}"]}).encode()
    with upload(ask, body, len(body), **{"Factlink-Job": "mine"}):
        assert halfway.wait(20)
        assert [ask("/review/progress?job=mine").json for _ in range(3)] == 3 * [{"share": 0.25}]
        assert split.call_count == 2  # Once for each text.
        assert ask("/review/progress?job=other").json == {"share": None}
    left.set()
    assert ended.wait(60) and not finished


def test_a_large_body_is_refused_with_or_without_its_length(serve):
    ask, body = serve(max_body=100), json.dumps({"texts": ["a" * 100]}).encode()
    assert ask("/extract", body).status == ask("/extract", iter([body])).status == 413


def test_only_the_servers_own_host_names_pass(serve):
    ask = serve(hosts={"facts.example:8443"})
    for host in ("localhost:80", "[::1]:8000", "FACTS.example"):
        assert ask("/", Host=host).status == 200
    for host in ("other.example", "localhost.other.example", "127.0.0.1@other", "192.0.2.1"):
        assert ask("/", Host=host).status == 400


def test_a_form_of_another_site_is_no_request(serve):
    answer = serve()("/extract", {"texts": [CURIE]}, Content_Type="text/plain")
    assert answer.status == 422 and "application/json" in answer.json["detail"]


def test_a_token_guards_text_and_knowledge_base(serve):
    ask = serve(token=TOKEN)
    for request in (
        ["/extract", {"texts": []}],
        ["/kb/search?text=a"],
        ["/review/about"],
        ["/review/entities", {"ids": []}],
        ["/review/graph", {"facts": []}],
    ):
        assert ask(*request).status == ask(*request, Authorization="Bearer é").status == 401
        assert ask(*request, Authorization=f"Bearer {TOKEN}").status == 200


def test_an_open_address_needs_a_token(command, monkeypatch):
    monkeypatch.delenv("FACTLINK_TOKEN", raising=False)
    monkeypatch.setattr("socket.create_server", None)
    result = command("serve", "--host=0.0.0.0")
    assert result.status == 1 and "FACTLINK_TOKEN" in result.err


def test_an_update_of_the_kb_shows_at_once(serve, served_kb, jsonl):
    ask, body = serve(), {"texts": ["Ilse Brandvold was born in Warsaw."]}
    assert facts(ask("/extract", body)) == [[]]
    add_entities(served_kb, [jsonl("e.jsonl", [{"id": "Q5", "name": "Ilse Brandvold"}])])
    assert facts(ask("/extract", body)) == [[("Q5", "Q270")]]
    (found,) = ask("/kb/search?text=brandvold").json["entities"]
    assert found["link"] == "https://www.wikidata.org/wiki/Q5"
    remove_entities(served_kb, ["Q5"])
    assert facts(ask("/extract", body)) == [[]]


def test_the_api_page_loads_nothing_from_outside(serve):
    ask = serve()
    assert b"swagger-ui" in ask("/docs").body and b"//" not in ask("/docs").body
    paths = {path for path in ask("/openapi.json").json["paths"] if "/review/" not in path}
    assert paths == {"/extract", "/kb/search", "/health"}


def test_only_the_pages_own_files_are_served(serve):
    ask = serve()
    assert "script-src 'self'; style-src 'self';" in ask("/").headers["Content-Security-Policy"]
    assert ask("/page/work/corpus.js").headers.get_content_type() == "text/javascript"
    assert ask("/page/../app.py").status == ask("/page/index.html").status == 404


@pytest.mark.slow
def test_the_command_passes_schemathesis_and_logs_nothing(process, tmp_path):
    assert facts(process("/extract", {"texts": [CURIE]})) == [[("Q7186", "Q270")]]
    # A relation's id or an IRI can fit the schema and still be refused.
    options = "--exclude-checks=positive_data_acceptance", "--max-examples=60", "--seed=0"
    words = [Path(sys.executable).with_name("schemathesis"), "run", f"{process.url}/openapi.json"]
    environment = os.environ | {"no_proxy": "127.0.0.1"}
    subprocess.run([*words, *options], cwd=tmp_path, env=environment, check=True)
    log, status = process.stop()
    assert log.startswith("Stopping") and (log.count("\n"), status) == (1, 0)


@pytest.mark.slow
def test_a_second_ctrl_c_stops_the_command_with_no_traceback(process):
    body = json.dumps({"texts": TEXTS * 100}).encode()
    with upload(process, body, len(body)):
        process("/health")
        assert process.stop(signal.SIGINT) == ("", 0)
