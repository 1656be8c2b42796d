"""Per-item values, checked and gathered into the independent units that intervals rest on."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from holoeval.records import InputError

Floats = NDArray[np.float64]
Codes = NDArray[np.intp]

_ROUNDING = 1e-9


def finite_values(values: ArrayLike, name: str = "values") -> Floats:
    """A non-empty, flat array of finite numbers."""
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be a list of numbers, one for each item.") from None
    if array.ndim != 1 or not array.size:
        raise InputError(f"{name} must be a flat list of at least one number, but has shape {array.shape}.")
    if not np.isfinite(array).all():
        raise InputError(f"{name} holds a missing or infinite value: leave those items out.")
    return array


def unit_values(values: ArrayLike, name: str = "values") -> Floats:
    """Like `finite_values`, with every value from 0 to 1."""
    array = finite_values(values, name)
    outside = array[(array < -_ROUNDING) | (array > 1 + _ROUNDING)]
    if outside.size:
        raise InputError(f"{name} must lie from 0 to 1, but one is {outside[0]:g}: rescale them.")
    return np.clip(array, 0, 1)


def cluster_codes(clusters: ArrayLike | None, items: int) -> Codes:
    """Each item's cluster as a number from 0, in the sorted order of the labels."""
    if clusters is None:
        return np.arange(items)
    labels = np.asarray(clusters)
    if labels.shape != (items,):
        raise InputError(f"clusters needs one label for each of the {items} items, but has {labels.size}.")
    return np.unique(labels, return_inverse=True)[1]


def cluster_sums(values: Floats, codes: Codes) -> Floats:
    """Each cluster's total, added in sorted order so that the items' order cannot move the last digit."""
    order = np.argsort(values)
    return np.bincount(codes[order], values[order]).astype(np.float64)


def exact_mean(values: Floats) -> float:
    """The mean, whatever the order of the values."""
    return math.fsum(values.tolist()) / len(values)


@dataclass(frozen=True)
class Sample:
    """Values seen as independent units: clusters, or single items where there are none."""

    mean: float
    items: float
    """If they are weighted, as many as would weigh as evenly with equal weights."""
    clustered: bool
    shares: Floats
    """Each unit's share of the weight."""
    means: Floats
    """Each unit's own mean."""

    @classmethod
    def of(cls, values: Floats, clusters: ArrayLike | None, weights: Floats | None = None) -> "Sample":
        """`weights` are positive."""
        weights = np.ones(len(values)) if weights is None else weights
        codes = cluster_codes(clusters, len(values))
        sizes = cluster_sums(weights, codes)
        means = cluster_sums(weights * values, codes) / sizes
        order = np.lexsort((means, sizes))
        total = math.fsum(weights.tolist())
        return cls(
            mean=math.fsum((weights * values).tolist()) / total,
            items=total**2 / math.fsum((weights**2).tolist()),
            clustered=len(sizes) < len(values),
            shares=sizes[order] / total,
            means=means[order],
        )

    @property
    def effective_units(self) -> float:
        """How many equal units would weigh as evenly as these do (Kish)."""
        return float(1 / np.sum(self.shares**2))

    @property
    def influence(self) -> Floats:
        """How far each unit pulls the mean."""
        return self.shares * (self.means - self.mean)

    @property
    def variance(self) -> float:
        """The variance of the mean, corrected for large units' pull on it (CR2). Needs two units."""
        return float(np.sum(self.influence**2 / (1 - self.shares)))

    @property
    def freedom(self) -> float:
        """Degrees of freedom of `variance`: units less one, and fewer where their sizes differ."""
        return max(self.effective_units - 1, 1.0)
