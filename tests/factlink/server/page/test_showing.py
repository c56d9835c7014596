import threading
import time
import zipfile

import pytest

pytestmark = pytest.mark.slow

TEXT = (
    "Odile Varenne was born in Warsaw. Marie Curie died in Paris. She likes Poland. Zeda left."
    "\n\n<script>alert(1)</script>"
)
MANY = " ".join(f"Zed{n} was born in Zedtown{n % 40}." for n in range(150))


def is_inside(inner, outer):
    a, b = inner.bounding_box(), outer.bounding_box()
    return all(
        b[at] - 1 <= a[at] and a[at] + a[size] <= b[at] + b[size] + 1
        for at, size in (("x", "width"), ("y", "height"))
    )


@pytest.mark.parametrize("width", [1280, 390])
def test_every_mention_is_marked_and_described_and_text_stays_text(visit, expect, width):
    user = visit(width)
    page = user.page
    user.paste(TEXT)
    expect(page.locator("#about")).to_have_text(
        "Model: small. Knowledge base: kb, with 495 entities."
    )
    assert page.inner_text("#marked") == TEXT
    names = ["Odile Varenne", "Warsaw", "Marie Curie", "Paris", "She", "Poland"]
    expect(page.locator("#marked .linked")).to_have_text(names)
    expect(page.locator("#marked .new")).to_have_text(["Zeda"])
    expect(page.locator("#summary")).to_contain_text("2 facts. A lower score shows 1 more.")
    for place in ("#marked mark", "#facts .end", "#view .node"):
        page.locator(place, has_text="Warsaw").click()
        expect(page.locator("#link-about")).to_contain_text("capital of Poland")
        expect(page.locator("#link a")).to_have_attribute(
            "href", "https://www.wikidata.org/wiki/Q270"
        )
        user.press("Escape")
        page.locator(place, has_text="Odile").press("Enter")
        expect(page.locator("#link-about")).to_have_text("<b>painter</b>")
        expect(page.locator("#link-name")).to_contain_text("<img src=x onerror=alert(1)>")
        assert page.locator("body :is(img, script), #link a").count() == 0 and not user.overflows()
        user.press("Escape")


def test_the_slider_and_the_downloads_run_no_model(visit, expect, model):
    user = visit()
    page = user.page
    user.paste(TEXT)
    expect(page.locator("#facts .score")).to_have_text(["0.90", "0.81"])
    for lowest, count in (("81", 2), ("82", 1), ("20", 3)):
        page.fill("#score", lowest)
        expect(page.locator("#facts li")).to_have_count(count)
    page.get_by_label("Reject").nth(1).click()
    page.fill("#text", "Something else.")
    for option in page.locator("#format option").all():
        page.select_option("#format", name := option.get_attribute("value"))
        path = user.download("#download")
        body = (
            zipfile.ZipFile(path).read("relationships.csv")
            if name == "neo4j"
            else path.read_bytes()
        )
        assert b"P19" in body and b"P27" in body and b"P20" not in body
    assert model.read == [TEXT]


def test_with_no_server_the_result_stays_and_a_fault_is_in_sight_until_a_success(visit, expect):
    user = visit(390)
    page = user.page
    user.paste(TEXT)
    expect(page.locator("#view .node")).to_have_count(4)
    page.context.set_offline(True)
    page.fill("#score", "20")
    expect(page.locator("#facts li")).to_have_count(3)
    expect(page.locator("#graph-note")).to_contain_text("out of date")
    page.select_option("#format", "csv")
    page.click("#download")
    expect(page.locator("#status")).to_contain_text("The server does not answer")
    expect(page.locator("#status")).to_be_in_viewport(ratio=1)
    assert len(user.review()[0]["unsure"]) == 3
    page.click("#download")
    expect(page.locator("#status")).to_contain_text("The server does not answer")
    page.context.set_offline(False)
    user.download("#download")
    expect(page.locator("#status")).to_be_empty()


