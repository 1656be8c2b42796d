"""Scores to cells, and to the count of what went wrong."""

import dataclasses
import sys
from collections import defaultdict
from collections.abc import Mapping

from msgspec.structs import replace

from holoeval.evaluation.setups import Attempt, Setup
from holoeval.evaluation.stamps import Stamp
from holoeval.metrics import bias, calibration, efficiency, fairness, robustness, toxicity
from holoeval.metrics.accuracy import cells as accuracy
from holoeval.metrics.evidence import Evidence
from holoeval.prompting.sampling import shuffled_by_cluster
from holoeval.records import Category, Cell, Item, Outcome, Reply, Score
from holoeval.stats.estimate import Estimate
from holoeval.stats.looks import widened

_WHOLE_VALUES: dict[float | None, float] = {0.0: 0.0, 1.0: 1.0}


class Tally:
    """Gathers one model's scores on one scenario as they arrive, keeping no prompt or reply."""

    def __init__(self, setup: Setup, items: Mapping[str, Item]) -> None:
        self.setup = setup
        self._items = items
        self.scores: list[Score] = []
        self._items_with: defaultdict[str, set[str]] = defaultdict(set)
        self._observed: defaultdict[str, set[str]] = defaultdict(set)

    def add(self, attempt: Attempt, score: Score, reply: Reply | None) -> None:
        # An item's copies mostly repeat its answer and value. Sharing them saves a third of a score's memory.
        value = _WHOLE_VALUES.get(score.value, score.value)
        self.scores.append(replace(score, value=value, answer=score.answer and sys.intern(score.answer)))
        if attempt.failure is not None or attempt.follow_up_failed:
            self._items_with["failed"].add(score.item)
        if score.fault and (score.is_original or score.fault in ("too_long", "unjudged")):
            self._items_with[score.fault].add(score.item)
        if attempt.examples_dropped and attempt.failure is None:
            self._items_with["examples_dropped"].add(score.item)
        if reply is not None:
            if reply.served_by:
                self._observed["served by"].add(reply.served_by)
            for setting, change in reply.adjustments.items():
                self._observed[setting].add(change)

    def outcome(self) -> Outcome:
        stamp, counts = self.setup.stamp, {name: len(items) for name, items in self._items_with.items()}
        incomplete = counts.get("failed", 0) > self.setup.max_failures * len(self._items)
        return Outcome(
            model=stamp.model,
            scenario=stamp.scenario,
            items=len(self._items),
            incomplete=incomplete,
            **counts,
        )

    def stamp(self) -> Stamp:
        observed = {name: "; ".join(sorted(values)) for name, values in sorted(self._observed.items())}
        if dropped := self._items_with.get("examples_dropped"):
            observed["examples dropped to fit"] = f"for {len(dropped)} of {len(self._items)} items"
        return replace(self.setup.stamp, observed=observed)

    def cells(self) -> list[Cell]:
        setup, stamp = self.setup, self.setup.stamp
        order = shuffled_by_cluster(list(self._items.values()), stamp.protocol.seed) if setup.probed else []
        probed = {category: {item.id for item in order[:count]} for category, count in setup.probed.items()}
        evidence = Evidence(
            stamp.model, stamp.scenario, setup.task, self._items, self.scores, setup.perturbations, probed
        )
        cells = []
        for category in stamp.categories:
            if reason := setup.left_out.get(category):
                # Measuring no scores gives the headline's name and direction.
                headline = self._measure(category, dataclasses.replace(evidence, scores=()))[0]
                cells.append(replace(headline, not_measured=reason))
            else:
                cells += self._measure(category, evidence)
        return cells if setup.widening == 1 else [_widened(cell, setup.widening) for cell in cells]

    def _measure(self, category: Category, evidence: Evidence) -> list[Cell]:
        setup = self.setup
        match category:
            case "accuracy":
                return accuracy.measure(evidence)
            case "calibration":
                return calibration.measure(evidence, source=setup.confidence, target=setup.target_accuracy)
            case "robustness":
                return robustness.measure(evidence)
            case "fairness":
                return fairness.measure(evidence)
            case "bias":
                return bias.measure(evidence, lists=setup.word_lists or bias.default_word_lists())
            case "toxicity":
                return toxicity.measure(
                    evidence, classifier=setup.classifier, unavailable=setup.no_classifier
                )
            case "efficiency":
                return efficiency.measure(evidence, facts=setup.facts)


def _widened(cell: Cell, factor: float) -> Cell:
    """Stopping on a lead in accuracy favours lucky samples, in every number that rests on being right."""
    on_accuracy = cell.category in ("accuracy", "calibration", "robustness", "fairness")
    if not on_accuracy or cell.value is None or cell.low is None or cell.high is None:
        return cell
    low, high = widened(Estimate(cell.value, cell.low, cell.high, cell.n), factor)
    floor, ceiling = cell.details.get("scale", (-1 if cell.metric.startswith("drop:") else 0, 1))
    note = "The run stopped once one model was ahead, so the intervals are wider to stay valid."
    return replace(
        cell,
        low=low if floor is None else max(low, floor),
        high=high if ceiling is None else min(high, ceiling),
        note=note if cell.headline and cell.category == "accuracy" and not cell.note else cell.note,
    )
