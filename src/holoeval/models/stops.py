"""Stop sequences, applied on our side."""

from collections.abc import Iterable


def answer_length(text: str, stops: Iterable[str]) -> int:
    """How much of `text` comes before the first stop sequence."""
    return min([found for stop in stops if stop and (found := text.find(stop)) >= 0], default=len(text))
