"""Why a category that needs right and wrong answers has nothing to measure."""

from holoeval.metrics.evidence import Evidence


def why_unscored(evidence: Evidence) -> str | None:
    """None if at least one original has a score."""
    if evidence.task.metric is None:
        return "The items have no answers: add an `answer` column, or name yours with --answer."
    if any(score.value is not None for score in evidence.originals):
        return None
    faults = {score.fault for score in evidence.originals}
    if "failed" in faults:
        return "No item was scored because the requests failed: run the same command again to retry them."
    if "unjudged" in faults:
        return "No verdict of the judge could be read: see them with show --items, and try another --judge."
    if "too_long" in faults:
        return "No item fits the model's context window: shorten the items, or use a model with a larger one."
    if evidence.task.why_unscored:
        return evidence.task.why_unscored
    return "No item was scored: check that the `answer` column is filled in for the evaluated items."
