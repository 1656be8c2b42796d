"""The result of a comparison: the JSON document of `compare`."""

from typing import Literal

from msgspec import Struct

from holoeval.comparing.verdicts import Verdict
from holoeval.records import Category

Ruling = Literal["passed", "regressed", "unproven", "undecided", "not gated"]


class Subject(Struct, frozen=True, kw_only=True):
    baseline_model: str
    candidate_model: str
    scenario: str


class Flip(Struct, frozen=True):
    id: str
    """The candidate's; a hash, if only baseline files were read."""
    baseline: float
    candidate: float


class Difference(Subject, frozen=True, kw_only=True):
    """One headline, candidate minus baseline."""

    category: Category
    metric: str
    higher_is_better: bool
    is_share: bool
    """The values are proportions, shown in percent."""
    baseline: float
    candidate: float
    difference: float
    low: float
    high: float
    """95% limits for this difference alone."""
    p: float
    """Corrected for the number of differences. Under 0.05 exactly if the verdict is not "unresolved"."""
    p_uncorrected: float
    verdict: Verdict
    n: int
    units: int | None
    """Independent items or clusters. None if the sides were not paired."""
    detectable_gap: float | None
    smaller_gap: float | None
    items_needed: int | None
    """To detect `smaller_gap`."""
    worse_items: list[Flip]
    better_items: list[Flip]
    notes: list[str]
    margin: float | None
    gate: Ruling
    gate_reason: str | None


class Omission(Subject, frozen=True, kw_only=True):
    """A headline, or a whole scenario, that has no difference."""

    category: Category | None
    reason: str
    gate: Ruling


class Overlap(Subject, frozen=True, kw_only=True):
    """How the two sides' items were joined."""

    shared: int
    only_baseline: list[str]
    only_candidate: list[str]
    changed: list[str]
    """Ids on both sides whose question or answer is not the same."""


class StampDifference(Subject, frozen=True, kw_only=True):
    part: Literal["protocol", "tested"]
    name: str
    baseline: str | None
    candidate: str | None


class Gate(Struct, frozen=True):
    status: Literal["passed", "failed", "incomplete"]
    reasons: list[str]


class Comparison(Struct, frozen=True, kw_only=True):
    baseline_source: str
    candidate_source: str
    differences: list[Difference]
    not_compared: list[Omission]
    items: list[Overlap]
    stamp_differences: list[StampDifference]
    gate: Gate | None
    """None unless one was asked for."""
