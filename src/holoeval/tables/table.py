"""Rows of text, whatever format they came from."""

import re
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import msgspec

from holoeval.records import InputError

Value: TypeAlias = "str | list[Value] | dict[str, Value]"
"""A number keeps the characters that it was written with, and a missing value is the empty text."""


class Nested(dict[str, "Value"]):
    """An object inside a cell. Its values are text like any other, but it can be written back with its types."""

    __slots__ = ("_typed",)

    def __init__(self, texts: dict[str, Value], typed: dict[str, Any]) -> None:
        super().__init__(texts)
        self._typed = typed

    def as_json(self) -> str:
        try:
            encoded = msgspec.json.encode(self._typed)
        except UnicodeEncodeError:  # half of a surrogate pair, which the texts are rid of
            encoded = msgspec.json.encode(self)
        return msgspec.json.format(encoded, indent=0).decode()


class Row(NamedTuple):
    number: int
    """As the user would count it in their editor or spreadsheet."""
    values: dict[str, Value]


class Table(NamedTuple):
    path: Path
    columns: tuple[str, ...]
    rows: list[Row]
    row_word: str = "row"
    has_header: bool = True

    def error(self, row: Row, problem: str) -> InputError:
        return InputError(f"{self.path}, {self.row_word} {row.number}: {problem}")


def column_key(name: str) -> str:
    """What is left of a column's name once case and spacing are set aside."""
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())
