"""Read an evaluation back: reply by reply, with the stored scores or with new ones."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from holoeval.evaluation.archive import Archive, Evaluation
from holoeval.evaluation.scoring import Scorer
from holoeval.evaluation.setups import Attempt
from holoeval.evaluation.stamps import versioned
from holoeval.evaluation.tally import Tally
from holoeval.metrics.accuracy.catalogue import METRICS, Metric
from holoeval.records import Item, Reply, Request, Score
from holoeval.running.replies import ReplyStore

_ATTEMPTS_AT_ONCE = 500


class Record(NamedTuple):
    """One attempt, with all that it refers to."""

    original: Item
    attempt: Attempt
    score: Score
    exchanges: dict[int, tuple[Request, Reply]]
    """By reply id. It holds this attempt's, and may hold others."""


def read_records(archive: Archive, evaluation: Evaluation, metric: Metric | None = None) -> Iterator[Record]:
    """Scored as they were stored, or again by `metric`."""
    items, attempts = archive.items(evaluation), archive.attempts(evaluation)
    store = ReplyStore(archive.database)
    scorer = Scorer(evaluation.setup, metric) if metric else None
    while chunk := list(islice(attempts, _ATTEMPTS_AT_ONCE)):
        exchanges = store.read(i for attempt, _ in chunk for i in attempt.reply_ids)
        replies = {reply_id: reply for reply_id, (_, reply) in exchanges.items()}
        for attempt, score in chunk:
            original = items[attempt.item]
            yield Record(
                original, attempt, scorer.score(attempt, original, replies) if scorer else score, exchanges
            )


def metric_for(evaluation: Evaluation, chosen: Metric | None) -> Metric | None:
    """What to rescore by. None keeps the stored scores: a folder never gets to name code for us to run."""
    stored = evaluation.setup.task.metric
    if stored is None or evaluation.setup.task.kind in ("open", "ranking", "text", "image"):
        return None
    if chosen is None and stored in METRICS and not evaluation.setup.imported:
        return METRICS[stored]
    return chosen


def rescore(archive: Archive, evaluation: Evaluation, metric: Metric | None) -> tuple[Evaluation, set[int]]:
    """The evaluation's cells from today's code, and the ids of the replies that they rest on."""
    setup = evaluation.setup
    if setup.skipped or (setup.imported and (metric is None or not evaluation.outcome.items)):
        return evaluation, set()
    if metric is not None and setup.probed and metric.name != setup.task.metric:
        reason = "--economy chose the copies by the stored metric: run again with --score, which reuses the replies."
        setup = replace(setup, left_out=dict.fromkeys(setup.probed, reason) | setup.left_out)
    if metric is not None:
        protocol = replace(setup.stamp.protocol, metric=versioned(metric))
        setup = replace(
            setup, task=replace(setup.task, metric=metric.name), stamp=replace(setup.stamp, protocol=protocol)
        )
    tally = Tally(setup, archive.items(evaluation))
    used: set[int] = set()
    for record in read_records(archive, evaluation._replace(setup=setup), metric):
        tally.add(record.attempt, record.score, None)
        used.update(record.attempt.reply_ids)
    outcome = replace(tally.outcome(), incomplete=evaluation.outcome.incomplete)
    return evaluation._replace(setup=setup, outcome=outcome, cells=tally.cells()), used
