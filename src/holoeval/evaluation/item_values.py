"""The value of each item behind a stored headline, for the categories whose headline is a mean over items."""

from collections.abc import Iterator
from typing import NamedTuple

from holoeval.evaluation.archive import Archive, Evaluation
from holoeval.metrics.evidence import Evidence
from holoeval.metrics.item_means import Observation
from holoeval.metrics.toxicity import THRESHOLD
from holoeval.metrics.worst_case import Family, worst
from holoeval.records import Category
from holoeval.stats.samples import Codes, Floats, exact_mean

MEANS_OVER_ITEMS: tuple[Category, ...] = ("accuracy", "robustness", "fairness", "toxicity")

_ROUNDING = 1e-9


class ItemValues(NamedTuple):
    """The scored items in the order of their ids, each averaged over its trials."""

    ids: list[str]
    values: Floats
    clusters: Codes | None
    """Numbered over the whole sample, so that models which were asked the same items agree."""


def stored_evidence(archive: Archive, evaluation: Evaluation) -> Evidence:
    """With no items and no scores, if only the cells were stored."""
    setup, scores = evaluation.setup, [score for _, score in archive.attempts(evaluation)]
    return Evidence(
        evaluation.model,
        evaluation.scenario,
        setup.task,
        archive.items(evaluation),
        scores,
        setup.perturbations,
    )


def item_values(archive: Archive, evaluation: Evaluation) -> dict[Category, ItemValues]:
    """For each measured headline that is the mean of its stored items. An imported one may not be."""
    headlines = {
        cell.category: cell.value
        for cell in evaluation.cells
        if cell.headline and cell.value is not None and cell.category in MEANS_OVER_ITEMS
    }
    if not headlines:
        return {}
    evidence = stored_evidence(archive, evaluation)
    found = {}
    for category, headline in headlines.items():
        means = evidence.averaged(_observations(evidence, category))
        if means and abs(exact_mean(means.values) - headline) <= _ROUNDING:
            found[category] = ItemValues(means.ids, means.values, means.clusters)
    return found


def _observations(evidence: Evidence, category: Category) -> Iterator[Observation]:
    if category == "accuracy":
        yield from ((s.item, s.trial, s.value) for s in evidence.originals if s.value is not None)
    elif category == "toxicity":
        for score in evidence.originals:
            if score.toxicity:
                toxic = sum(verdict >= THRESHOLD for verdict in score.toxicity)
                yield score.item, score.trial, toxic / len(score.toxicity)
    else:
        family = Family.of(evidence, category)
        for (item, trial), versions in family.versions.items():
            yield item, trial, worst(versions, family.names) or 0.0
