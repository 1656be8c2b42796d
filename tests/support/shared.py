"""Golden values and public data, read in place from the folder beside the checkout."""

import json
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[3] / "shared"


def shared_path(relative):
    """A file or folder under `shared/`. Skips the test if it is absent."""
    path = SHARED / relative
    if not path.exists():
        pytest.skip(f"needs shared/{relative} beside the checkout")
    return path


def golden(name):
    return json.loads(shared_path(f"golden/{name}.json").read_text(encoding="utf-8"))


def golden_cases(name, key):
    """Cases for `pytest.mark.parametrize`, or one skipped case if the golden file is absent."""
    if not (SHARED / f"golden/{name}.json").exists():
        reason = f"needs shared/golden/{name}.json beside the checkout"
        return [pytest.param(None, marks=pytest.mark.skip(reason=reason))]
    return golden(name)[key]
