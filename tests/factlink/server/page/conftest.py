"""The page in Chromium. A few rules stand in for the model, so no test depends on its scores."""

import itertools
import json
import os
import re
import shutil
from types import SimpleNamespace

import pytest

from factlink import Triple

IDS = {
    "Marie Curie": "Q7186",
    "She": "Q7186",
    "Warsaw": "Q270",
    "Paris": "Q90",
    "Poland": "Q36",
    "Ulm": "Q3012",
    "Albert Einstein": "Q937",
    "Odile Varenne": "javascript:alert(1)",
}
RULES = {
    " was born in ": ("P19", "place of birth", 0.9),
    " died in ": ("P20", "place of death", 0.8179),
    " visited ": ("P551", "residence", 0.52),
    " likes ": ("P27", "country of citizenship", 0.2),
}


def by_rules(document, kb, min_score, new_entities):
    text, mentions, triples = document.text, [], []
    for found in re.finditer("|".join([*IDS, r"Zed\w*"]), text):
        mentions.append((IDS.get(found[0], f"new:{found[0].lower()}"), found.span()))
    for ends in itertools.pairwise(mentions):
        (head, one), (tail, other) = ends
        relation, name, score = RULES.get(text[one[1] : other[0]], ("", "", -1))
        if score >= min_score and (new_entities or (head in kb and tail in kb)):
            first, second = (kb[id_].name if id_ in kb else text[a:b] for id_, (a, b) in ends)
            triples.append(Triple(head, relation, tail, one, other, score, first, name, second))
    return document.with_triples(triples, mentions)


@pytest.fixture
def model(extractor, monkeypatch):
    """`read` holds each text that it has read. `before` is called with each, and `on_read`."""
    own = SimpleNamespace(read=[], before=lambda text, on_read: None)

    def extract(documents, min_score, *, new_entities, on_read):
        for document in documents:
            own.before(document.text, on_read)
            own.read.append(document.text)
            yield by_rules(document, extractor.kb, min_score, new_entities)

    monkeypatch.setattr(extractor, "extract", extract)
    monkeypatch.setattr(type(extractor), "threshold", 0.5)
    return own


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (path := os.environ.get("CHROMIUM") or shutil.which("chromium")):
        pytest.skip("Chromium is neither on PATH nor named by CHROMIUM")
    playwright.expect.set_options(timeout=30_000)
    with playwright.sync_playwright() as driver:
        only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield driver.chromium.launch(executable_path=path, args=[only_loopback, "--disable-quic"])


@pytest.fixture
def expect(browser):
    return pytest.importorskip("playwright.sync_api").expect


class User:
    """What the tests do again and again."""

    def __init__(self, page, server, questions):
        self.page, self.server, self.questions = page, server, questions

    def paste(self, text):
        self.page.fill("#text", text)
        with self.page.expect_response("**/extract"):
            self.page.press("#text", "Control+Enter")
        self.page.locator("#review :focus").wait_for()

    def open(self, name, content):
        if isinstance(content, list):
            content = "".join(json.dumps(line) + "\n" for line in content)
        buffer = content.encode() if isinstance(content, str) else content
        self.page.set_input_files("#files", {"name": name, "mimeType": "", "buffer": buffer})

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def tab_to(self, selector, key="Tab"):
        for _ in range(30):
            if self.page.locator(f"{selector}:focus").count():
                return
            self.press(key)
        pytest.fail(f"{key} does not reach {selector}")

    def download(self, button):
        with self.page.expect_download() as download:
            self.page.press(button, "Enter")
        return download.value.path()

    def review(self):
        return list(map(json.loads, self.download("#save").read_text("utf-8").splitlines()))

    def overflows(self):
        return self.page.evaluate("document.documentElement.scrollWidth > innerWidth")


@pytest.fixture
def visit(browser, serve, model):
    """It fails the test on a script error, an alert, a breach of policy, or a foreign request."""
    faults = []

    def start(width=1280, **rules):
        server, questions = serve(**rules), []
        page = browser.new_context(viewport={"width": width, "height": 800}).new_page()

        def on_dialog(dialog):
            (questions if dialog.type == "confirm" else faults).append(dialog.message)
            dialog.accept()

        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", on_dialog)
        page.on("console", lambda m: "Content Security" in m.text and faults.append(m.text))
        page.on("request", lambda r: server.url in r.url or faults.append(r.url))
        page.goto(server.url)
        page.locator("#token" if "token" in rules else "#about:not(:empty)").wait_for()
        return User(page, server, questions)

    yield start
    for context in browser.contexts:
        context.close()
    assert not faults
