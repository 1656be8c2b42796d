"""Many differences to verdicts, so that equal models rarely earn even one."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from holoeval.stats.multiplicity import holm
from holoeval.stats.paired import ALPHA, Contrast
from holoeval.stats.power import can_resolve

Verdict = Literal["better", "worse", "unresolved"]

_LEAST_DRIFT = 0.010


class Question(NamedTuple):
    contrast: Contrast
    higher_is_better: bool = True
    margin: float = 0.0
    drift: float = 0.0
    """How far a second run of the same model may lie, beyond anything that one run shows."""


class Finding(NamedTuple):
    p: float
    """Corrected."""
    verdict: Verdict
    regressed: bool
    """Shown to be worse by more than the margin."""
    possible_loss: float
    """The largest loss that the 95% interval holds. It is below 0 for a sure gain."""
    too_few_units: bool
    """It looks worse by more than the margin, on so few units that no result could show it."""


def timing_drift(baseline: float, candidate: float, margin: float | None) -> float:
    """One run cannot show how a server's speed varies between runs, so a factor of two is allowed for that.

    A smaller margin is the user's own word on how steady their timings are.
    """
    doubling = min(baseline, candidate)
    return max(_LEAST_DRIFT, doubling if margin is None else min(doubling, margin))


def decide(questions: Sequence[Question]) -> list[Finding]:
    """With no margins, a question has `regressed` exactly if its verdict is "worse"."""
    any_change = _corrected(questions, lambda question: question.drift)
    past_margin = _corrected(questions, lambda question: max(question.drift, question.margin))
    tests = sum(question.contrast.changed for question in questions)
    findings = []
    for question, p, margin_p in zip(questions, any_change, past_margin, strict=True):
        contrast, sign = question.contrast, 1 if question.higher_is_better else -1
        loss = -sign * contrast.estimate.value
        regressed = loss > 0 and margin_p < ALPHA
        looks_worse = loss > question.margin and (
            contrast.units == 1 or contrast.interval_p(question.margin) < ALPHA
        )
        findings.append(
            Finding(
                p=p,
                verdict="unresolved" if p >= ALPHA else "worse" if loss > 0 else "better",
                regressed=regressed,
                possible_loss=max(-sign * limit for limit in contrast.limits()),
                too_few_units=looks_worse and not regressed and not can_resolve(contrast.units, tests),
            )
        )
    return findings


def _corrected(questions: Sequence[Question], beyond: Callable[[Question], float]) -> list[float]:
    # No swap can alter a cell in which nothing changed, so leaving it out of the count costs no validity.
    corrected = iter(holm([q.contrast.p(beyond(q)) for q in questions if q.contrast.changed]))
    return [next(corrected) if question.contrast.changed else 1.0 for question in questions]
