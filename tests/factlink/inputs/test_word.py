import io
import zipfile

import pytest
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml

from factlink.inputs.word import read_word
from factlink_core.errors import FactlinkError

SPACES = (
    'xmlns="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
)
OLD = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(504)


def run(text, form=""):
    return f'<r><rPr>{form}</rPr><t xml:space="preserve">{text}</t></r>'


def attach(document, kind, content=""):
    blob = f"<{kind} {SPACES}>{content}</{kind}>".encode()
    part = Part(PackURI(f"/word/{kind}.xml"), "application/xml", blob, document.part.package)
    document.part.relate_to(part, RELATIONSHIP_TYPE.IMAGE.replace("image", kind))


def rezipped(content, old, new):
    with zipfile.ZipFile(io.BytesIO(content)) as source:
        with zipfile.ZipFile(stream := io.BytesIO(), "w") as target:
            for name in source.namelist():
                target.writestr(name, source.read(name).replace(old, new))
        return stream.getvalue()


def test_tables_notes_comments_headers_and_footers_are_read(word, caplog):
    def change(document):
        left, right = document.add_table(1, 2).rows[0].cells
        left.text, right.add_table(1, 1).cell(0, 0).text = "Cell", "Inner cell"
        document.add_comment(document.add_paragraph("Last").runs, "Comment")
        for section in document.sections[0], document.add_section():
            section.header.is_linked_to_previous = False
            section.header.paragraphs[0].text = "Header"
        document.sections[0].first_page_footer.paragraphs[0].text = "Footer"
        attach(document, "footnotes", f"<footnote><p>{run('Footnote')}</p></footnote>")
        attach(document, "endnotes", f"<endnote><p>{run('Endnote')}</p></endnote>")

    assert read_word(word("First", change=change), "a.docx").text.split("\n\n") == [
        *("First", "Cell", "Inner cell", "Last"),
        *("Footnote", "Endnote", "Comment", "Header", "Footer"),
    ]
    assert not caplog.text


BOX = f"<txbxContent><p>{run('Box')}</p></txbxContent>"
RAISED = '<vertAlign w:val="superscript"/>'


@pytest.mark.parametrize(
    ("inner", "text"),
    [
        (f"{run('War')}{run('saw', '<b/>')}", "Warsaw"),
        (f"<hyperlink>{run('A')}</hyperlink><sdt><sdtContent>{run('B')}</sdtContent></sdt>", "AB"),
        (f"<ins>{run('new')}</ins><del><r><delText>old</delText><br/></r></del>.", "new"),
        (f"<moveFrom>{run('A')}</moveFrom>{run('B')}<moveTo>{run('A')}</moveTo>", "BA"),
        (f'{run("TNF-")}<r><sym w:font="Symbol" w:char="F061"/></r>', "TNF-\u03b1"),
        (f'{run("a")}<r><sym w:font="Wingdings" w:char="F061"/></r>{run("b")}', "a b"),
        (run("b\uf06d2", '<rFonts w:ascii="Symbol"/>') + run("b"), "βμ2b"),
        (f"<r><instrText>PAGE</instrText></r>{run('3')}", "3"),
        ("<r><t>a</t><tab/><t>b</t><br/><t>c</t><noBreakHyphen/><t>d</t></r>", "a\tb\nc-d"),
        (
            f"{run('Arden')}{run('2', RAISED)}{run(' on the 7')}{run('th', RAISED)}",
            "Arden 2 on the 7th",
        ),
        (
            f"{run('Ada ')}<r><mc:AlternateContent><mc:Choice>{BOX}</mc:Choice>"
            f"<mc:Fallback>{BOX}</mc:Fallback></mc:AlternateContent></r>{run('left')}",
            "Ada left\n\nBox",
        ),
    ],
)
def test_a_paragraph_reads_as_word_shows_it(word, inner, text):
    paragraph = parse_xml(f"<p {SPACES}>{inner}</p>")
    content = word(change=lambda document: document.element.body.insert(0, paragraph))
    assert read_word(content, "a.docx").text == text


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"schemas.openxmlformats.org/officeDocument/2006", b"purl.oclc.org/ooxml/officeDocument"),
        (
            b"schemas.openxmlformats.org/wordprocessingml/2006",
            b"purl.oclc.org/ooxml/wordprocessingml",
        ),
        (
            b"openxmlformats-officedocument.wordprocessingml.document",
            b"ms-word.document.macroEnabled",
        ),
    ],
)
def test_the_strict_form_and_a_file_with_macros_are_read(word, old, new):
    assert read_word(rezipped(word("Ada left."), old, new), "a.docx").text == "Ada left."


@pytest.mark.parametrize("target", [b"NULL", b"../NULL", b"#_top"])
def test_a_link_to_a_part_that_is_not_there_stops_nothing(word, target):
    content = word("Ada", change=lambda document: attach(document, "image"))
    broken = rezipped(content, b'Target="image.xml"', b'Target="%s"' % target)
    assert broken != rezipped(content, b"", b"") and read_word(broken, "a.docx").text == "Ada"


def test_what_is_embedded_and_not_read_is_reported(word, caplog):
    content = word("Ada", change=lambda own: [attach(own, kind) for kind in ("chart", "aFChunk")])
    assert read_word(content, "a.docx").text == "Ada"
    assert "a.docx: its charts and embedded files are not read" in caplog.text


def test_a_file_that_gives_no_text_says_why(word):
    for content, cause in [
        (OLD + "WordDocument".encode("utf-16-le"), r"old format of Office, such as \.doc"),
        (OLD + "EncryptedPackage".encode("utf-16-le"), "is encrypted"),
        (rb"{\rtf1 Ada}", "RTF"),
        (word(change=lambda document: attach(document, "image")), "pictures and no text"),
        (word("Ada")[:9000], "cut off"),
        (rezipped(word("Ada"), b"</w:body>", b""), "damaged"),
        (rezipped(word(), b"w:document", b"w:workbook"), "no Word file"),
    ]:
        with pytest.raises(FactlinkError, match=rf"^a\.docx: .*{cause}"):
            read_word(content, "a.docx")
