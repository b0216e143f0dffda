import pytest
from word_files import SAVED, run, word

from context_agent import read_source
from context_agent.sources.documents import parse_document, read_document

LEAFLET = r"""# Your medicines
Book at [our](https://example.org/book?a=1#top) site within 14 days.[^1]
1. Wash your hands.
2. Open the box.
    a) Check the date.
    b) Check the name.
Then:
3. Repeat step 2.
| Medicine | Morning | Evening |
| Aspirin |  | 75 mg |
| Iron \| zinc | 1 tablet |  |
| ↑ | with food | ← |
If you feel ill:
1. Call us.
- Café “Elm” is open.
[^1]: See [the terms](https://example.org/terms)."""


def lines(*paragraphs, numbering=""):
    return parse_document(word(*paragraphs, numbering=numbering), "a.docx").text.split("\n\n")


def numbering(*levels):
    """List 90, and list 91, which restarts it at 5."""
    defined = "".join(
        f'<w:lvl w:ilvl="{depth}"><w:start w:val="1"/><w:numFmt w:val="{kind}"/>'
        f'<w:lvlText w:val="{text}"/></w:lvl>'
        for depth, (kind, text) in enumerate(levels)
    )
    return (
        f'<w:abstractNum w:abstractNumId="90">{defined}</w:abstractNum>'
        '<w:num w:numId="90"><w:abstractNumId w:val="90"/></w:num>'
        '<w:num w:numId="91"><w:abstractNumId w:val="90"/>'
        '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="5"/></w:lvlOverride></w:num>'
    )


def item(text, depth=0, list_id=90, more=""):
    listed = f'<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{list_id}"/></w:numPr>'
    return f"<w:pPr>{listed}{more}</w:pPr>{run(text)}"


def field(instruction, shown="", form="", style=""):
    def mark(kind, inner=""):
        character = f'<w:fldChar w:fldCharType="{kind}">{inner}</w:fldChar>'
        return f"<w:r><w:rPr>{style}</w:rPr>{character}</w:r>"

    start = mark("begin", f"<w:ffData>{form}</w:ffData>")
    code = f"<w:r><w:instrText>{instruction}</w:instrText></w:r>"
    return start + code + mark("separate") + run(shown, style) + mark("end")


def test_a_draft_keeps_its_links_numbers_and_notes_and_gains_no_label():
    draft = read_document(SAVED / "leaflet.docx")
    assert draft.text.replace("\n\n", "\n") == LEAFLET
    assert draft.left_out == (
        "Left out: text that tracked changes delete, the header “Elm Clinic”, the footer “Page 2”."
    )


async def test_a_source_has_its_header_and_footer():
    source = await read_source(str(SAVED / "leaflet.docx"))
    assert source.text.endswith("\n\n[header] Elm Clinic\n\n[footer] Page 2")


def test_a_level_restarts_under_each_item_and_a_list_where_it_is_told_to():
    items = item("a"), item("b", 1), item("c"), item("d", 1), item("e", 0, 91), item("f", 0, 91)
    levels = numbering(("upperRoman", "Part %1"), ("decimalZero", "%1.%2"))
    assert lines(*items, numbering=levels) == (
        ["Part I a", "    I.01 b", "Part II c", "    II.01 d", "Part V e", "Part VI f"]
    )


def test_a_style_may_number_a_paragraph_and_a_heading_keeps_its_number():
    step = f'<w:pPr><w:pStyle w:val="ListNumber"/></w:pPr>{run("Go")}'
    heading = item("Fees", more='<w:pStyle w:val="Heading2"/>')
    assert lines(heading, step, step, numbering=numbering(("decimal", "§ %1"))) == (
        ["## § 1 Fees", "1. Go", "2. Go"]
    )


def test_a_deleted_step_is_not_counted_and_a_deleted_break_joins_two_paragraphs():
    deleted = "<w:rPr><w:del/></w:rPr>"
    items = item("One"), item("", more=deleted), item("Tw", more=deleted), item("o")
    assert lines(*items, numbering=numbering(("decimal", "%1."))) == ["1. One", "2. Two"]


def test_numbers_in_another_script_are_given_in_digits_and_that_is_said():
    read = parse_document(word(item("a"), numbering=numbering(("hebrew1", "%1."))), "a.docx")
    assert (read.text, "given in digits" in read.left_out) == ("1. a", True)


@pytest.mark.parametrize(
    ("xml", "text"),
    [
        (field(r'HYPERLINK "https://a.org/" \l "b"', "here"), "[here](https://a.org/#b)"),
        (field('HYPERLINK "mailto:me@a.org"', "me@a.org"), "me@a.org"),
        (field(r'HYPERLINK \l "_Toc1"', "Fees"), "Fees"),
        (field("REF fee", "40", style="<w:strike/>"), "~~40~~"),
        (f'<w:fldSimple w:instr="HYPERLINK a.pdf">{run("it")}</w:fldSimple>', "[it](a.pdf)"),
        (field("FORMCHECKBOX", form="<w:checkBox><w:checked/></w:checkBox>"), "☒"),
        (field("FORMCHECKBOX", form='<w:checkBox><w:default w:val="0"/></w:checkBox>'), "☐"),
        (
            field(
                "FORMDROPDOWN",
                form='<w:ddList><w:result w:val="1"/>'
                '<w:listEntry w:val="Yes"/><w:listEntry w:val="No"/></w:ddList>',
            ),
            "No",
        ),
    ],
    ids=lambda value: value if len(value) < 30 else "",
)
def test_a_field_reads_as_its_link_its_text_or_its_answer(xml, text):
    assert lines(run("See ") + xml + run(".")) == [f"See {text}."]
