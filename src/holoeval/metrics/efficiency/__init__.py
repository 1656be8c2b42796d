"""What a reply costs in time, tokens and money, and what the model cost to train."""

from holoeval.metrics.efficiency.cells import measure
from holoeval.metrics.efficiency.facts import LongPromptPrices, ModelFacts, with_published
from holoeval.metrics.efficiency.runtime import profiled_runtime

__all__ = ["LongPromptPrices", "ModelFacts", "measure", "profiled_runtime", "with_published"]
