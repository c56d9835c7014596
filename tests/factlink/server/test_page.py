import os
import shutil
import zipfile

import pytest

pytestmark = pytest.mark.slow

TEXT = "Odile Varenne was born in Warsaw. Marie Curie died in Paris.\n\n<script>alert(1)</script>"


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (path := os.environ.get("CHROMIUM") or shutil.which("chromium")):
        pytest.skip("Chromium is neither on PATH nor named by CHROMIUM")
    with playwright.sync_playwright() as driver:
        only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield driver.chromium.launch(executable_path=path, args=[only_loopback, "--disable-quic"])


@pytest.fixture
def open_page(browser, serve):
    """It fails the test on a script error, a dialog, or a request to another server."""
    faults = []

    def start(**rules):
        url, page = serve(**rules).url, browser.new_page(viewport={"width": 360, "height": 700})
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        page.on("request", lambda r: url in r.url or faults.append(r.url))
        page.goto(url)
        page.get_by_text("0.60").wait_for()
        return page

    yield start
    for context in browser.contexts:
        context.close()
    assert not faults


def test_by_keyboard_on_a_narrow_screen(open_page):
    page = open_page()
    for key in ("Tab", "Tab", "Control+A"):
        page.keyboard.press(key)
    page.keyboard.insert_text(TEXT)
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    page.get_by_text("2 facts.").wait_for()
    assert page.inner_text(".text") == TEXT
    names = ["Odile Varenne", "Warsaw", "Marie Curie", "Paris"]
    assert page.locator("mark").all_inner_texts() == names
    assert page.locator("svg rect").count() == 4
    assert "<img src=x onerror=alert(1)>" in page.inner_text("tbody")
    assert "<b>painter</b>" in page.inner_text(".entities")
    assert page.locator("main :is(img, script)").count() == 0
    links = [link.get_attribute("href") for link in page.locator("main a").all()]
    assert links == [f"https://www.wikidata.org/wiki/{id_}" for id_ in ("Q270", "Q7186", "Q90")]
    assert page.evaluate("document.documentElement.scrollWidth") <= 360

    for key in ("Tab", "End"):
        page.keyboard.press(key)
    page.get_by_text("No facts.").wait_for()
    assert page.locator("mark, svg, tbody tr").count() == 0


def test_each_download_is_of_what_is_shown(open_page):
    page = open_page()
    page.click("#extract")
    page.locator("tbody tr").first.wait_for()
    page.fill("#text", "Something else.")
    for option in page.locator("#format option").all():
        page.select_option("#format", option.get_attribute("value"))
        with page.expect_download() as download:
            page.click("#download")
        path, is_zip = download.value.path(), download.value.suggested_filename.endswith(".zip")
        assert b"Q7186" in (
            zipfile.ZipFile(path).read("nodes.csv") if is_zip else path.read_bytes()
        )


def test_the_page_asks_for_the_token(open_page):
    page = open_page(token="a long enough secret")
    page.click("#extract")
    page.get_by_text("The token is missing or wrong.").wait_for()
    page.fill("#token", "a long enough secret")
    page.press("#text", "Control+Enter")
    page.locator("tbody tr").first.wait_for()
    assert "Marie Curie" in page.inner_text("tbody")
