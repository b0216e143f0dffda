from datetime import datetime

import pytest
from openpyxl import Workbook

from context_agent._support.errors import InputError
from context_agent.batch.rows import read_rows
from context_agent.files import tables


@pytest.fixture
def book():
    book = Workbook()
    book.active.append(["Quiz"])
    book.active.append([])
    book.active.append(["Question", "Answer"])
    return book


@pytest.fixture
def read(book, tmp_path):
    def read():
        book.save(tmp_path / "rows.xlsx")
        return tables.read_table(tmp_path / "rows.xlsx", [("question", "answer")]).records

    return read


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (18, "General", "18"),
        (0.1 + 0.2, "General", "0.3"),
        (1234.567, "#,##0.00", "1234.567"),
        (0.075, "0.0%", "7.5%"),
        (7.5, '0.0"%"', "7.5"),
        (501, "00000", "00501"),
        (False, "General", "FALSE"),
        (datetime(2024, 2, 1), "dd/mm/yyyy", "2024-02-01"),
        ("two_x000D_\nlines", "General", "two\nlines"),
    ],
)
def test_a_cell_becomes_text(book, read, value, number_format, text):
    book.active.append(["q", value])
    book.active["B4"].number_format = number_format
    assert [(row.place, row.get("answer")) for row in read()] == [("row 4", text)]


def test_the_first_sheet_with_the_columns_is_read_and_the_others_are_named(book, read):
    book.active.append(["q", "a"])
    book.create_sheet("Notes", 0).append(["Read me"])
    book.create_sheet("Blank")
    with pytest.warns(UserWarning, match=r"'Sheet' was read. Left out: 'Notes'\."):
        assert len(read()) == 1


def test_cells_merged_across_rows_are_named(book, read):
    book.active.append(["q", "a", "shared"])
    book.active.merge_cells("A1:B1")
    book.active.merge_cells("C4:C5")
    with pytest.warns(UserWarning, match="merged across rows, such as C4:C5"):
        read()


def test_a_formula_that_was_never_worked_out_is_refused(book, read):
    book.active.append(["q", "=1+1"])
    with pytest.raises(InputError, match="Sheet!B4 has no saved result"):
        read()


def test_a_workbook_that_unpacks_past_the_limit_is_refused(book, read, monkeypatch):
    monkeypatch.setattr(tables, "MAX_BYTES", 10_000)
    with pytest.raises(InputError, match="unpacks to over"):
        read()


@pytest.mark.parametrize("data", [b"PK\x03\x04broken", b"\xd0\xcf\x11\xe0old"])
def test_another_office_file_is_refused(data, tmp_path):
    (tmp_path / "rows.xls").write_bytes(data)
    with pytest.raises(InputError, match=r"Save the table as \.xlsx or CSV"):
        tables.read_table(tmp_path / "rows.xls", [("question",)])


def test_a_batch_reads_a_workbook(book, tmp_path):
    book.active.append(["q", "a"])
    book.save(tmp_path / "rows.xlsx")
    [row] = read_rows(tmp_path / "rows.xlsx", ["answer"])
    assert (row.line, row.get("answer")) == (4, "a")
