"""Grade one reply with little ceremony."""

from holoeval.metrics.accuracy.catalogue import find_metric
from holoeval.metrics.accuracy.grading import grade
from holoeval.records import Item, Task


def graded(reply, *golds, question="", options=(), labels=(), kind=None, score="answer_match", cut_off=False):
    kind = kind or ("choice" if options else "classification" if labels else "short")
    metric = find_metric(score)
    item = Item("q1", question, golds, tuple(options))
    return grade(reply, item, Task(kind, metric.name, tuple(labels)), metric, cut_off=cut_off)
