import json
import threading

import pytest

from reader_jax.training.lessons import parse_lesson

pytestmark = pytest.mark.slow

LIFE = (
    "\U0001f642 Marie Curie was born in Paris. She died in Ulm. She visited Poland. "
    "She wed pierre curie on 26 July 1895."
)


def words(line, status):
    """Each triple's ids, with the words at its spans."""
    text = line["text"]
    return [
        (
            t["head"],
            t["relation"],
            t["tail"],
            *(text[slice(*t[k])] for k in ("head_span", "tail_span")),
        )
        for t in line[status]
    ]


@pytest.mark.parametrize("width", [1280, 390])
def test_a_whole_review_by_keyboard(visit, expect, width):
    user = visit(width)
    page, type_ = user.page, user.page.keyboard.type
    user.tab_to("#text")
    user.press("Control+A")
    page.keyboard.insert_text(LIFE)
    user.press("Tab", "Enter")
    expect(page.locator("#facts li:focus")).to_contain_text("place of birth")

    user.press("t")
    expect(page.locator("#link")).to_contain_text("capital of France")
    type_("warsaw")
    user.press("Enter")
    expect(page.locator("#choices :focus")).to_contain_text("Q270")
    assert not user.overflows()
    user.press("Enter", "ArrowDown", "r", "a", "u")
    expect(page.locator("#facts li")).to_have_class(["accepted", "rejected", "chosen"])

    user.press("m")
    type_("Pierre Curie")
    user.press("Enter")
    expect(page.locator("#query:focus")).to_have_value("pierre curie")
    user.press("Escape", "m")
    type_("26 July 1895")
    user.press("Tab", "Tab", "ArrowDown", "Tab", "Enter")
    expect(page.locator("#marked mark.value")).to_have_text("26 July 1895")
    for relation, tail in (("spouse", "pierre"), ("P20", "26")):
        user.press("f")
        type_("Marie")
        user.press("Tab")
        type_(relation)
        expect(page.locator("#relations :checked")).to_contain_text(relation)
        user.tab_to("#tail")
        type_(tail)
        user.press("Tab", "Enter")
    expect(page.locator("#summary")).to_contain_text("5 facts, 4 reviewed.")
    user.tab_to("#complete")
    user.press("Space")
    user.tab_to("#save")

    [line] = user.review()
    assert words(line, "triples") == [
        ("Q7186", "P19", "Q270", "Marie Curie", "Paris"),
        ("Q7186", "P26", "new:pierre_curie", "Marie Curie", "pierre curie"),
        ("Q7186", "P20", "1895-07-26", "Marie Curie", "26 July 1895"),
    ]
    assert line["triples"][2]["tail_type"] == "date" and line["complete"]
    assert words(line, "denied") == [("Q7186", "P20", "Q3012", "She", "Ulm")]
    assert words(line, "unsure") == [("Q7186", "P551", "Q36", "She", "Poland")]
    assert line["mentions"][1] == {"entity": "Q270", "span": [26, 31]}
    claims = parse_lesson(line, "review:1", None).claims
    assert all(claim.pairs for claim in claims)
    assert sorted(c.status for c in claims) == ["denied", *3 * ["triples"], "unsure"]
    assert not user.overflows()


def test_the_work_outlasts_a_reload_and_its_file_restores_it(visit, expect, model):
    user = visit()
    user.paste(LIFE)
    user.press("a", "r")
    user.paste("Albert Einstein was born in Ulm.")
    saved = user.review()
    assert [line["reviewed"] for line in saved] == [True, False]
    assert parse_lesson(saved[1], "review:2", None).annotated == [((0, 32), ())]

    user.page.reload()
    expect(user.page.locator("#done")).to_have_text("1 of 2 texts reviewed.")
    assert user.review() == saved
    user.page.click("#clear")
    expect(user.page.locator("#review")).to_be_hidden()
    user.page.reload()
    user.open("review.jsonl", saved)
    expect(user.page.locator("#facts li")).to_have_class(["accepted", "rejected", "chosen"])
    assert user.review() == saved and len(model.read) == 2 and len(user.questions) == 1

    user.press("a")
    user.open("review.jsonl", saved)
    expect(user.page.locator("#facts .accepted")).to_have_count(1)
    assert "Replace your review of 1 text" in user.questions[1]


