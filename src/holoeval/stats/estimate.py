"""The result of every interval."""

from msgspec import Struct


class Estimate(Struct, frozen=True):
    """A value, its 95% limits and the number of items behind it."""

    value: float
    low: float
    high: float
    n: int
