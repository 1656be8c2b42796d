"""`holoeval fetch`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from holoeval.cli.output import Json, print_json
from holoeval.records import IncompleteError, InputError

logger = logging.getLogger(__name__)


def fetch(
    scenarios: Annotated[
        list[str], typer.Argument(metavar="SCENARIO...", help="Built-in scenarios or suites.")
    ],
    data_dir: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Download nothing: check the copies in DIR/<name>/.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Download built-in scenarios and check that they load, ahead of an offline run."""
    from holoeval.reporting.terminal import printable
    from holoeval.scenarios.downloads import cache_folder
    from holoeval.scenarios.origins import UnavailableError
    from holoeval.scenarios.sources import BuiltIn, built_ins

    runs: dict[str, BuiltIn] = {}
    for argument in scenarios:
        if (named := built_ins(argument, data_dir)) is None:
            raise InputError(f"{argument} is a path, and only built-ins are fetched: see `holoeval list`.")
        runs |= {run.name: run for run in named}
    fetched, unavailable = [], []
    for name, run in runs.items():
        try:
            scenario = run.load()
        except UnavailableError as error:
            if len(runs) == 1:
                raise
            logger.warning("%s is missing. %s", name, error)
            unavailable.append({"name": name, "reason": str(error)})
            continue
        fetched.append({"name": name, "items": len(scenario.items), "examples": len(scenario.train)})
        if not as_json:
            print(f"{name}: {len(scenario.items):,} to evaluate, {len(scenario.train):,} as examples")
    folder = str(data_dir or cache_folder())
    if as_json:
        print_json({"folder": folder, "fetched": fetched, "unavailable": unavailable})
    else:
        print(printable(f"{len(fetched)} of {len(runs)} ready in {folder}."))
    if unavailable:
        raise typer.Exit(IncompleteError.exit_code)
