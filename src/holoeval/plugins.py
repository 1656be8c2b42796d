"""All that another package needs to add a metric, a perturbation or a provider. See docs/extending.md."""

from holoeval.metrics.accuracy.catalogue import METRICS, Metric
from holoeval.models.base import PROVIDERS, RemoteModel, TryAgain
from holoeval.models.spec import ModelSpec
from holoeval.prompting.perturbations import PERTURBATIONS, Perturbation
from holoeval.records import Failure, Item, Reply, Request, Task, Text, Token, Usage

__all__ = [
    "METRICS",
    "PERTURBATIONS",
    "PROVIDERS",
    "Failure",
    "Item",
    "Metric",
    "ModelSpec",
    "Perturbation",
    "RemoteModel",
    "Reply",
    "Request",
    "Task",
    "Text",
    "Token",
    "TryAgain",
    "Usage",
]
