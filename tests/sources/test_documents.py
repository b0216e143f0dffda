import io
import sys
import zipfile

import docx
import pytest
from docx.oxml.ns import nsdecls
from pypdf import PdfWriter
from pypdf.annotations import Text
from pypdf.generic import (
    ArrayObject,
    DecodedStreamObject,
    DictionaryObject,
    NameObject,
    TextStringObject,
)
from word_files import SAVED, run, saved, word

from context_agent import InputError
from context_agent.sources import documents
from context_agent.sources import pdf as pdf_reader
from context_agent.sources.reading import read_source
from context_agent.sources.word import reading as word_reader

RTF = rb"{\rtf1\ansi Within {\deleted 30}14 days.}"


def mapping(**entries):
    return DictionaryObject({NameObject(f"/{key}"): value for key, value in entries.items()})


def pdf(*texts, password=None, typed=None):
    writer = PdfWriter()
    font = mapping(Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    for text in texts:
        page, content = writer.add_blank_page(200, 200), DecodedStreamObject()
        content.set_data(f"BT /F1 12 Tf 10 100 Td ({text}) Tj ET".encode())
        page.update(mapping(Resources=mapping(Font=mapping(F1=font))))
        page.replace_contents(content)
    if typed:
        field = mapping(
            FT=NameObject("/Tx"), T=TextStringObject("Height"), V=TextStringObject(typed)
        )
        writer.root_object.update(
            mapping(AcroForm=mapping(Fields=ArrayObject([writer._add_object(field)])))
        )
    if password is not None:
        writer.encrypt(password, "owner", algorithm="AES-128")
    return saved(writer.write)


def archive(name):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as parts:
        parts.writestr(name, "<a/>")
    return file.getvalue()


async def test_a_pdf_has_its_pages_and_form_and_names_the_pages_without_text(read_file):
    source = await read_file("a.pdf", pdf("One", "", "", "Four", "", typed="9 m"))
    assert source.text == "[Page 1]\nOne\n\n[Page 4]\nFour\n\n[Form fields]\nHeight: 9 m"
    assert source.left_out == "No text was found on pages 2-3, 5, which may be scanned."


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("download", pdf("One")),
        ("a.docx", pdf("One")),
        ("A.PDF", b"\xef\xbb\xbf\r\n" + pdf("One")),
        ("no-copying.pdf", pdf("One", password="")),
        ("a.pdf", word(run("One"))),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_the_content_decides_the_format(read_file, name, data):
    assert (await read_file(name, data)).text == "One"


async def test_a_url_may_give_a_document(site):
    site.pages["/get"] = pdf("One")
    assert (await read_source(f"{site.url}/get")).text == "One"


async def test_a_word_file_keeps_its_order_and_its_tables_columns(read_file):
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Draft"
    document.add_heading("Fees", 2)
    table = document.add_table(2, 3)
    table.cell(0, 0).merge(table.cell(0, 1)).text = "Work"
    table.cell(0, 2).text, table.cell(1, 2).text = "Fee", "40"
    document.add_paragraph("Pay first", "List Bullet")
    assert (await read_file("a.docx", saved(document.save))).text == (
        "## Fees\n\n| Work | ← | Fee |\n|  |  | 40 |\n\n- Pay first\n\n[header] Draft"
    )


async def test_a_word_file_reads_as_it_looks_with_changes_accepted(read_file):
    data = word(
        f"{run('Dose:')}<w:del>{run('50')}</w:del><w:ins>{run('5')}</w:ins>",
        run("10") + run("9", '<w:vertAlign w:val="superscript"/>') + run("no", "<w:vanish/>"),
        f"<w:sdt><w:sdtContent>{run('Typed')}</w:sdtContent></w:sdt>",
    )
    source = await read_file("a.docx", data)
    assert source.text == "Dose:5\n\n10^9\n\nTyped"
    assert source.left_out == "Left out: text that tracked changes delete, hidden text."


async def test_struck_text_and_a_fraction_are_not_read_as_plain_text(read_file):
    one, two = (f"<m:r><m:t>{digit}</m:t></m:r>" for digit in "12")
    half = f"<m:f><m:num>{one}</m:num><m:den>{two}</m:den></m:f>"
    data = word(
        run("5", "<w:strike/>") + run("0", "<w:strike/>") + run("5", '<w:strike w:val="0"/>'),
        *(f"<m:oMath {nsdecls('m')}>{inner}</m:oMath>" for inner in (one, half)),
    )
    source = await read_file("a.docx", data)
    assert (source.text, source.left_out) == ("~~50~~5\n\n1\n\n[equation]", "Left out: equations.")


@pytest.mark.parametrize(
    ("name", "data", "said"),
    [
        ("a.pdf", pdf("", ""), "may be a scan"),
        ("a.pdf", pdf("One", password="secret"), "is encrypted"),
        ("a.pdf", pdf("One")[:200], "cannot be read as a PDF"),
        ("a.pdf", b"<html>Sign in</html>", "neither a PDF nor a Word file"),
        ("a.pdf", b"", "neither a PDF nor a Word file"),
        ("a.docx", word(), "has no text"),
        ("a.docx", word(run("One"))[:900], "is damaged"),
        ("a.xlsx", archive("xl/workbook.xml"), "not a Word document"),
        ("a.odt", (SAVED / "leaflet.odt").read_bytes(), "is an OpenDocument file"),
        ("a.rtf", RTF, "Rich Text Format"),
        ("a.doc", RTF, "Rich Text Format"),
        ("a.txt", b"\xef\xbb\xbf\r\n" + RTF, "Rich Text Format"),
        ("a.doc", b"\xd0\xcf\x11\xe0 and so on", "old Office format"),
        ("a.docx", b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "is encrypted"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_a_document_that_cannot_be_read_says_why(read_file, name, data, said):
    with pytest.raises(InputError, match=f"^{name} .*{said}"):
        await read_file(name, data)


@pytest.mark.parametrize(
    ("module", "limit", "data"),
    [
        (documents, "MAX_BYTES", pdf("One")),
        (documents, "MAX_CHARACTERS", word(run("One"))),
        (pdf_reader, "MAX_CHARACTERS", pdf("One")),
        (pdf_reader, "MAX_PAGES", pdf("One", "Two")),
        (word_reader, "MAX_XML", word(run("One"))),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_a_document_past_a_limit_is_refused(read_file, monkeypatch, module, limit, data):
    monkeypatch.setattr(module, limit, 1)
    with pytest.raises(InputError, match="Give a part of it"):
        await read_file("a.pdf", data)


async def test_a_missing_extra_is_named(read_file, monkeypatch):
    monkeypatch.setitem(sys.modules, "context_agent.sources.pdf", None)
    with pytest.raises(InputError, match="needs the 'documents' extra"):
        await read_file("a.pdf", pdf("One"))


@pytest.mark.parametrize(("name", "said"), [("gone.txt", "does not exist"), ("", "is a folder")])
async def test_a_path_that_is_no_file_says_so(tmp_path, name, said):
    with pytest.raises(InputError, match=said):
        await read_source(str(tmp_path / name))


def test_a_pdf_as_input_is_material_and_its_gaps_are_shown(cli, server, tmp_path):
    (tmp_path / "a.pdf").write_bytes(pdf("Plums cost 4711 cents.", ""))
    ran = cli("Improve this advert", "-i", "a.pdf")
    assert (ran.code, "No text was found on page 2" in ran.err) == (0, True)
    assert "4711" in server.of("generator")[0].tag("material")
    assert cli("Improve this advert", "-i", "a.pdf", "--input-role", "draft").code == 2


def test_rtf_is_refused_from_a_file_or_a_pipe(cli, server, tmp_path):
    (tmp_path / "a.rtf").write_bytes(RTF)
    assert "Rich Text Format" in cli("Improve this advert", "-i", "a.rtf").err
    assert "is a document" in cli("Improve this advert", "-i", "-", stdin=RTF).err
    assert server.calls == []


def test_a_pdf_draft_gains_no_labels():
    draft = documents.parse_document(pdf("One", "Two", typed="9 m"), "a.pdf")
    assert draft.text == "One\n\nTwo\n\nHeight: 9 m"


def test_a_dose_in_a_pdf_table_stays_under_its_heading():
    leaflet = documents.read_document(SAVED / "leaflet.pdf")
    heading, aspirin = (
        line for line in leaflet.text.splitlines() if line.startswith(("Med", "As"))
    )
    assert abs(aspirin.index("75 mg") - heading.index("Evening")) <= 2
    assert leaflet.left_out == "The addresses of links on page 1 are left out."


def test_columns_of_prose_and_hebrew_keep_their_reading_order_and_the_cost_is_named():
    read = documents.read_document(SAVED / "columns.pdf")
    assert [line.split()[0] for line in read.text.splitlines()[:8]] == ["Left"] * 4 + ["Right"] * 4
    assert ("שלום עולם" in read.text, "sideways" in read.text) == (True, True)
    assert read.left_out == (
        "If there is a table on pages 1-3, its columns are lost. "
        "Raised or lowered digits on page 1 join the number before: 10⁹ reads as 109."
    )


async def test_a_turned_page_is_not_garbled(read_file):
    writer = PdfWriter(SAVED / "leaflet.pdf")
    writer.pages[0].rotate(90).transfer_rotation_to_content()
    source = await read_file("a.pdf", saved(writer.write))
    assert "Wash your hands." in source.text
    assert "table on page 1, its columns are lost" in source.left_out


async def test_a_comment_on_a_pdf_is_named(read_file):
    writer = PdfWriter(io.BytesIO(pdf("One")))
    writer.add_annotation(0, Text(rect=(0, 0, 9, 9), text="No, two"))
    source = await read_file("a.pdf", saved(writer.write))
    assert source.left_out == "Comments and marks on page 1 are left out."
