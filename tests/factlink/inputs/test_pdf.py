import pytest

from factlink.inputs.pdf import read_pdf
from factlink_core.errors import FactlinkError
from factlink_core.text.sentences import split_sentences

SCAN = "q 612 0 0 792 0 0 cm /Image Do Q "


def sentences(document):
    text = document.readable
    return [" ".join(text[a:b].split()) for a, b in split_sentences(text)]


def test_each_page_has_its_start(pdf, caplog):
    document = read_pdf(pdf(["Zoë left", "for Arden."], ["Bo stayed."]), "a.pdf")
    assert (document.text, document.pages) == ("Zoë left\nfor Arden.\fBo stayed.", (0, 20))
    assert not caplog.text


def test_a_hyphen_at_a_line_end_is_as_it_was_printed(pdf):
    assert read_pdf(pdf(["born in War-", "saw."]), "a.pdf").text == "born in War-\nsaw."


@pytest.mark.parametrize(("turn", "on_page"), [("", ""), ("0 1 -1 0 790 0 cm", "/Rotate 90")])
def test_a_heading_and_a_paragraph_end_where_the_layout_says(pdf, turn, on_page):
    page = f"{turn} BT 12 TL 72 700 Td /F 16 Tf (Ada Moss)' /F 10 Tf (Ada was born in)' "
    page += "(Arden in)' (May)' 0 -12 Td (Bo left.)' ET"
    document = read_pdf(pdf(page, on_page=on_page), "a.pdf")
    assert document.text == "Ada Moss\n\nAda was born in\nArden in\nMay\n\nBo left."


def test_a_footnotes_number_does_not_join_a_name_or_a_year(pdf):
    mark = "/F 6 Tf 3 Ts (2) Tj /F 10 Tf 0 Ts"
    page = f"BT /F 10 Tf 72 700 Td (In 1867) Tj {mark} ( B52 left Arden) Tj {mark} ET"
    assert read_pdf(pdf(page), "a.pdf").text == "In 1867 2 B52 left Arden 2"


def test_a_sentence_goes_on_past_a_page_number_and_a_running_header(pdf):
    pages = [
        ["Lives of 2020, sheet 7", "Ada was born in", "- 1 -"],
        ["Lives of 2020, sheet 8", "Arden.", "- 2 -"],
    ]
    document = read_pdf(pdf(*pages), "a.pdf")
    assert sentences(document) == ["Lives of 2020, sheet 7 Ada was born in Arden."]
    assert document.text == "\f".join(map("\n".join, pages))
    assert len(document.readable) == len(document.text)


def test_a_footer_may_be_drawn_first_with_the_header(pdf):
    pages = ["Page 1", "Lives", "Ada was born in"], ["Page 2", "Lives", "Arden."]
    assert sentences(read_pdf(pdf(*pages), "a.pdf")) == ["Lives Ada was born in Arden."]


@pytest.mark.parametrize(
    "pages",
    [
        [["Ada left.", "Bo left in 1901."], ["Ada left.", "Bo left in 1902."]],
        [["Ada left in", "1901"], ["Bo left in", "1950"]],
        [["Ada", "left", "Arden"], ["Bo", "left", "Brill"]],
        [["Arden", "a"], ["b", "c"], ["d", "e"], ["Arden", "f"]],
    ],
)
def test_lines_that_only_look_alike_are_read(pdf, pages):
    document = read_pdf(pdf(*pages), "a.pdf")
    assert document.readable.split() == document.text.split()


@pytest.mark.parametrize(("turn", "on_page"), [("", ""), ("0 1 -1 0 790 0 cm", "/Rotate 90")])
def test_a_title_or_a_line_amid_the_page_is_read_though_it_repeats(pdf, turn, on_page):
    def page(number, name):
        title = f"/F 20 Tf (Apollo {10 + number})' /F 10 Tf"
        return f"{turn} BT 24 TL 72 760 Td {title} 0 -250 Td ({name})' (Born in Ohio)' ET"

    document = read_pdf(pdf(page(1, "Ada"), page(2, "Bo"), on_page=on_page), "a.pdf")
    assert document.readable.split() == document.text.split() and "Apollo 12" in document.text


