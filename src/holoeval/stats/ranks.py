"""The rules that turn a grid of scores into an order. A grid is models x columns, with NaN for a missing cell."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from holoeval.records import InputError
from holoeval.stats.samples import Codes, Floats

RuleName = Literal["mean-score", "mean-win-rate"]
Ties = Literal["half", "row-order"]
Flags = NDArray[np.bool_]
Directions = bool | Sequence[bool | None] | Flags

_FLOAT_NOISE = 1e-12


def mean_win_rate(scores: ArrayLike, *, lower_is_better: Directions, ties: Ties = "half") -> Floats:
    """HELM's: the share of rivals that each model beats in a column, averaged over the columns that it has.

    From 0 to 1, and 1 is best. NaN for a model that shares no column with another. It depends on who else is
    listed, and a missing cell can flatter a model.

    Args:
        scores: Models x columns. NaN or None is a missing cell.
        lower_is_better: A flag for each column, or one for all. None leaves a column out.
        ties: Exactly equal scores get half a win each. "row-order" is HELM's rule up to 0.5.3: the later row
            wins where higher is better, and the earlier row where lower is.

    >>> mean_win_rate([[0.8, 0.3], [0.6, 0.7], [0.2, 0.5]], lower_is_better=[False, False]).tolist()
    [0.5, 0.75, 0.25]
    """
    if ties not in ("half", "row-order"):
        raise InputError(f"ties is {ties!r}: use 'half' or 'row-order'.")
    grid, lower = _checked(scores, lower_is_better)
    return Rule("mean-win-rate", lower, np.ones(len(lower)), ties).values(grid)


def mean_score(scores: ArrayLike, *, lower_is_better: Directions) -> Floats:
    """HELM's: the mean of the cells that each model has, or NaN if it has none.

    The arguments are those of `mean_win_rate`. The columns must share one direction and one scale.
    """
    grid, lower = _checked(scores, lower_is_better)
    if len(set(lower.tolist())) > 1:
        raise InputError("The columns differ in direction, so their mean has none: use mean_win_rate.")
    return weighted_mean(grid, np.ones(len(lower)))


@dataclass(frozen=True)
class Rule:
    """Its methods take one grid, or a stack of them."""

    name: RuleName
    lower_is_better: Flags
    weights: Floats
    ties: Ties = "half"

    def points(self, scores: Floats) -> Floats:
        """What each cell adds to its model's mean. More is better."""
        if self.name == "mean-score":
            return np.where(self.lower_is_better, -scores, scores)
        return win_shares(scores, self.lower_is_better, self.ties)

    def merits(self, scores: Floats) -> Floats:
        """What the models are ordered by. More is better."""
        return weighted_mean(self.points(scores), self.weights)

    def values(self, scores: Floats) -> Floats:
        """What a board shows."""
        return weighted_mean(scores, self.weights) if self.name == "mean-score" else self.merits(scores)


def win_shares(scores: Floats, lower_is_better: Flags, ties: Ties = "half") -> Floats:
    """The share of its column's other cells that each cell beats. NaN where it has no rival."""
    columns = np.ascontiguousarray(np.swapaxes(scores, -1, -2))
    if ties == "half":
        below = mid_ranks(columns)
    else:
        below = np.argsort(np.argsort(columns, axis=-1, kind="stable"), axis=-1).astype(np.float64)
    missing = np.isnan(columns)
    rivals = np.sum(~missing, axis=-1, keepdims=True) - 1
    beaten = np.where(lower_is_better[:, None], rivals - below, below)
    return np.swapaxes(np.where(missing | (rivals < 1), np.nan, beaten / np.maximum(rivals, 1)), -1, -2)


def weighted_mean(cells: Floats, weights: Floats) -> Floats:
    """Of each row's cells that are present. `weights` is one for each column, or columns x weightings."""
    present = ~np.isnan(cells)
    with np.errstate(invalid="ignore"):
        return (np.where(present, cells, 0.0) @ weights) / (present.astype(np.float64) @ weights)


def mid_ranks(values: Floats) -> Floats:
    """Along the last axis: how many values are smaller, plus half the others that are equal."""
    first, last = _runs(values, 0.0)
    return (first + last) / 2


def places(merits: Floats) -> Codes:
    """Along the last axis: 1 for the best. Equals, to within float noise, share a place. NaN comes last."""
    return _runs(-merits, noise_of(merits))[0] + 1


def noise_of(merits: Floats) -> float:
    """The largest difference that the order of a sum can explain."""
    return _FLOAT_NOISE * float(np.nanmax(np.abs(merits), initial=0.0))


def _runs(values: Floats, tolerance: float) -> tuple[Codes, Codes]:
    """Where the run of each value's equals starts and ends, in sorted order."""
    order, count = np.argsort(values, axis=-1), values.shape[-1]
    joined = np.diff(np.take_along_axis(values, order, axis=-1), axis=-1) <= tolerance
    edge, positions = np.zeros((*values.shape[:-1], 1), dtype=bool), np.arange(count)
    starts = np.where(np.concatenate([edge, joined], axis=-1), 0, positions)
    ends = np.where(np.concatenate([joined, edge], axis=-1), count, positions)
    first, last = np.empty_like(order), np.empty_like(order)
    np.put_along_axis(first, order, np.maximum.accumulate(starts, axis=-1), axis=-1)
    np.put_along_axis(last, order, np.minimum.accumulate(ends[..., ::-1], axis=-1)[..., ::-1], axis=-1)
    return first, last


def _checked(scores: ArrayLike, lower_is_better: Directions) -> tuple[Floats, Flags]:
    """The columns that have a direction."""
    try:
        grid = np.asarray(scores, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError("scores must be numbers, in a row of the same length for each model.") from None
    if grid.ndim != 2 or not grid.size:
        raise InputError(f"scores must be a table of models by columns, but has shape {grid.shape}.")
    if np.isinf(grid).any():
        raise InputError("scores holds an infinite value: use NaN for a missing cell.")
    given = np.asarray(lower_is_better, dtype=object)
    flags = given.tolist() if given.ndim else [given.item()] * grid.shape[1]
    if len(flags) != grid.shape[1] or any(flag not in (True, False, None) for flag in flags):
        raise InputError(
            f"lower_is_better needs True, False or None for each of the {grid.shape[1]} columns."
        )
    kept = [column for column, flag in enumerate(flags) if flag is not None]
    return grid[:, kept], np.array([flags[column] for column in kept], dtype=bool)