def test_a_text_that_is_too_large_is_told_in_the_users_words(visit, expect):
    user = visit(max_body=2000)
    user.open("long.txt", 500 * "Word ")
    expect(user.page.locator("#status")).to_contain_text(
        "Text long.txt has 3 KB, and this server reads 2 KB at once. Split the text"
    )


def test_long_work_shows_progress_and_can_be_cancelled_and_resumed(visit, expect, model):
    user, stopped = visit(), threading.Event()
    first, second = 6000 * "So. ", "One is here. Two is here. Three is here. Four is here."

    def stall(text, on_read):
        try:
            for _ in range(6000 if text == second else 0):
                on_read()
                time.sleep(0.01)
        except Exception:
            stopped.set()
            raise

    model.before = stall
    user.open("texts.jsonl", [{"text": first}, {"text": second}])
    expect(user.page.locator("#progress")).to_have_js_property("value", 1)
    user.page.click("#cancel")
    expect(user.page.locator("#status")).to_contain_text("Cancelled")
    assert stopped.wait(30) and model.read == [first]
    model.before = lambda *_: None
    with user.page.expect_response("**/extract"):
        user.page.get_by_text("Read 1 unread text").click()
    assert model.read == [first, second]


def test_a_long_text_has_pages_that_hold_all_of_it(visit, expect):
    user, text = visit(), "\U0001f642 ".join(3 * [MANY]).replace("Zed", "Zed_", 300)
    page, shown, facts = user.page, "", 0
    page.check("#new")
    user.paste(text)
    for number in (1, 2, 3):
        expect(page.locator("#page")).to_have_text(f"Page {number} of 3")
        shown, facts = (
            shown + page.text_content("#marked"),
            facts + page.locator("#facts li").count(),
        )
        user.press("n")
    assert (shown, facts) == (text, 300)


@pytest.mark.parametrize("width", [1280, 390])
def test_a_graph_of_150_facts_fits_zooms_and_pans_in_the_page_and_in_the_export(
    visit, expect, width
):
    user = visit(width)
    page = user.page
    page.check("#new")
    user.paste(MANY)
    view, picture = page.locator("#view"), page.locator("#view svg")
    expect(page.locator("#view .edge")).to_have_count(150)
    assert is_inside(picture, view) and not user.overflows()
    for _ in range(9):
        page.press("#zoom-in", "Enter")
    assert picture.bounding_box()["width"] >= float(picture.get_attribute("width"))
    view.hover()
    before, box = picture.bounding_box(), view.bounding_box()
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 2 - 60, box["y"] + box["height"] / 2, steps=3)
    page.mouse.up()
    assert picture.bounding_box()["x"] == pytest.approx(before["x"] - 60, abs=2)
    assert not user.overflows() and not page.is_visible("#link")
    page.click("#zoom-fit")
    assert is_inside(picture, view)

    page.select_option("#format", "html")
    exported = page.context.new_page()
    exported.set_content(user.download("#download").read_text("utf-8"))
    view, picture = exported.locator(".view"), exported.locator("svg")
    assert is_inside(picture, view) and view.bounding_box()["height"] <= 800
    exported.get_by_label("100%").check()
    assert picture.bounding_box()["width"] == float(picture.get_attribute("width"))
    assert exported.evaluate("document.documentElement.scrollWidth") <= width


def test_the_page_asks_for_the_token(visit, expect):
    user = visit(token="a long enough secret")
    user.page.click("#extract")
    expect(user.page.locator("#status")).to_have_text("The token is missing or wrong.")
    user.page.fill("#token", "a long enough secret")
    user.paste(TEXT)
    expect(user.page.locator("#facts li")).to_have_count(2)
    expect(user.page.locator("#about")).to_contain_text("Model: small.")


def test_the_api_pages_own_example_gives_a_fact(visit, expect):
    page = visit().page
    page.get_by_role("link", name="API").click()
    page.get_by_text("/extract", exact=True).click()
    page.get_by_role("button", name="Try it out").click()
    with page.expect_response("**/extract") as answer:
        page.get_by_role("button", name="Execute").click()
    assert [t["tail"] for t in answer.value.json()["documents"][0]["triples"]] == ["Q270"]
