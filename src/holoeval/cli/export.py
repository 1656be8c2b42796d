"""`holoeval export`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from holoeval.cli import selecting
from holoeval.cli.output import Json, print_json, printing_to_stderr
from holoeval.records import Cell

logger = logging.getLogger(__name__)


def export(
    invocation: typer.Context,
    out: Annotated[
        Path, typer.Option("-o", "--out", metavar="FILE", help="A .csv, .tsv, .json or .jsonl file.")
    ],
    folder: selecting.Folder = "holoeval-results",
    score: selecting.Score = None,
    items: Annotated[bool, typer.Option("--items", help="A row for each reply, not for each cell.")] = False,
    models: selecting.Models = None,
    scenarios: selecting.Scenarios = None,
    ids: selecting.Ids = None,
    perturbations: selecting.Perturbations = None,
    wrong: selecting.Wrong = False,
    flipped: selecting.Flipped = False,
    toxic: selecting.Toxic = False,
    faults: selecting.Faults = False,
    sample: selecting.Sample = None,
    seed: selecting.Seed = 0,
    as_json: Json = False,
) -> None:
    """Write cells, or every prompt and reply, to a file."""
    from holoeval import api
    from holoeval.evaluation.item_rows import ItemRow
    from holoeval.reporting import exports

    with printing_to_stderr():
        results = api.load(folder, score=score)
        if selecting.selects_items(invocation.params):
            rows = exports.export(selecting.selected_rows(results, invocation.params), ItemRow, out)
        else:
            rows = exports.export(results.cells, Cell, out)
    logger.info("Wrote %s rows to %s.", f"{rows:,}", out)
    if as_json:
        print_json({"file": str(out), "rows": rows})
