"""What a SCENARIO argument stands for."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from holoeval.records import InputError
from holoeval.scenarios.scenario import Scenario


class UnavailableError(InputError):
    """A built-in scenario's data cannot be had. The message says where to put it, and a suite goes on."""


class BuiltIn(NamedTuple):
    name: str
    """With its parameters in a fixed order, such as `mmlu:subject=anatomy`."""
    load: Callable[[], Scenario]
    """Downloads if need be. The scenario comes with its recipe, adjusted by its suite."""
    suite: str | None = None


def built_ins(argument: str, data_dir: Path | None) -> list[BuiltIn] | None:
    """The scenario that `argument` names, or each run of a suite. None if it is meant as a file."""
    return None
