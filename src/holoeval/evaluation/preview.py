"""What a run or a judge would send, and what that would cost."""

from math import ceil

from msgspec import Struct

from holoeval.models.prices import Price
from holoeval.records import Category, Usage


class Planned(Struct, frozen=True, kw_only=True):
    """The requests that one category adds for one model on one scenario."""

    model: str
    scenario: str
    category: Category
    requests: int
    stored: int
    """Those that already have a reply. Tokens and costs are for the others."""
    prompt_tokens: int
    output_tokens: int
    """If replies are about as long as the answers."""
    cost: float | None
    """US dollars; None if the price is unknown."""
    most_cost: float | None
    """If every reply ran to its limit. A model that reasons is allowed more."""
    rater: str | None = None
    """The judge or classifier that these go to. Their count is then a ceiling, as equal replies share one."""


class Preview(Struct, frozen=True, kw_only=True):
    rows: list[Planned]
    exact: bool
    """False if the figures are scaled up from a sample of the items."""
    at_most: bool = False
    """The run may stop short of these figures."""
    possible_repeats: int
    """Originals that are asked again, to measure noise, if any perturbed copy changes a score."""
    sample_prompt: str

    @property
    def requests(self) -> int:
        return sum(row.requests for row in self.rows if row.rater is None)

    @property
    def stored(self) -> int:
        return sum(row.stored for row in self.rows)

    @property
    def known_cost(self) -> float:
        return sum(row.cost or 0 for row in self.rows)


def expected_cost(price: Price | None, requests: int, prompt_tokens: int, output_tokens: int) -> float | None:
    """Priced as a typical request, since some prices rise with the length of one prompt."""
    typical = Usage(ceil(prompt_tokens / max(1, requests)), ceil(output_tokens / max(1, requests)))
    return None if price is None else requests * price.cost(typical)
