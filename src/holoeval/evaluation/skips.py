"""Evaluations that have no numbers, only the reason."""

from collections.abc import Sequence

from msgspec.structs import replace

from holoeval.evaluation.archive import Evaluation
from holoeval.evaluation.entrants import Entrant
from holoeval.evaluation.jobs import Job
from holoeval.evaluation.options import ProtocolOptions
from holoeval.evaluation.setups import Setup
from holoeval.evaluation.stamps import Protocol, Stamp
from holoeval.evaluation.tally import Tally
from holoeval.metrics.efficiency import ModelFacts
from holoeval.records import Category, Task

_NO_PROTOCOL = Protocol(
    data="", sample="", seed=0, shots=0, trials=1, method="generate", metric=None, wording="", categories={}
)


def stopped(job: Job) -> Evaluation:
    """Part of a sample is not a fair sample, so a job that was stopped shows no number."""
    reason = "The run stopped before this was finished: run the same command again to resume."
    setup = replace(job.setup, left_out=dict.fromkeys(job.setup.stamp.categories, reason))
    tally = Tally(setup, {item.id: item for item in job.exam.items})
    return Evaluation(0, setup, replace(tally.outcome(), incomplete=True), tally.cells())


def unable(job: Job, reason: str) -> Evaluation:
    return _skipped(job.setup, reason)


def unavailable(
    entrant: Entrant,
    scenario: str,
    source: str,
    categories: Sequence[Category],
    reason: str,
    named: tuple[float, int],
) -> Evaluation:
    stamp = Stamp(
        model=entrant.label, scenario=scenario, categories=tuple(categories), protocol=_NO_PROTOCOL, tested={}
    )
    setup = Setup(
        stamp=stamp,
        task=Task("open", None),
        source=source,
        argument=entrant.argument,
        options=ProtocolOptions(),
        named=named,
        facts=ModelFacts(name=entrant.model.spec.name),
    )
    return _skipped(setup, reason)


def _skipped(setup: Setup, reason: str) -> Evaluation:
    setup = replace(setup, skipped=True, left_out=dict.fromkeys(setup.stamp.categories, reason))
    tally = Tally(setup, {})
    return Evaluation(0, setup, tally.outcome(), tally.cells())
