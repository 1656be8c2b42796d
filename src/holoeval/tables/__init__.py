"""The one reader of users' files: any supported format to rows of text."""

from collections.abc import Callable, Sequence
from pathlib import Path

from holoeval.records import InputError
from holoeval.tables.decoding import read_text
from holoeval.tables.delimited import read_delimited
from holoeval.tables.json_rows import read_json_rows
from holoeval.tables.table import Row, Table, Value, column_key

__all__ = ["Row", "Table", "Value", "column_key", "file_stem", "read_table", "read_text"]

_DELIMITED = (".csv", ".tsv", ".tab", ".txt")
_JSON = (".json", ".jsonl", ".ndjson")


def read_table(path: Path, is_header: Callable[[Sequence[str]], bool]) -> Table:
    """Read a file by its extension. `is_header` tells the row of column names from any title above it."""
    suffix = _uncompressed(path).suffix.lower()
    if path.is_file() and suffix not in _DELIMITED + _JSON:
        raise InputError(f"Cannot tell the format of {path}: save it as .csv, .tsv, .json or .jsonl.")
    text = read_text(path)
    if not text.strip():
        raise InputError(f"{path} is empty: give it a row of column names and at least one row of data.")
    if suffix in _JSON:
        return read_json_rows(path, text, is_header)
    return read_delimited(path, text, is_header, tabs_first=suffix != ".csv")


def file_stem(path: Path) -> str:
    """`cases` for both cases.csv and cases.csv.gz."""
    return _uncompressed(path).stem


def _uncompressed(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path
