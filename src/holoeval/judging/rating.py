"""From verdicts to a board."""

from collections.abc import Sequence

from holoeval.judging.board import Board
from holoeval.judging.verdicts import Annotations


def rate(annotations: Sequence[Annotations], *, shared: bool = False, seed: int = 0) -> Board:
    """Raw and length-controlled win rates, with each model's answers audited."""
    raise NotImplementedError
