"""Text and lists from one cell of a user's file."""

import ast
import json
import re
import warnings

from holoeval.tables import Value

# NumPy prints arrays with no commas, which Python would read as one joined string.
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")


def as_text(value: Value) -> str:
    return value.strip() if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def as_list(value: Value, *, numbers: bool) -> list[str] | None:
    """The cell's entries, or None if it is one plain value.

    A spreadsheet's cell holds a list as JSON or Python writes it. `[1, 2]` may as well be a single answer,
    so it is a list only if `numbers` is set.
    """
    if isinstance(value, dict):
        # Hub data sets keep answers and options under "text"; others key their options by letter.
        if isinstance(value.get("text"), list):
            return as_list(value["text"], numbers=numbers)
        keys = sorted(value, key=str.upper)
        by_letter = all(key.upper() == chr(ord("A") + i) for i, key in enumerate(keys))
        return [as_text(value[key]) for key in keys] if by_letter else None
    if isinstance(value, list):
        return [as_text(entry.get("text", entry) if isinstance(entry, dict) else entry) for entry in value]
    return _written_list(value.strip(), numbers=numbers)


def _written_list(text: str, *, numbers: bool) -> list[str] | None:
    if not (text.startswith("[") and text.endswith("]")):
        return None
    try:
        entries = json.loads(text, parse_int=str, parse_float=str) if numbers else json.loads(text)
    except (ValueError, RecursionError):
        entries = _python_strings(text)
    if entries is None or not all(isinstance(entry, str) for entry in entries):
        return None
    return [entry.strip() for entry in entries]


def _python_strings(text: str) -> list[str] | None:
    if _QUOTED.sub("", text[1:-1]).strip(", \n"):
        return None
    try:
        with warnings.catch_warnings(action="ignore"):  # unknown escapes, as in LaTeX
            return [ast.literal_eval(quoted) for quoted in _QUOTED.findall(text)]
    except (ValueError, SyntaxError):
        return None
