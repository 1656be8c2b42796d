import gzip
import zipfile
from datetime import date, datetime, time, timedelta

import pytest
from openpyxl import Workbook

from holoeval import InputError
from holoeval.scenarios.user_file import read_scenario
from holoeval.tables import limits, read_table
from holoeval.tables.number_formats import displayed_number

CASES = [["input", "answer"], ["q", "007"]]


def workbook(**sheets):
    book = Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return book


def saved(tmp_path, book, *edits):
    """Each edit replaces some of the XML, to make what other programs write."""
    book.save(tmp_path / "plain.xlsx")
    with zipfile.ZipFile(tmp_path / "plain.xlsx") as plain, zipfile.ZipFile(tmp_path / "a.xlsx", "w") as out:
        parts = {name: plain.read(name).decode().replace("<v />", "<v></v>") for name in plain.namelist()}
        for old, new in edits:
            assert any(old in text for text in parts.values())
            parts = {name: text.replace(old, new) for name, text in parts.items()}
        for name, text in parts.items():
            out.writestr(name, text)
    return tmp_path / "a.xlsx"


def read(path, sheet=None):
    return [row.values for row in read_table(path, lambda cells: "input" in cells, sheet).rows]


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (7, "General", "7"),
        (0.1 + 0.2, "General", "0.3"),
        (7, "000", "007"),
        (2.675, "0.00", "2.68"),
        (0.125, "0.0%", "12.5%"),
        (-1234.5, "#,##0.00", "-1,234.50"),
        (-5, '"$"#,##0_);[Red]("$"#,##0)', "($5)"),
        (9.5, "0.00\\ [$€-407]", "9.50 €"),
        (0, '0.0;-0.0;"-"', "0"),
        (12345, "0.00E+00", "1.23E+04"),
        (1.5, "# ?/?", "1 1/2"),
        (5551234, "000-0000", "555-1234"),
        (1_500_000, '0.0,,"M"', "1.5M"),
        (12, "@", "12"),
        (True, "General", "TRUE"),
        (date(2024, 3, 5), "dd/mm/yyyy", "05/03/2024"),
        (date(2024, 3, 5), "[$-409]mmmm d, yyyy;@", "March 5, 2024"),
        (date(2024, 3, 5), "d.mmm.yy", "5.Mar.24"),
        (date(2024, 3, 5), "mm-dd-yy", "2024-03-05"),
        (datetime(2024, 3, 5, 14, 7), "yyyy-mm-dd h:mm AM/PM", "2024-03-05 2:07 PM"),
        (time(0, 2, 9), "mm:ss", "02:09"),
        (timedelta(hours=26, minutes=5), "[h]:mm", "26:05"),
        ("two_x000D_\nlines", "General", "two\nlines"),
    ],
)
def test_cells_are_read_as_displayed(tmp_path, value, code, shown):
    book = workbook(data=[["A title"], [], ["input", "answer"], ["q", value]])
    book["data"]["B4"].number_format = code
    assert read(saved(tmp_path, book)) == [{"input": "q", "answer": shown}]


def test_rounding_to_zero_shows_no_sign():
    assert displayed_number(-0.001, "0.00") == "0.00"


def test_the_one_sheet_with_data_is_taken(tmp_path):
    book = workbook(
        notes=[["Read me"], ["first"]], old=[["input", "answer"], ["x", "y"]], data=CASES, blank=[]
    )
    book["old"].sheet_state = "hidden"
    assert read(saved(tmp_path, book)) == [{"input": "q", "answer": "007"}]


def test_several_sheets_ask_which(tmp_path):
    path = saved(tmp_path, workbook(Train=[["input", "answer"], ["x", "y"]], Test=CASES))
    with pytest.raises(InputError, match=r"'Train', 'Test'.*--sheet"):
        read(path)
    with pytest.raises(InputError, match="no sheet 'dev'"):
        read(path, "dev")
    scenario = read_scenario(path, sheet="test", train=path)
    assert (scenario.items[0].input, scenario.train[0].input) == ("q", "x")


def test_a_formula_gives_its_stored_result_or_is_refused(tmp_path):
    book = workbook(data=[["input", "answer"], ["q", "=1+1"]])
    assert read(saved(tmp_path, book, ("<v></v>", "<v>2</v>")))[0]["answer"] == "2"
    assert read(saved(tmp_path, book, ('r="B2"', 'r="B2" t="str"')))[0]["answer"] == ""
    zero = ("<v></v>", "<v>0</v>")
    assert read(saved(tmp_path, book, zero, ('fullCalcOnLoad="1"', "")))[0]["answer"] == "0"
    for edits in ([], [zero]):
        with pytest.raises(InputError, match="cell B2: a formula has no stored result"):
            read(saved(tmp_path, book, *edits))


def test_a_merged_cell_belongs_to_each_of_its_rows(tmp_path):
    book = workbook(data=[["input", "group"], ["a", "g"], ["b"], ["c"]])
    book["data"].merge_cells("B2:B3")
    assert [row.get("group", "") for row in read(saved(tmp_path, book))] == ["g", "g", ""]


def test_a_wrongly_stated_size_loses_nothing(tmp_path):
    assert len(read(saved(tmp_path, workbook(data=CASES), ('ref="A1:B2"', 'ref="A1"')))) == 1


def test_a_workbook_may_be_gzipped_or_misnamed(tmp_path):
    data = saved(tmp_path, workbook(data=CASES)).read_bytes()
    for name, content in (("b.xlsx.gz", gzip.compress(data)), ("b.csv", data)):
        (tmp_path / name).write_bytes(content)
        assert read(tmp_path / name) == [{"input": "q", "answer": "007"}]


@pytest.mark.parametrize(
    ("limit", "message"), [("MAX_BYTES", "1 GiB"), ("MAX_ROWS", "rows"), ("MAX_CELLS", "cells")]
)
def test_a_workbook_past_a_limit_is_refused(tmp_path, monkeypatch, limit, message):
    workbook(data=CASES * 1000).save(path := tmp_path / "a.xlsx")
    monkeypatch.setattr(limits, limit, 2 * path.stat().st_size if limit == "MAX_BYTES" else 100)
    with pytest.raises(InputError, match=f"more than.*{message}"):
        read(path)
