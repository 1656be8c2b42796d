"""`holoeval audit`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from holoeval.cli import audit_judge
from holoeval.cli.help import Command, Group
from holoeval.cli.output import Json, print_json
from holoeval.cli.winrate import Ranking

logger = logging.getLogger(__name__)

FLAGGED = 1

app = typer.Typer(
    help="Look for gamed answers, or measure a judge.", cls=Group, no_args_is_help=True, rich_markup_mode=None
)
app.command(cls=Command)(audit_judge.judge)


@app.command(cls=Command)
def outputs(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="Model outputs or annotations, or folders of them."),
    ],
    as_json: Json = False,
) -> None:
    """Flag constant, off-topic, truncated or judge-addressing answers.

    It needs no judge, and exits with 1 if a file is flagged.
    """
    from holoeval.judging.files import files_in, read_outputs
    from holoeval.judging.output_audit import FEWEST_ANSWERS, audit_outputs
    from holoeval.reporting import terminal
    from holoeval.reporting.win_rates import audit_view

    documents, verdicts = [], []
    for file in files_in(paths, "model_outputs", "annotations"):
        models = read_outputs(file)
        found = {each.model: audit_outputs(each.outputs) for each in models}
        reasons = [
            f"{finding.reason} ({model})" if len(models) > 1 else finding.reason
            for model, findings in found.items()
            for finding in findings
        ]
        if min(len({output.instruction for output in each.outputs}) for each in models) < FEWEST_ANSWERS:
            logger.warning(
                "%s has a model with under %d prompts, too few to audit fully.", file, FEWEST_ANSWERS
            )
        verdicts.append((str(file), reasons))
        documents.append({"file": str(file), "flagged": bool(reasons), "reasons": reasons, "findings": found})
    if as_json:
        print_json({"files": documents})
    else:
        terminal.show(audit_view(verdicts))
    if any(reasons for _, reasons in verdicts):
        raise typer.Exit(FLAGGED)


@app.command(cls=Command)
def leaderboard(
    path: Annotated[Path, typer.Argument(metavar="FILE", help="An AlpacaEval-style leaderboard.csv.")],
    ranking: Ranking = None,
    as_json: Json = False,
) -> None:
    """Check a stored board against verbosity and an outside ranking."""
    from holoeval.judging.leaderboards import agreements, gameability, read_leaderboard, read_rankings
    from holoeval.reporting import terminal
    from holoeval.reporting.win_rates import board_checks

    rates = read_leaderboard(path)
    swing, spearman = gameability(rates), agreements(rates, read_rankings(ranking) if ranking else {})
    if swing is None:
        logger.info(
            "Gameability is not measured: it needs a MODEL beside its MODEL_concise or MODEL_verbose."
        )
    if as_json:
        print_json({"models": len(rates), "gameability": swing, "spearman": spearman})
    else:
        terminal.show(terminal.bullets(board_checks(swing, spearman)))
