"""What every command's output has in common."""

import json
import sys
from contextlib import AbstractContextManager, redirect_stdout
from typing import Annotated, Any, NoReturn

import msgspec
import typer

Json = Annotated[
    bool, typer.Option("--json", help="Print one JSON document on stdout, and nothing else there.")
]


def printing_to_stderr() -> AbstractContextManager[object]:
    """For work during which a user's own function, or a library, may print."""
    return redirect_stdout(sys.stderr)


def print_json(document: Any) -> None:
    """As ASCII, so that it survives any terminal's encoding and holds no control code."""
    print(json.dumps(msgspec.json.decode(msgspec.json.encode(document)), indent=2))


def fail(message: str, code: int, *, as_json: bool) -> NoReturn:
    from holoeval.reporting.terminal import printable

    print(f"Error: {printable(message)}" if code == 2 else printable(message), file=sys.stderr)
    if as_json:
        print_json({"error": printable(message)})
    raise SystemExit(code)
