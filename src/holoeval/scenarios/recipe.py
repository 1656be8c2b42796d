"""How a built-in scenario is asked, unless the user says otherwise."""

from msgspec import Struct

from holoeval.records import Category
from holoeval.records.layout import Layout, Method

RATED_BY_PEOPLE = "instruct"
"""The rubric whose criteria people may rate in place of a judge."""


class Recipe(Struct, frozen=True, kw_only=True):
    layout: Layout
    method: Method = "generate"
    """If some model of a run cannot score options, `joint` takes its place, with our default wording."""
    listed: "Recipe | None" = None
    """The wording for that case instead, where the items alone do not say what is asked."""
    shots: int = 5
    trials: int = 1
    limit: int | None = 1000
    max_tokens: int = 5
    stop: tuple[str, ...] = ("\n",)
    chat_stop: tuple[str, ...] | None = None
    """Takes the place of `stop` for a model that responds, and so lays out its answer in its own way."""
    temperature: float = 0.0
    samples: int = 1
    """Replies to each prompt."""
    categories: tuple[Category, ...] = ("accuracy", "efficiency")
    """What is measured when --metrics is not given."""
    grader: str | None = None
    """The name of what marks the replies, if comparing one reply with the answers is not enough."""
    rubric: str | None = None
    """For the `rubric` grader, which of the built-in rubrics."""