def test_a_second_tab_keeps_the_firsts_work(visit, expect):
    user = visit()
    user.paste(LIFE)
    other = user.page.context.new_page()
    other.goto(user.server.url)
    expect(other.locator("#facts li")).to_have_count(3)
    user.press("a")
    expect(other.locator("#facts .accepted")).to_have_count(1)
    other.get_by_label("Reject").last.click()
    expect(user.page.locator("#summary")).to_contain_text("2 reviewed")


def test_the_download_becomes_a_data_folder(visit, command, served_kb, bed_run, tmp_path):
    user = visit()
    for text in (LIFE, "Albert Einstein was born in Ulm."):
        user.paste(text)
        user.press("a")
    user.paste("Marie Curie died in Paris.")
    folder = tmp_path / "data"
    made = command("split", user.download("#save"), f"--kb={served_kb}", f"--output={folder}")
    assert "train: 1. In dev: 1." in made.err and "is reviewed: 1." in made.err
    assert command("check", folder, f"--checkpoint={bed_run}").status == 0


def test_a_pronoun_is_relinked_alone_and_a_rejection_does_not_follow_it(visit, expect):
    user = visit()
    user.paste("Marie Curie was born in Warsaw. Zeda left. She died in Ulm.")
    user.press("ArrowDown", "r")
    user.tab_to("#marked mark", "Shift+Tab")
    user.press("End", "ArrowLeft", "Enter")
    user.page.keyboard.type("Zeda")
    user.page.get_by_text("Another entity of this text.").click()
    [line] = user.review()
    assert [fact[0] for fact in words(line, "unsure")] == ["Q7186", "new:zeda"]
    assert not line["denied"] and not line["triples"]


def test_a_fact_is_accepted_at_one_pair_and_rejected_at_all(visit, expect):
    user = visit()
    user.paste("Marie Curie died in Ulm. She died in Ulm.")
    expect(user.page.locator("#facts li")).to_have_count(1)
    for key, counts in (("r", [0, 2, 0]), ("a", [1, 0, 0])):
        user.page.press("#facts li", key)
        [line] = user.review()
        assert [len(line[status]) for status in ("triples", "denied", "unsure")] == counts


def test_a_fact_stays_accepted_at_one_pair_when_it_is_added_at_another(visit, expect):
    user = visit()
    user.paste("Marie Curie died in Ulm. She never left Ulm.")
    user.press("a", "f")
    user.page.select_option("#head", "2")
    user.page.select_option("#relations", "P20")
    user.page.select_option("#tail", "3")
    user.page.click("#adding .main")
    assert [fact[3] for fact in words(user.review()[0], "triples")] == ["Marie Curie", "She"]


def test_a_fact_that_is_relinked_into_a_rejected_one_is_rejected_everywhere(visit, expect):
    user = visit()
    user.paste("Marie Curie died in Paris. She died in Ulm.")
    user.press("ArrowDown", "r")
    user.page.locator("#marked mark", has_text="Paris").click()
    user.page.fill("#query", "Ulm")
    user.page.locator("#choices button", has_text="Q3012").click()
    expect(user.page.locator("#facts li")).to_have_class(["rejected chosen"])
    assert json.loads(user.download("#download").read_text("utf-8"))["triples"] == []


def test_hidden_facts_about_new_names_are_unsure_and_show_with_no_second_run(visit, expect, model):
    user = visit()
    user.paste("Marie Curie died in Ulm. Zeda was born in Paris.")
    user.press("r")
    assert words(user.review()[0], "unsure") == [("new:zeda", "P19", "Q90", "Zeda", "Paris")]
    assert b"P19" not in user.download("#download").read_bytes()
    expect(user.page.locator("#summary")).to_contain_text("1 of 4. Tick the box above for 1 fact")
    user.page.check("#new")
    expect(user.page.locator("#facts li")).to_have_class(["rejected chosen", ""])
    assert len(model.read) == 1


