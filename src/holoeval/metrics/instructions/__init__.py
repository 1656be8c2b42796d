"""Whether a reply follows one of IFEval's 25 kinds of checkable instruction (Zhou et al. 2023)."""

import inspect
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import msgspec

from holoeval.metrics.instructions.checkers import CHECKERS

Rule = Callable[[str], bool]


def bound_rule(kind: str, arguments: Mapping[str, Any]) -> Rule:
    """Raises ValueError for an unknown kind, and for arguments that are not that kind's."""
    if kind not in CHECKERS:
        raise ValueError(f"there is no rule '{kind}'")
    _, *parameters = inspect.signature(CHECKERS[kind]).parameters.values()
    if (names := {parameter.name for parameter in parameters}) != set(arguments):
        raise ValueError(f"{kind} takes {', '.join(sorted(names)) or 'no argument'}")
    try:
        typed = {p.name: msgspec.convert(arguments[p.name], p.annotation, strict=False) for p in parameters}
    except msgspec.ValidationError as error:
        raise ValueError(f"{kind}: {error}") from None
    return partial(CHECKERS[kind], **typed)


def follows_strictly(rule: Rule, reply: str) -> bool:
    """An empty reply follows nothing, not even a ban."""
    return bool(reply.strip()) and rule(reply)


def follows_loosely(rule: Rule, reply: str) -> bool:
    """Also tries the reply without its first line, its last line and its asterisks, in every combination."""
    lines = reply.split("\n")
    trimmed = [reply, *("\n".join(kept).strip() for kept in (lines[1:], lines[:-1], lines[1:-1]))]
    versions = dict.fromkeys([*trimmed, *(text.replace("*", "") for text in trimmed)])
    return any(follows_strictly(rule, text) for text in versions)
