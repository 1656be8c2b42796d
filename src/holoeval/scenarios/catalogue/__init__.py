"""The built-in scenarios, a module for each kind. Every module here is found by listing the package."""

from pkgutil import iter_modules

from holoeval.registry import Registry
from holoeval.scenarios.entry import Content, Entry, Member
from holoeval.scenarios.store import Data

__all__ = ["SCENARIOS", "Content", "Data", "Entry", "Member", "declare"]

SCENARIOS: Registry[Entry] = Registry(
    "scenario", *(f"{__name__}.{module.name}" for module in iter_modules(__path__))
)


def declare(entry: Entry) -> Entry:
    return SCENARIOS.add(entry.name, entry)
