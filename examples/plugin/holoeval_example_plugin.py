"""A metric and a provider. holoeval imports this module through the entry points in pyproject.toml."""

from holoeval.plugins import METRICS, PROVIDERS, Metric, ModelSpec, RemoteModel, Reply, Request, Text


def within_one(gold: str, prediction: str) -> float:
    """Right if both are numbers, at most 1 apart."""
    try:
        return float(abs(float(gold) - float(prediction)) <= 1)
    except ValueError:
        return 0.0


class Constant(RemoteModel):
    """A baseline: `-m constant/yes` answers "yes" to everything."""

    chat = True
    billed = False
    deterministic = True

    def __init__(self, spec: ModelSpec) -> None:
        self.spec = spec
        self.identity = self.endpoint = f"constant/{spec.name}"

    async def answer(self, request: Request) -> Reply:
        return Reply(content=(Text(self.spec.name),))


METRICS.add("within_one", Metric("within_one", "1", within_one, reads="answer"))
PROVIDERS.add("constant", Constant)
