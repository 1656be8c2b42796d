"""The report's part on evaluations: a small table of contents, and files for what each view needs."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from holoeval.evaluation.archive import Archive, Evaluation
from holoeval.evaluation.setups import Setup
from holoeval.metrics.toxicity import THRESHOLD
from holoeval.ranking.notices import listed
from holoeval.records import CATEGORIES
from holoeval.reporting.site.boards import Boards
from holoeval.reporting.site.files import SiteFiles
from holoeval.reporting.site.items import CONFIDENT, shelve_items
from holoeval.reporting.site.method import Method
from holoeval.reporting.site.privacy import public, public_evaluation, public_labels
from holoeval.reporting.site.scenarios import scenario_document
from holoeval.scenarios.catalogue import SCENARIOS
from holoeval.tables import file_stem

_IN_A_LIST = (
    "model",
    "metric",
    "title",
    "higher_is_better",
    "value",
    "text",
    "interval",
    "not_measured",
    "mark",
)


def evaluations_part(archive: Archive, stored: Sequence[Evaluation], files: SiteFiles) -> dict[str, Any]:
    labels = public_labels(evaluation.model for evaluation in stored)
    evaluations = [public_evaluation(evaluation, labels[evaluation.model]) for evaluation in stored]
    boards, method = Boards(archive.database.folder, labels), Method(archive, evaluations)
    models = boards.best_first(labels.values())
    by_scenario = defaultdict(list)
    # They are stored as they finished, which differs from run to run.
    for evaluation in sorted(evaluations, key=lambda e: (e.scenario, models.index(e.model))):
        by_scenario[evaluation.scenario].append(evaluation)

    scenarios, rows, domains = [], defaultdict(list), defaultdict(list)
    for name, own in by_scenario.items():
        document, about = scenario_document(archive, own, boards), _about(own[0].setup)
        scenarios.append(
            {
                "name": name,
                "about": about,
                "items": max(evaluation.outcome.items for evaluation in own),
                "file": files.add(document),
                "shelf": shelve_items(archive, own, files),
                "method": files.add(method.document(own)),
            }
        )
        if about:
            domains[about["domain"]].append(name)
        for category, row in _rows(name, document).items():
            rows[category].append(row)

    headlines = [cell for evaluation in evaluations for cell in evaluation.cells if cell.headline]
    return {
        "models": models,
        "scenarios": scenarios,
        "categories": [{"name": name, "file": files.add(rows[name])} for name in CATEGORIES if name in rows],
        "everything": files.add(boards.matrix(by_scenario, headlines)),
        "domains": [
            {"name": domain, "scenarios": names, "file": files.add(boards.matrix(names, headlines))}
            for domain, names in sorted(domains.items(), key=lambda pair: pair[0].casefold())
        ],
        "boards": files.add(boards.document(by_scenario, headlines)),
        "confident": CONFIDENT,
        "toxic": THRESHOLD,
        "warnings": [*_incomplete(archive, evaluations, labels), *boards.conflicts],
    }


def _about(setup: Setup) -> dict[str, str] | None:
    """What the catalogue says of a built-in. A user's file may share a built-in's name, and is not it."""
    scenario, source = setup.stamp.scenario, Path(setup.source)
    name = scenario.partition(":")[0]
    if name not in SCENARIOS or (not setup.imported and source.suffix and file_stem(source) == scenario):
        return None
    return {
        part: getattr(SCENARIOS[name], part)
        for part in ("task", "domain", "who", "language", "licence", "citation")
    }


def _rows(scenario: str, document: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """By category, this scenario's row in the list of all scenarios."""
    rows: dict[str, dict[str, Any]] = {}
    for cell in document["cells"]:
        if cell["headline"]:
            found = [finding for finding in document["findings"] if finding["category"] == cell["category"]]
            row = rows.setdefault(cell["category"], {"scenario": scenario, "cells": [], "findings": found})
            row["cells"].append({name: cell[name] for name in _IN_A_LIST if name in cell})
    return rows


def _incomplete(archive: Archive, evaluations: Sequence[Evaluation], labels: dict[str, str]) -> list[str]:
    pairs = [(e.model, e.scenario) for e in evaluations if e.outcome.incomplete]
    pairs += [(labels.get(model, public(model)), scenario) for model, scenario in archive.unfinished()]
    names = [f"{model} on {scenario}" for model, scenario in dict.fromkeys(pairs)]
    return [f"The results are incomplete for {listed(names)}: run them again to resume."] if names else []