def test_a_model_that_takes_no_new_entities_is_asked_for_none(visit, extractor, monkeypatch):
    monkeypatch.setattr(extractor, "takes_new_entities", False)
    user = visit()
    user.paste("Zeda was born in Paris.")
    assert user.review()[0]["unsure"] == []


def test_a_file_with_no_decisions_adds_its_facts_and_keeps_the_reviewers(visit, expect, model):
    user, line = visit(), {"id": "a", "text": "Marie Curie died in Ulm. She visited Poland."}
    fact = {"head": "Q7186", "relation": "P19", "tail": "Q3012", "score": 0.7}
    fact |= {"head_span": [0, 11], "tail_span": [20, 23]}
    user.open("facts.jsonl", [line | {"triples": [fact]}])
    user.page.press("#facts li", "r")
    user.open("facts.jsonl", [line | {"triples": [fact, fact | {"relation": "P551"}]}])
    expect(user.page.locator("#facts li")).to_have_class(["rejected chosen", ""])
    user.open("texts.jsonl", [line])
    expect(user.page.locator("#facts li")).to_have_count(3)
    [saved] = user.review()
    assert [t["relation"] for t in saved["denied"] + saved["unsure"]] == ["P19", "P20", "P551"]
    assert not user.questions


def test_a_corpus_keeps_its_long_ids_and_its_texts_with_no_fact(visit, expect):
    user, fact = visit(), {"head": "Q7186", "relation": "P19", "tail": "Q270"}
    empty = {"id": 1234567890123456789, "text": "It rained.", "triples": []}
    user.open("train.jsonl", [{"id": 7, "text": "Curie of Warsaw.", "triples": [fact]}, empty])
    expect(user.page.locator("#review")).to_be_visible()
    found = [(line["id"], line["reviewed"], line.get("annotated")) for line in user.review()]
    assert found == [(7, True, None), ("1234567890123456789", True, None)]


def test_marked_words_get_the_models_id_and_keep_their_accents(visit, expect):
    user = visit()
    user.paste("Marie Curie met Zo\xeb and Zoe\u0308.")
    user.press("m")
    user.page.fill("#words", "Zoe")
    expect(user.page.locator("#where option")).to_have_count(0)
    user.page.fill("#words", "Zo\xeb")
    user.press("Enter")
    expect(user.page.locator("#link-name")).to_contain_text("new:zoe")


def test_a_refusal_to_store_stays_in_sight_until_the_text_is_stored(visit, expect):
    user = visit(390)
    page = user.page
    page.evaluate(
        """() => {
          const { put } = IDBObjectStore.prototype;
          window.isFull = true;
          IDBObjectStore.prototype.put = function (value) {
            if (isFull) throw new DOMException("", "QuotaExceededError");
            return put.call(this, value);
          };
        }"""
    )
    is_held = "!dispatchEvent(new Event('beforeunload', {cancelable: true}))"
    user.paste(LIFE)
    user.review()
    expect(page.locator("#notice")).to_contain_text("could not save 1 text")
    expect(page.locator("#unsaved")).to_be_in_viewport(ratio=1)
    assert page.evaluate(is_held) and not user.overflows()
    page.evaluate("isFull = false")
    page.press("#facts li", "a")
    expect(page.locator("#unsaved")).to_be_hidden()
    assert not page.evaluate(is_held)


def test_the_end_of_a_reading_takes_neither_the_focus_nor_the_text_away(visit, expect, model):
    user, may_end = visit(), threading.Event()
    page, model.before = user.page, lambda *_: may_end.wait(30)
    page.fill("#text", LIFE)
    user.press("Control+Enter", "Space")
    may_end.set()
    expect(page.locator("#facts li")).to_have_count(3)
    page.keyboard.type("rare")
    expect(page.locator("#text")).to_have_value(f"{LIFE} rare")

    may_end.clear()
    texts = {"sure": "She was born in Ulm.", "doubtful": "She visited Ulm."}
    user.open("texts.jsonl", [{"id": id_, "text": text} for id_, text in texts.items()])
    expect(page.locator("#name")).to_have_text("sure")
    page.click("#mark")
    may_end.set()
    expect(page.locator("#cancel")).to_be_hidden()
    assert page.inner_text("#name") == "sure" and page.is_visible("#marking")


