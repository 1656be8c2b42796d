"""Seeded: the same tables are tried on every run."""

import csv
import gzip
import io
import json
from contextlib import suppress
from datetime import datetime

import pytest
from arro3.core import Array, DataType, Table
from arro3.io import write_parquet
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from holoeval import InputError
from holoeval.scenarios.user_file import read_scenario
from holoeval.tables import read_table
from holoeval.tables.number_formats import displayed_number, displayed_time

seeded = settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))

NAMES = ["input", "answer", "note"]
PIECES = [*",;|\t\n\"' \\[]{}éÜ€語😀ab", "007", "NA", "None", "1.10", "1e3", "null", "sep=", "```"]
cells = st.lists(st.sampled_from(PIECES), max_size=6).map("".join).map(str.strip)
tables = st.integers(1, 3).flatmap(
    lambda width: st.lists(st.tuples(cells.filter(bool), *[cells] * (width - 1)), min_size=1, max_size=5)
)


def records(rows):
    return [dict(zip(NAMES, row, strict=False)) for row in rows]


def read(path):
    table = read_table(path, lambda names: "input" in names)
    return [{name: row.values.get(name, "") for name in table.columns} for row in table.rows]


@seeded
@given(
    rows=tables,
    separator=st.sampled_from(",;\t|"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]),
    ending=st.sampled_from(["\n", "\r\n"]),
    title=st.sampled_from(["", "Our cases\n\n"]),
    pack=st.sampled_from([bytes, gzip.compress]),
    quote_all=st.booleans(),
)
def test_delimited_text_comes_back_as_written(
    tmp_path, rows, separator, encoding, ending, title, pack, quote_all
):
    text = io.StringIO()
    # With one column and no quotes, nothing in the file tells which mark would have been the separator.
    quoting = csv.QUOTE_ALL if quote_all or len(rows[0]) == 1 else csv.QUOTE_MINIMAL
    writer = csv.writer(text, delimiter=separator, lineterminator=ending, quoting=quoting)
    writer.writerows([NAMES[: len(rows[0])], *rows])
    (tmp_path / "a.csv").write_bytes(pack((title + text.getvalue()).encode(encoding)))
    assert read(tmp_path / "a.csv") == records(rows)


@seeded
@given(rows=tables, escaped=st.booleans())
def test_every_json_layout_comes_back_as_written(tmp_path, rows, escaped):
    expected, names = records(rows), NAMES[: len(rows[0])]
    layouts = [
        [expected],
        expected,
        [{"version": 1, "data": expected}],
        [{"columns": names, "index": list(range(len(rows))), "data": rows}],
        [[names, *rows]],
        [dict(enumerate(expected))],
        [{name: [record[name] for record in expected] for name in names}],
        [{name: dict(enumerate(record[name] for record in expected)) for name in names}],
    ]
    for documents in layouts:
        text = "\n".join(json.dumps(document, ensure_ascii=escaped) for document in documents)
        (tmp_path / "a.json").write_text(text, "utf-8")
        assert read(tmp_path / "a.json") == expected


@settings(seeded, max_examples=25)
@given(rows=tables)
def test_workbooks_and_parquet_come_back_as_written(tmp_path, rows):
    names, book = NAMES[: len(rows[0])], Workbook()
    for row in [names, *rows]:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    columns = {name: Array([row[i] for row in rows], DataType.string()) for i, name in enumerate(names)}
    write_parquet(Table.from_pydict(columns), tmp_path / "a.parquet")
    assert read(tmp_path / "a.xlsx") == read(tmp_path / "a.parquet") == records(rows)


@pytest.mark.parametrize(
    ("name", "clean"),
    [
        (
            "a.csv",
            b'id,input,choices,answer,perturbation\n1,"a, b",x|y,A,\n1,c,,,typo\n2,d,"[""p"",""q""]",q,\n',
        ),
        (
            "a.json",
            b'[{"messages":[{"role":"user","content":"q"}],"choices":{"text":["a","b"]},"answer":[1]}]',
        ),
    ],
)
@settings(seeded, max_examples=200)
@given(start=st.integers(0, 90), cut=st.integers(0, 12), noise=st.binary(max_size=3) | cells.map(str.encode))
def test_a_damaged_file_is_read_or_explained(tmp_path, name, clean, start, cut, noise):
    (tmp_path / name).write_bytes(clean[:start] + noise + clean[start + cut :])
    with suppress(InputError):
        assert all(item.input and item.id for item in read_scenario(tmp_path / name).items)


@seeded
@given(number=st.floats(-1e9, 1e9), places=st.integers(1, 5))
def test_a_displayed_number_is_the_number_rounded(number, places):
    shown = displayed_number(number, "#,##0." + "0" * places)
    assert len(shown.partition(".")[2]) == places
    assert float(shown.replace(",", "")) == pytest.approx(number, abs=0.6 * 10**-places)


@settings(seeded, max_examples=300)
@given(number=st.floats(-1e20, 1e20), code=st.text('0#?.,%E+/ ;"[]$\\_*@ymdhs', max_size=8))
def test_no_format_stops_a_cell_from_being_read(number, code):
    assert isinstance(displayed_number(number, code), str)
    assert isinstance(displayed_time(datetime(2024, 3, 5), code), str)
