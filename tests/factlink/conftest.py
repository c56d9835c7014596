import io

import pytest


def pdf_bytes(*pages, on_page="", in_catalog="", in_trailer="", in_font="", more=()):
    """A page is a list of lines, or a content stream. `more` are the objects from number 5."""
    kids = " ".join(f"{5 + len(more) + 2 * n} 0 R" for n in range(len(pages)))
    image = "/Subtype/Image/Width 1/Height 1/ColorSpace/DeviceGray/BitsPerComponent 8"
    objects = [
        f"<</Type/Catalog/Pages 2 0 R{in_catalog}>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>",
        f"<</Type/Font{in_font or '/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding'}>>",
        f"<<{image}/Length 1>>stream\nx\nendstream",
        *more,
    ]
    for page in pages:
        if not isinstance(page, str):
            page = "BT /F 10 Tf 12 TL 72 720 Td " + "".join(f"({line})' " for line in page) + "ET"
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents {len(objects) + 2} 0 R"
            f"/Resources<</Font<</F 3 0 R>>/XObject<</Image 4 0 R>>>>{on_page}>>",
            f"<</Length {len(page)}>>stream\n{page}\nendstream",
        ]
    body, table = "%PDF-1.7\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    trailer = f"trailer\n<</Size {len(objects) + 1}/Root 1 0 R{in_trailer}>>"
    return f"{body}{table}{trailer}\nstartxref\n{len(body)}\n%%EOF\n".encode("cp1252")


def word_bytes(*paragraphs, change=lambda _: None):
    import docx

    document, stream = docx.Document(), io.BytesIO()
    for paragraph in paragraphs:
        document.add_paragraph(paragraph)
    change(document)
    document.save(stream)
    return stream.getvalue()


@pytest.fixture
def pdf():
    return pdf_bytes


@pytest.fixture
def word():
    return word_bytes
