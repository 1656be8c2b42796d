"""What a ranking consists of: the JSON document of `rank`."""

from typing import Literal

from msgspec import Struct

from holoeval.stats.ranks import RuleName, Ties

ChangeKind = Literal["model", "scenario", "rule", "category"]
Resampled = Literal["items", "cell intervals", "items and cell intervals", "scenarios", "nothing"]


class Standing(Struct, frozen=True, kw_only=True):
    model: str
    value: float
    rank: int
    """Equal values share a rank."""
    rank_low: int
    rank_high: int
    group: int
    """From 1. No two models of a group can be told apart."""
    missing: list[str]
    """The scenarios that it has no score on."""
    rank_if_filled: int
    """With every missing cell estimated from its model's other scores and its scenario's difficulty."""
    lead_share: float
    """Of all weightings of the scenarios, the share under which it comes first."""


class Board(Struct, frozen=True, kw_only=True):
    category: str
    rule: RuleName
    lower_is_better: bool
    """Of the values."""
    scenarios: list[str]
    models: list[Standing]
    """Best first."""
    clear_leader: bool
    resampled: Resampled
    """What the rank intervals come from."""
    unranked: dict[str, str]
    """Each model that is left out, and why."""


class LeaderChange(Struct, frozen=True):
    kind: ChangeKind
    change: str
    """What was removed, or switched to."""
    leader: str


class Correlation(Struct, frozen=True):
    a: str
    b: str
    spearman: float | None
    """None with fewer than three models, or if one category ties them all."""
    models: int
    by_scenario: dict[str, float]


class SampleSize(Struct, frozen=True):
    """What fewer examples would have done to this board's ranks."""

    examples: int
    """For each scenario."""
    mean_rank_error: float
    rank_error_high: int
    """95% of ranks are off by no more than this."""
    same_leader: float
    compute_saved: float | None
    """The share of items not run. None where the items are simulated from a grid's proportions."""


class TieMove(Struct, frozen=True):
    """Where half a win for ties would put a model that row order moved."""

    model: str
    value: float
    rank: int


class Ranking(Board, frozen=True, kw_only=True):
    summary: str
    ties: Ties
    weights: dict[str, float]
    limits: list[str]
    placed: list[str]
    """The models that were placed on a published board."""
    leader_changes: list[LeaderChange]
    with_half_wins: list[TieMove]
    categories: list[Board]
    correlations: list[Correlation]
    pareto: list[str]
    pareto_over: Literal["categories", "scenarios"]
    sample_sizes: list[SampleSize]
    warnings: list[str]
    incomplete: bool