def test_a_papers_header_and_the_number_at_its_foot_are_not_read(pdf):
    def page(number, line):
        return f"BT /F 10 Tf 12 TL 72 760 Td (Moss et al.)' ({line})' 0 -690 Td ({number})' ET"

    document = read_pdf(pdf(page(1, "Ada was born in"), page(2, "Arden.")), "a.pdf")
    assert " ".join(document.readable.split()) == "Moss et al. Ada was born in Arden."


@pytest.mark.parametrize(("font", "text"), [("ABCDEF+SymbolMT", "β"), ("Wingdings", "\uf062")])
def test_a_greek_letter_of_the_symbol_font_is_that_letter(pdf, font, text):
    letters = "1 beginbfchar <62> <F062> endbfchar"
    parts = {"more": [f"<</Length {len(letters)}>>stream\n{letters}\nendstream"]}
    content = pdf(["b"], in_font=f"/Subtype/TrueType/BaseFont/{font}/ToUnicode 5 0 R", **parts)
    assert read_pdf(content, "a.pdf").text == text


def test_the_pages_that_are_scans_are_named(pdf, caplog):
    stamped = f"{SCAN} BT /F 8 Tf 9 9 Td (Archive copy) Tj ET"
    recognised = f"{SCAN} BT 3 Tr /F 4 Tf 9 700 Td ({'Bo left. ' * 30}) Tj ET"
    document = read_pdf(pdf(["Ada left."], SCAN, stamped, recognised, SCAN), "a.pdf")
    assert "a.pdf: each of the pages 2-3, 5 has little or no text" in caplog.text
    assert len(document.pages) == 5 and document.text.count("Bo left.") == 30


def test_a_font_with_no_letters_is_reported(pdf, caplog):
    info = "/CIDSystemInfo<</Registry(Adobe)/Ordering(Identity)/Supplement 0>>"
    font = "/Subtype/Type0/BaseFont/X/Encoding/Identity-H/DescendantFonts[5 0 R]"
    inner = f"<</Type/Font/Subtype/CIDFontType2/BaseFont/X{info}>>"
    read_pdf(pdf("BT /F 10 Tf 72 700 Td <002400470044> Tj ET", in_font=font, more=[inner]), "a.pdf")
    assert "page 1 has a font that does not say what its letters are" in caplog.text


def test_comments_and_filled_fields_are_read(pdf):
    more = [
        "<</Subtype/FreeText/Rect[0 0 9 9]/Contents(Bo left.)>>",
        "<</Subtype/Widget/Rect[0 0 9 9]/Parent 7 0 R>>",
        "<</FT/Tx/T(town)/V(Arden)/Kids[6 0 R]>>",
        "<</Subtype/Widget/Rect[0 0 9 9]/FT/Btn/T(tick)/V/Off>>",
    ]
    parts = {"on_page": "/Annots[5 0 R 6 0 R 8 0 R]", "more": more}
    content = pdf(["Town:"], in_catalog="/AcroForm<</Fields[7 0 R 8 0 R]>>", **parts)
    assert read_pdf(content, "a.pdf").text == "Town:\n\nBo left.\n\nArden"


def test_an_attachment_and_a_missing_end_are_reported(pdf, caplog):
    attached = "/Names<</EmbeddedFiles<</Names[(b.txt)<</Type/Filespec/F(b.txt)>>]>>>>"
    content = pdf(["Ada left."], in_catalog=attached)
    assert read_pdf(content[: content.index(b"startxref")], "a.pdf").text == "Ada left."
    assert "files are attached" in caplog.text and "cut off" in caplog.text


def test_a_pdf_that_gives_no_text_says_why(pdf):
    locked = f"/ID[(a)(a)]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O({'o' * 32})/U({'u' * 32})>>"
    for content, cause in [
        (pdf(SCAN, SCAN), "has no text: it is a scan"),
        (pdf(["Ada left."], in_trailer=locked), "is encrypted"),
        (pdf(["Wait"], in_catalog="/NeedsRendering true/AcroForm<</XFA[]>>"), "an XFA form"),
        (pdf(["Ada left."])[:60], "damaged"),
        (b"<html>Please log in</html>", "no PDF at all"),
        (b"", "no PDF at all"),
    ]:
        with pytest.raises(FactlinkError, match=rf"^a\.pdf: .*{cause}"):
            read_pdf(content, "a.pdf")
