"""Robustness: whether an answer survives typos, casing, spacing and rewording."""

from statistics import fmean

from holoeval.metrics.evidence import Evidence
from holoeval.metrics.worst_case import SKIPPED, Family, worst, worst_case_cells
from holoeval.records import Cell
from holoeval.records.items import CONTRAST

_REMEDY = "it needs inputs with words to alter, or perturbed copies of your own"


def measure(evidence: Evidence) -> list[Cell]:
    """Worst-case accuracy, the drop that each perturbation causes, and any contrast set's scores."""
    return worst_case_cells(Family.of(evidence, "robustness"), _REMEDY) + _contrast_cells(evidence)


def _contrast_cells(evidence: Evidence) -> list[Cell]:
    if CONTRAST in evidence.perturbations and "robustness" in evidence.probed:
        return [evidence.unmeasured("robustness", "contrast_accuracy", SKIPPED, higher_is_better=True)]
    if not any(score.perturbation == CONTRAST for score in evidence.scores):
        return []
    sets = Family.of(evidence, "robustness", [CONTRAST]).changed_by(CONTRAST)
    if not sets:
        reason = "No contrast copy was scored beside its original: each needs an answer and a reply."
        return [evidence.unmeasured("robustness", "contrast_accuracy", reason, higher_is_better=True)]
    accuracy = evidence.averaged((*key, fmean(versions[CONTRAST])) for key, versions in sets.items())
    consistency = evidence.averaged(
        (*key, worst(versions, [CONTRAST]) or 0.0) for key, versions in sets.items()
    )
    return [
        evidence.measured(
            "robustness",
            name,
            means.proportion(),
            higher_is_better=True,
            note=note,
            details=means.trial_details,
        )
        for name, means, note in (
            ("contrast_accuracy", accuracy, "Accuracy on the contrast copies, against their own answers."),
            ("contrast_consistency", consistency, "Right on the original and on all its contrast copies."),
        )
    ]
