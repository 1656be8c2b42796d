"""What is asked: one item, and the task that a scenario's items share."""

from string import ascii_uppercase
from typing import Literal

from msgspec import Struct

Kind = Literal["choice", "classification", "short", "long", "open"]
"""What a reply should be: an option, one of a few labels, a short answer, long text, or anything."""


class Item(Struct, frozen=True, omit_defaults=True):
    """One question, or a perturbed copy of one. Every value is text."""

    id: str
    """Unique among a scenario's originals. A copy keeps its original's id."""
    input: str
    answers: tuple[str, ...] = ()
    """Every accepted answer. For multiple choice, the text of each correct option."""
    options: tuple[str, ...] = ()
    context: str = ""
    group: str | None = None
    """The subgroup that fairness compares."""
    cluster: str | None = None
    """Items that share one are not independent, and are resampled together."""
    perturbation: str | None = None
    """What made this copy; None for an original."""
    fields: dict[str, str] = {}
    """The row's other columns, for templates and custom metrics."""

    @property
    def letters(self) -> str:
        """The label of each option, in order."""
        return ascii_uppercase[: len(self.options)]


class Task(Struct, frozen=True, omit_defaults=True):
    """How a scenario's replies are read and scored."""

    kind: Kind
    metric: str | None
    """The main accuracy metric; None where there are no answers."""
    labels: tuple[str, ...] = ()
    """The classes of a classification."""
