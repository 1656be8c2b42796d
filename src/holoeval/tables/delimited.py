"""CSV and TSV, as programs and spreadsheets write them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from holoeval.records import InputError
from holoeval.tables.table import Row, Table, column_key

_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)
_ROWS_ABOVE_HEADER = 20

Cells = tuple[int, list[str]]


def read_delimited(
    path: Path, text: str, is_header: Callable[[Sequence[str]], bool], *, tabs_first: bool
) -> Table:
    """If no row is a header, every row is data and the columns are named by position."""
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    if declared := _SEPARATOR_LINE.match(text):
        text, delimiters = text[declared.end() :], declared[1]
    else:
        delimiters = "\t,;|" if tabs_first else ",;\t|"
    delimiter = max(delimiters, key=lambda candidate: _plausibility(text, candidate, is_header))
    rows = _all_rows(path, text, delimiter)
    if not rows:
        raise InputError(f"{path} is empty: give it a row of column names and at least one row of data.")
    start = _header_position(rows, is_header) or 0
    return _table(path, rows[start], rows[start + 1 :], delimiter, named=is_header(rows[start][1]))


def _split(text: str, delimiter: str, *, strict: bool = False, quoted: bool = True) -> Iterator[Cells]:
    """The rows that are not blank, numbered as a spreadsheet would."""
    reader = csv.reader(
        io.StringIO(text),
        delimiter=delimiter,
        strict=strict,
        skipinitialspace=True,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
    )
    number = 0
    try:
        for number, cells in enumerate(reader, start=1):
            if any(cell.strip() for cell in cells):
                yield number, cells
    except csv.Error as error:
        raise csv.Error(number + 1) from error


def _plausibility(text: str, delimiter: str, is_header: Callable[[Sequence[str]], bool]) -> tuple[bool, int]:
    rows = list(islice(_split(text[: 2**18], delimiter), 2 * _ROWS_ABOVE_HEADER))
    if (start := _header_position(rows, is_header)) is not None:
        return True, len(rows[start][1])
    widths = Counter(len(cells) for _, cells in rows)
    return False, max((count for width, count in widths.items() if width > 1), default=0)


def _header_position(rows: Sequence[Cells], is_header: Callable[[Sequence[str]], bool]) -> int | None:
    candidates = [i for i, (_, cells) in enumerate(rows[:_ROWS_ABOVE_HEADER]) if is_header(cells)]
    # A title such as "Questions" can pass for a header, but the real one fills more cells.
    return next((i for i in candidates if _filled(rows[i]) > 1), candidates[0] if candidates else None)


def _filled(row: Cells) -> int:
    return sum(bool(cell.strip()) for cell in row[1])


def _all_rows(path: Path, text: str, delimiter: str) -> list[Cells]:
    try:
        return list(_split(text, delimiter, strict=True))
    except csv.Error as error:
        if delimiter == "\t":  # many programs write TSV with no quoting at all
            rows = list(_split(text, delimiter, quoted=False))
            if len({len(cells) for _, cells in rows}) == 1:
                return rows
        raise InputError(
            f"{path}, row {error.args[0]}: a quoted value is not closed where its cell ends; "
            'put quotes around the whole value and double each quote inside it ("").'
        ) from None


def _table(path: Path, header: Cells, body: Sequence[Cells], delimiter: str, *, named: bool) -> Table:
    names = [cell.strip() for cell in header[1]]
    if not named:
        names, body = [""] * max(len(cells) for _, cells in [header, *body]), [header, *body]
    names = [name or f"column {i + 1}" for i, name in enumerate(names)]
    table = Table(path, tuple(names), [], has_header=named)
    repeated = [key for key, count in Counter(map(column_key, names)).items() if count > 1]
    if repeated:
        raise table.error(Row(header[0], {}), f"two columns are named '{repeated[0]}'; rename one of them.")
    for number, cells in body:
        row = Row(number, dict(zip(names, cells, strict=False)))
        if any(cell.strip() for cell in cells[len(names) :]):
            separator = "a tab" if delimiter == "\t" else f"'{delimiter}'"
            raise table.error(
                row,
                f"it has {len(cells)} cells but there are {len(names)} column names; "
                f"put double quotes around any value that contains {separator}.",
            )
        table.rows.append(row)
    return table
