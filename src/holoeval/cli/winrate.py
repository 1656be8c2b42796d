"""`holoeval winrate`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from holoeval.cli.output import Json, print_json
from holoeval.records import InputError

logger = logging.getLogger(__name__)

Human = Annotated[
    Path | None,
    typer.Option("--human", metavar="FILE", help="People's labels on a random sample, to correct the judge."),
]
Difficulty = Annotated[
    Path | None, typer.Option("--difficulty", metavar="FILE", help="A table of each prompt's difficulty.")
]
Anchors = Annotated[
    list[Path] | None,
    typer.Option(
        "--anchor",
        metavar="FILE",
        help="A table of anchor rows; or, repeated, annotations of the reference's concise and verbose answers.",
    ),
]
Ranking = Annotated[
    Path | None,
    typer.Option("--ranking", metavar="FILE", help="Outside scores by model, for Spearman's correlation."),
]


def winrate(
    annotations: Annotated[
        list[Path],
        typer.Argument(
            metavar="ANNOTATIONS...", help="AlpacaEval-style annotations.json files, or folders of them."
        ),
    ],
    human: Human = None,
    prompts: Annotated[
        Path | None,
        typer.Option("--prompts", metavar="FILE", help="The prompts, as --difficulty numbers them."),
    ] = None,
    difficulty: Difficulty = None,
    anchors: Anchors = None,
    shared: Annotated[
        bool, typer.Option("--shared", help="Use only prompts judged for every model.")
    ] = False,
    bradley_terry: Annotated[
        bool, typer.Option("--bradley-terry", help="Add Bradley-Terry ratings.")
    ] = False,
    style_control: Annotated[
        bool, typer.Option("--style-control", help="Add ratings with length and markdown taken out.")
    ] = False,
    ranking: Ranking = None,
    out: Annotated[
        Path | None, typer.Option("-o", "--out", metavar="FILE", help="Also write a leaderboard.csv.")
    ] = None,
    seed: Annotated[
        int, typer.Option(metavar="N", min=0, help="For the resampling behind the intervals.")
    ] = 0,
    as_json: Json = False,
) -> None:
    """Raw and length-controlled win rates from stored verdicts, with gamed answers flagged."""
    from holoeval.judging.files import read_all_annotations
    from holoeval.judging.human import read_human_labels
    from holoeval.judging.leaderboards import read_rankings
    from holoeval.judging.length_tables import read_tables
    from holoeval.judging.rating import rate
    from holoeval.judging.writing import write_leaderboard
    from holoeval.reporting import terminal
    from holoeval.reporting.win_rates import board_view

    if out is not None and out.suffix.lower() != ".csv":
        raise InputError(f"The leaderboard is a CSV file: end the name {out} with .csv.")
    board = rate(
        read_all_annotations(annotations),
        tables=read_tables(prompts, difficulty, anchors or ()),
        human=read_human_labels(human) if human else (),
        rankings=read_rankings(ranking) if ranking else None,
        shared=shared,
        bradley_terry=bradley_terry,
        style_control=style_control,
        seed=seed,
    )
    if out is not None:
        write_leaderboard(board, out)
        logger.info("Wrote %s.", out)
    if as_json:
        print_json(board)
    else:
        terminal.show(board_view(board))