def test_another_tab_replaces_no_text_and_leaves_no_dialog_on_one_that_it_removes(visit, expect):
    user = visit()
    user.paste(LIFE)
    other = user.page.context.new_page()
    other.goto(user.server.url)
    expect(other.locator("#facts li")).to_have_count(3)
    other.fill("#text", "Albert Einstein was born in Ulm.")
    other.click("#extract")
    expect(other.locator("#facts li")).to_have_count(1)
    expect(user.page.locator("#done")).to_have_text("0 of 2 texts reviewed.")
    user.press("f")
    other.click("#previous")
    other.click("#remove")
    expect(user.page.locator("#marked")).to_contain_text("Einstein")
    assert not user.page.is_visible("#adding")


def test_an_output_opens_unreviewed_and_least_sure_first(visit, expect, extractor, model):
    user, ends = visit(), {"head": "Q7186", "relation": "P19", "tail": "Q270"}
    ends |= {"head_span": [0, 11], "tail_span": [15, 21]}
    lines = [
        {"ID": name, "Text": "Marie Curie of Warsaw.", "triples": [ends | {"score": score}]}
        for name, score in (("sure", 0.99), ("doubtful", 0.55), ("likely", 0.8))
    ]
    user.open("facts.jsonl", [*lines, {"id": "unread", "text": "Marie Curie died in Ulm."}])
    expect(user.page.locator("#facts li:focus")).to_be_visible()
    expect(user.page.locator("#cancel")).to_be_hidden()
    for name in ("doubtful", "likely", "unread", "sure"):
        expect(user.page.locator("#name")).to_have_text(name)
        user.press("n")
    assert model.read == ["Marie Curie died in Ulm."]
    assert [(len(line["triples"]), len(line["unsure"])) for line in user.review()] == 4 * [(0, 1)]


def test_a_bad_file_names_its_line_and_opens_nothing(visit, expect):
    user, good = visit(), json.dumps({"text": "Fine."})
    far = {"head": "a", "relation": "r", "tail": "b", "head_span": [0, 9]}
    for name, content, cause in (
        ("a.jsonl", f"{good}\r\n\r\n{{", "a.jsonl:3: This is not JSON"),
        ("a.jsonl", [{"head": "a"}], 'a.jsonl:1: "text" is missing'),
        ("a.jsonl", [{"text": "Short", "triples": [far]}], '"head_span" does not fit'),
        ("a.jsonl", [{"text": "Short", "triples": [7]}], "An object was expected"),
        ("a.txt", "Caf\xe9".encode("latin-1"), "a.txt is not plain text in UTF-8"),
        ("a.csv", "id,text", "Run factlink extract on it"),
        ("a.txt", " \n", "a.txt is empty"),
    ):
        user.open(name, content)
        expect(user.page.locator("#status")).to_contain_text(cause)
        expect(user.page.locator("#review")).to_be_hidden()
    user.open("a.txt", "\ufeffAbout\r\nMarie Curie died in Ulm.")
    expect(user.page.locator("#facts li")).to_have_count(1)
    assert user.review()[0]["unsure"][0]["head_span"] == [7, 18]


def test_selected_words_replace_a_mention_that_was_cut_wrongly_in_its_facts_too(visit, expect):
    user = visit()
    user.paste(
        "\U0001f642 Ulm Minster is tall. Marie Curie died in Ulm Minster. Ulm Minster stands."
    )
    user.page.locator("#marked mark", has_text="Ulm").nth(1).evaluate(
        "(mark) => getSelection().setBaseAndExtent(mark.firstChild, 0, mark.nextSibling, 8)"
    )
    user.page.click("#mark")
    user.press("Enter")
    user.page.get_by_text("A new entity").click()
    [line] = user.review()
    assert words(line, "unsure") == [
        ("Q7186", "P20", "new:ulm_minster", "Marie Curie", "Ulm Minster")
    ]
    assert [m["entity"] for m in line["mentions"]] == ["Q3012", "Q7186", "new:ulm_minster", "Q3012"]
