"""Skip a test where generated code cannot be run."""

from functools import cache

import pytest

from holoeval.models.sandbox.model import Sandbox


@cache
def _obstacle():
    return Sandbox().obstacle()


def require_sandbox():
    if _obstacle():
        pytest.skip(f"needs a working bubblewrap ({_obstacle()})")
