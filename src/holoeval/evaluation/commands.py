"""Write out the `holoeval run` command that gives some protocol."""

import shlex
from collections.abc import Collection, Iterable, Sequence

import msgspec

from holoeval.evaluation.options import ProtocolOptions
from holoeval.records import CATEGORIES, Category


def protocol_flags(options: ProtocolOptions, unless_in: ProtocolOptions | None = None) -> list[str]:
    return [
        word
        for name, value in msgspec.to_builtins(options).items()
        if unless_in is None or getattr(unless_in, name) is None
        for entry in (value if isinstance(value, list | tuple) else [value])
        for word in (f"--{name.replace('_', '-')}", str(entry))
    ]


def run_command(
    source: str,
    models: Iterable[str],
    options: ProtocolOptions,
    categories: Collection[Category],
    other_flags: Sequence[str],
) -> str:
    named = [word for model in models for word in ("-m", model)]
    metrics = [] if len(categories) == len(CATEGORIES) else ["--metrics", ",".join(sorted(categories))]
    return shlex.join(["holoeval", "run", source, *named, *protocol_flags(options), *metrics, *other_flags])
