"""JSON and JSON Lines. Either is accepted under either extension."""

import json
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from holoeval.records import InputError
from holoeval.tables.table import Row, Table, Value

# Numbers stay as written, so 1.10 is not 1.1. NaN is how pandas writes a missing value.
_DECODER = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda name: "" if name == "NaN" else name
)
_SPACE = re.compile(r"\s*")
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


def read_json_rows(path: Path, text: str, is_header: Callable[[Sequence[str]], bool]) -> Table:
    try:
        documents = _documents(path, text)
        records = _records(documents[0][1], is_header) if len(documents) == 1 else None
        numbered = documents if records is None else list(enumerate(records, start=1))
        rows = [(number, _as_text(record)) for number, record in numbered]
    except RecursionError:
        raise InputError(f"{path} is nested too deeply: give each row as one flat object.") from None
    table = Table(path, (), [], "line" if records is None else "record")
    columns: dict[str, None] = {}
    for number, values in rows:
        if not isinstance(values, dict):
            example = '{"input": "...", "answer": "..."}'
            raise table.error(Row(number, {}), f"this is not an object; write each row as {example}.")
        if any(values.values()):
            columns.update(dict.fromkeys(values))
            table.rows.append(Row(number, values))
    return table._replace(columns=tuple(columns))


def _documents(path: Path, text: str) -> list[tuple[int, Any]]:
    """Each top-level value, with the line that it starts on."""
    documents: list[tuple[int, Any]] = []
    line, counted, position = 1, 0, 0
    while (space := _SPACE.match(text, position)) and space.end() < len(text):
        line += text.count("\n", counted, space.end())
        counted = space.end()
        try:
            value, position = _DECODER.raw_decode(text, counted)
        except json.JSONDecodeError as error:
            where = line if documents else error.lineno
            raise InputError(
                f"{path}, line {where}: this is not valid JSON ({error.msg.removesuffix(' at')}); mend that line."
            ) from None
        documents.append((line, value))
    return documents


def _records(document: Any, is_header: Callable[[Sequence[str]], bool]) -> list[Any] | None:
    """The rows of a whole-file document: a list, or an object that wraps one list of objects."""
    if isinstance(document, list):
        return document
    if isinstance(document, dict) and not is_header(list(document)):
        lists = [
            value
            for value in document.values()
            if isinstance(value, list) and value and all(isinstance(entry, dict) for entry in value)
        ]
        if len(lists) == 1:
            return lists[0]
    return None


def _as_text(value: Any) -> Value:
    if isinstance(value, str):
        return value if value.isascii() else _LONE_SURROGATE.sub("\ufffd", value)
    if isinstance(value, dict):
        return {str(_as_text(key)): _as_text(entry) for key, entry in value.items()}
    if isinstance(value, list):
        return [_as_text(entry) for entry in value]
    return "" if value is None else json.dumps(value)
