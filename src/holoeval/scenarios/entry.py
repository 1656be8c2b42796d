"""What the catalogue knows about one built-in scenario."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import asdict, replace

from holoeval.records import Item, Kind, Task
from holoeval.records.layout import Layout
from holoeval.scenarios.origins import AbsentError, UnavailableError
from holoeval.scenarios.recipe import Recipe
from holoeval.scenarios.scenario import Scenario
from holoeval.scenarios.store import Data
from holoeval.scenarios.suites import SUITES

TestedOn = Literal["real sample", "constructed sample", "generated"]
Choices = Mapping[str, Sequence[str]]
"""For each parameter, some of its values."""


class Content(Struct, frozen=True):
    """What a loader returns."""

    items: Iterable[Item]
    """The main split alone, in the source's order. Ids are unique here and in `train` together."""
    train: Iterable[Item] = ()
    copies: Iterable[Item] = ()
    labels: Sequence[str] = ()
    words: Mapping[str, str] = {}
    """Fills each `{name}` in the recipe's layout. `{labels}` is filled anyway."""
    task: Task | None = None
    """Replaces the entry's kind and metric, where they depend on a parameter."""
    adjust: Callable[[Recipe], Recipe] | None = None
    """For settings that depend on a parameter."""


class Member(Struct, frozen=True, kw_only=True):
    """A scenario's place in a suite. Whatever is left out is as when the scenario is named alone."""

    subsets: Choices = {}
    recipe: Recipe | None = None
    metric: str | None = None


class Entry(Struct, frozen=True, kw_only=True):
    name: str
    task: str
    domain: str
    who: str
    """Who wrote it, or whom it is about."""
    language: str = "English"
    licence: str
    citation: str
    tested_on: TestedOn
    kind: Kind
    metric: str | None
    recipe: Recipe
    load: Callable[..., Content]
    """Takes a `Data`, then each parameter by name. It names the files that it needs as it reads them."""
    parameters: Choices = {}
    """Every value of each. One that is not given takes its default, or else each value in turn."""
    defaults: Mapping[str, str] = {}
    """A default is left out of a run's name."""
    suites: Mapping[str, Member] = {}
    runs_code: bool = False
    """Marking it runs what the model wrote. Without leave to do so, its data is not even downloaded."""
    folder: str | None = None
    """Where scenarios share their files, the folder's name."""

    def runs(self, chosen: Choices) -> list[dict[str, str]]:
        choices = {**self.parameters, **{name: [value] for name, value in self.defaults.items()}, **chosen}
        return [dict(zip(choices, values, strict=True)) for values in product(*choices.values())]

    def run_name(self, values: Mapping[str, str]) -> str:
        given = [f"{name}={value}" for name, value in values.items() if value != self.defaults.get(name)]
        return f"{self.name}:{','.join(given)}" if given else self.name

    def scenario(self, values: Mapping[str, str], data_dir: Path | None, suite: str | None) -> Scenario:
        name, data = self.run_name(values), Data([self.name, self.folder or self.name], data_dir)
        try:
            content = self.load(data, **values)
            items, train, copies = tuple(content.items), tuple(content.train), tuple(content.copies)
        except UnavailableError:
            raise
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            problem = f"{error} is missing" if isinstance(error, KeyError) else error
            raise UnavailableError(
                f"The files in {data.folder} are not laid out as {self.name} is published ({problem}): "
                "replace them with the originals."
            ) from error
        if not items:
            raise AbsentError(f"{data.folder} has no items for {name}: put the whole data set there.")
        member = self.suites[suite] if suite else Member()
        recipe = member.recipe or self.recipe
        recipe = replace(
            recipe, layout=_filled(recipe.layout, {"labels": ", ".join(content.labels), **content.words})
        )
        recipe = content.adjust(recipe) if content.adjust else recipe
        return Scenario(
            name=name,
            task=content.task or Task(self.kind, member.metric or self.metric, tuple(content.labels)),
            items=items,
            train=train,
            copies=copies,
            recipe=SUITES[suite].applied_to(recipe) if suite else recipe,
        )


def _filled(layout: Layout, words: Mapping[str, str]) -> Layout:
    for name, word in words.items():
        texts = {field: text for field, text in asdict(layout).items() if isinstance(text, str)}
        layout = replace(layout, **{f: text.replace(f"{{{name}}}", word) for f, text in texts.items()})
    return layout
