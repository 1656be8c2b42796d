"""What a category's `measure` function is given."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from holoeval.records import Category, Cell, Item, Score, Task
from holoeval.stats.estimate import Estimate


@dataclass(frozen=True)
class Evidence:
    """Every score of one model on one scenario. The order of the scores never matters."""

    model: str
    scenario: str
    task: Task
    items: Mapping[str, Item]
    """The evaluated originals, by id."""
    scores: Sequence[Score]
    perturbations: Mapping[str, Category] = field(default_factory=dict)
    """Each perturbation that was tried, even one that changed no item, and its category."""

    @cached_property
    def originals(self) -> list[Score]:
        """The scores of unperturbed items: one for each item and trial."""
        return [score for score in self.scores if score.is_original]

    def measured(
        self,
        category: Category,
        metric: str,
        estimate: Estimate,
        *,
        higher_is_better: bool,
        headline: bool = False,
        note: str | None = None,
        details: dict[str, Any] | None = None,
    ) -> Cell:
        return Cell(
            model=self.model,
            scenario=self.scenario,
            category=category,
            metric=metric,
            headline=headline,
            higher_is_better=higher_is_better,
            value=float(estimate.value),
            low=float(estimate.low),
            high=float(estimate.high),
            n=int(estimate.n),
            note=note,
            details=details or {},
        )

    def unmeasured(
        self, category: Category, metric: str, reason: str, *, higher_is_better: bool, headline: bool = False
    ) -> Cell:
        """A cell with no number. `reason` says why, and what would make it measurable."""
        return Cell(
            model=self.model,
            scenario=self.scenario,
            category=category,
            metric=metric,
            headline=headline,
            higher_is_better=higher_is_better,
            not_measured=reason,
        )
