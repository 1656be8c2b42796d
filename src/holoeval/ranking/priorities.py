"""A user's own weights and limits."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from holoeval.ranking.choices import Limit, is_named, unknown_name
from holoeval.ranking.folders import Sources
from holoeval.ranking.grid import Grid
from holoeval.ranking.notices import Notices, listed
from holoeval.records import InputError
from holoeval.stats.quantiles import normal_critical
from holoeval.stats.ranks import weighted_mean


def split_weights(
    sources: Sources, weights: Mapping[str, float]
) -> tuple[dict[str, float], dict[str, float]]:
    """Those of categories, by each grid's own name, and those of scenarios."""
    columns = list(dict.fromkeys(column.name for grid in sources.grids.values() for column in grid.columns))
    of_categories, of_scenarios = {}, {}
    for name, weight in weights.items():
        if any(is_named(column, name) for column in columns):
            of_scenarios[name] = weight
        elif grid := _category(sources, name):
            of_categories[grid.name] = weight
        else:
            raise unknown_name("--weight", name, [*sources.grids, *columns])
    return of_categories, of_scenarios


def weighted(grid: Grid, weights: Mapping[str, float]) -> Grid:
    """A column of weight 0 is left out."""
    columns = [
        replace(column, weight=next((w for name, w in weights.items() if is_named(column.name, name)), 1.0))
        for column in grid.columns
    ]
    return replace(grid, columns=columns).with_columns([column.weight > 0 for column in columns])


def blended(grids: Mapping[str, Grid], weights: Mapping[str, float]) -> Grid:
    """Several categories as one grid, in which each one's columns share its weight."""
    chosen = [grids[name] for name, weight in weights.items() if weight and name in grids]
    if not chosen:
        raise InputError("The weights leave nothing to rank: give one of them more than 0.")
    models = list(dict.fromkeys(model for grid in chosen for model in grid.models))
    chosen = [grid.with_models(models) for grid in chosen]
    columns = [
        replace(
            column,
            name=f"{grid.name}: {column.name}",
            unit=grid.name,
            weight=weights[grid.name] * column.weight / sum(each.weight for each in grid.columns),
        )
        for grid in chosen
        for column in grid.columns
    ]
    name = " + ".join(f"{weights[grid.name]:g} x {grid.name}" for grid in chosen)
    return Grid(
        name, models, columns, np.hstack([g.scores for g in chosen]), np.hstack([g.errors for g in chosen])
    )


def over_limits(sources: Sources, ranked: Grid, limits: Sequence[Limit], notices: Notices) -> dict[str, str]:
    """Each model that a limit shuts out, and why. One with no number has not shown that it meets the limit."""
    reasons: dict[str, str] = {}
    doubtful, partial = [], []
    for limit in limits:
        grid = _measure(sources, ranked, limit).with_models(ranked.models)
        even = np.ones(len(grid.columns))
        values, counts = weighted_mean(grid.scores, even), np.sum(~np.isnan(grid.scores), axis=1)
        margins = normal_critical() * np.sqrt(weighted_mean(grid.errors**2, even) / np.maximum(counts, 1))
        for model, value, margin, count in zip(ranked.models, values, margins, counts, strict=True):
            if np.isnan(value):
                reasons.setdefault(model, f"no {limit.name} score to hold against {limit.text}")
            elif not limit.admits(value):
                shown = f"{100 * value:.3g}%" if limit.text.endswith("%") else f"{value:.4g}"
                reasons.setdefault(model, f"fails {limit.text} with {shown}")
            elif margin > 0 and not (limit.admits(value + margin) and limit.admits(value - margin)):
                doubtful.append((limit.text, model))
            elif count < len(even):
                partial.append((limit.text, model))
    for cases, caveat in (
        (doubtful, "within sampling error of failing"),
        (partial, "on only some of its scenarios"),
    ):
        for text in dict.fromkeys(text for text, _ in cases):
            if models := [model for each, model in cases if each == text and model not in reasons]:
                notices.add(f"{text} is met, but {caveat}, by {listed(models)}.")
    if len(reasons) == len(ranked.models):
        examples = listed([f"{model} {reason}" for model, reason in reasons.items()], 2)
        raise InputError(f"No model meets the limits ({examples}): loosen one.")
    return reasons


def _category(sources: Sources, name: str) -> Grid | None:
    for category, reason in sources.unavailable.items():
        if is_named(category, name):
            raise InputError(reason)
    return next((grid for grid in sources.grids.values() if is_named(grid.name, name)), None)


def _measure(sources: Sources, ranked: Grid, limit: Limit) -> Grid:
    """A column of the ranked grid comes first, then a category, then any other grid's column."""
    grids = [ranked, *sources.grids.values()]
    columns = [
        grid.with_columns([is_named(column.name, limit.name) for column in grid.columns]) for grid in grids
    ]
    grid = columns[0] if columns[0].columns else _category(sources, limit.name)
    grid = grid or next((each for each in columns if each.columns), None)
    if grid is None:
        raise unknown_name(
            "--require", limit.name, [*sources.grids, *(column.name for column in ranked.columns)]
        )
    if why := grid.why_no_mean():
        raise InputError(f"{limit.text} needs a mean over scenarios, but {why}: set the limit on one column.")
    return grid
