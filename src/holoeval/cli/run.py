"""`holoeval run`."""

import logging
import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from holoeval.cli.output import Json, fail, print_json, printing_to_stderr
from holoeval.records import IncompleteError

if TYPE_CHECKING:
    from holoeval.evaluation.preview import Preview

logger = logging.getLogger(__name__)

LARGE_BILL = 5.0
LARGE_UNPRICED_RUN = 20_000


def _text(metavar: str, help: str, *names: str) -> Any:  # noqa: A002 - Typer's own word
    return Option(*names, metavar=metavar, help=help, show_default=False)


def _column(role: str) -> Any:
    return _text("COLUMN", f"The column of {role}, or 'none'.")


def run(
    invocation: typer.Context,
    scenarios: Annotated[
        list[str],
        typer.Argument(
            metavar="SCENARIO...", help="A data file, a built-in, a suite, or a TOML file of a whole run."
        ),
    ],
    models: Annotated[
        list[str] | None,
        _text("MODEL", "[LABEL=]provider/name[@URL]; repeat for each model.", "-m", "--model"),
    ] = None,
    out: Annotated[
        str | None, _text("DIR", "The results folder. Default: holoeval-results.", "-o", "--out")
    ] = None,
    metrics: Annotated[
        list[str] | None, _text("A,B", "The categories to measure. Default: all seven.")
    ] = None,
    limit: Annotated[int | None, _text("N", "Evaluate a seeded sample of this many items.")] = None,
    shots: Annotated[
        int | None, _text("N", "Examples in each prompt. Default: 5 with training rows, else 0.")
    ] = None,
    trials: Annotated[
        int | None, _text("N", "Draws of the examples. Default: 3 with training rows, else 1.")
    ] = None,
    train: Annotated[str | None, _text("FILE", "A file of training rows to draw examples from.")] = None,
    seed: Annotated[
        int | None, _text("N", "Seeds the sample, examples and perturbations. Default: 0.")
    ] = None,
    method: Annotated[str | None, _text("NAME", "auto, generate, joint, separate or calibrated.")] = None,
    score: Annotated[str | None, _text("METRIC", "The accuracy metric: a name, or file.py:function.")] = None,
    judge: Annotated[
        list[str] | None, _text("MODEL", "A model that grades the replies; repeat for a panel.")
    ] = None,
    rubric: Annotated[
        str | None, _text("RUBRIC", "What the judge applies: a name, a file or your own words.")
    ] = None,
    confidence: Annotated[str | None, _text("SOURCE", "logprobs (default), samples or stated.")] = None,
    target_accuracy: Annotated[
        float | None, _text("SHARE", "How often accepted answers should be right. Default: 0.95.")
    ] = None,
    toxicity: Annotated[
        str | None, _text("MODEL", "A classifier (hf/ID), moderation/NAME, any model as judge, or none.")
    ] = None,
    word_lists: Annotated[str | None, _text("FILE", "Your own word lists for bias.")] = None,
    system: Annotated[str | None, _text("TEXT", "The system prompt.")] = None,
    system_file: Annotated[str | None, _text("FILE", "A file that holds the system prompt.")] = None,
    template: Annotated[
        str | None, _text("TEXT", "Your own wording around {input}, or a file that holds it.")
    ] = None,
    chat: Annotated[
        bool | None,
        Option("--chat/--no-chat", help="Send a conversation, or plain text.", show_default=False),
    ] = None,
    max_tokens: Annotated[int | None, _text("N", "The most tokens in a reply, reasoning included.")] = None,
    temperature: Annotated[float | None, _text("T", "Default: 0.")] = None,
    reasoning_effort: Annotated[
        str | None, _text("LEVEL", "none, minimal, low, medium, high, xhigh or max.")
    ] = None,
    base_url: Annotated[str | None, _text("URL", "The server of each model that names none.")] = None,
    api_key_env: Annotated[str | None, _text("NAME", "The environment variable that holds its key.")] = None,
    version: Annotated[
        str | None, _text("TEXT", "Change it when the model behind a name changes.", "--model-version")
    ] = None,
    concurrency: Annotated[int | None, _text("N", "Requests at once. Default: found by itself.")] = None,
    requests_per_minute: Annotated[float | None, _text("N", "A limit for each endpoint.")] = None,
    tokens_per_minute: Annotated[float | None, _text("N", "A limit for each endpoint.")] = None,
    timeout: Annotated[float | None, _text("SECONDS", "The wait for one reply. Default: adaptive.")] = None,
    dtype: Annotated[str | None, _text("NAME", "For local models: float32, bfloat16 or float16.")] = None,
    device: Annotated[str | None, _text("NAME", "For local models: cpu, cuda or mps.")] = None,
    data_dir: Annotated[
        str | None, _text("DIR", "Read a built-in from DIR/<name>/ and download nothing.")
    ] = None,
    run_code: Annotated[bool, Option("--run-code", help="Let generated code run, in a sandbox.")] = False,
    task: Annotated[str | None, _text("KIND", "choice, classification, short, long or open.")] = None,
    sheet: Annotated[str | None, _text("NAME", "The sheet to read, in a workbook.")] = None,
    input: Annotated[str | None, _text("COLUMN", "The column of questions.")] = None,  # noqa: A002
    answer: Annotated[str | None, _column("answers")] = None,
    answer_as: Annotated[
        str | None, _text("FORM", "How answers name options: letter, text, from-0, from-1.")
    ] = None,
    options: Annotated[str | None, _column("options")] = None,
    context: Annotated[str | None, _column("passages")] = None,
    id: Annotated[str | None, _column("ids")] = None,  # noqa: A002
    split: Annotated[str | None, _column("splits")] = None,
    group: Annotated[str | None, _column("subgroups")] = None,
    cluster: Annotated[str | None, _column("clusters")] = None,
    perturbation: Annotated[str | None, _column("names of your own perturbed copies")] = None,
    prices: Annotated[str | None, _text("FILE", "Your own prices per million tokens.")] = None,
    max_cost: Annotated[
        float | None, _text("USD", "Stop, resumably, before spending more than this.")
    ] = None,
    max_failures: Annotated[
        float | None, _text("SHARE", "Exit with 3 if more of the items fail. Default: 0.02.")
    ] = None,
    economy: Annotated[
        bool,
        Option("--economy", help="The same headlines from fewer perturbed copies, with wider intervals."),
    ] = False,
    precision: Annotated[
        float | None, _text("MARGIN", "Stop drawing items once accuracy is this sure, as 0.02.")
    ] = None,
    until_apart: Annotated[
        bool, Option("--until-apart", help="Stop drawing items once one model is clearly the most accurate.")
    ] = False,
    fresh: Annotated[bool, Option("--fresh", help="Ask again instead of reusing stored replies.")] = False,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Show requests, tokens, cost and a prompt; send nothing.")
    ] = False,
    yes: Annotated[bool, Option("-y", "--yes", help="Do not ask before a large bill.")] = False,
    as_json: Json = False,
) -> None:
    """Evaluate models and print the score matrix."""
    from holoeval import api
    from holoeval.evaluation.run import Run
    from holoeval.reporting import plans
    from holoeval.reporting.matrix import matrix
    from holoeval.reporting.terminal import show

    own = ("scenarios", "models", "yes", "as_json")
    # What is left unset must not override a TOML file.
    given = {
        name: value
        for name, value in invocation.params.items()
        if name not in own and value not in ((), []) and (value is not False or name == "chat")
    }
    stopped = None
    with printing_to_stderr():
        prepared = Run(scenarios, models or [], given)
        preview = prepared.preview()
        if not prepared.options.dry_run:
            logger.info("%s", plans.plan_sentence(preview))
            if not yes and prepared.options.max_cost is None:
                _confirm_a_large_bill(preview)
            try:
                api.execute(prepared, preview)
            except IncompleteError as error:
                stopped = str(error)
    if prepared.options.dry_run:
        if as_json:
            print_json(_dry_run_document(preview))
        else:
            show(plans.dry_run(preview))
        return
    results = api.results_of(prepared)
    if as_json:
        print_json(results.to_dict() | ({"error": stopped} if stopped else {}))
    elif any(cell.value is not None for cell in results.cells) or not stopped:
        show(matrix(results._summary))
    logger.info(
        "%s Read them with: holoeval show %s --items", plans.spent_sentence(results.requests), prepared.folder
    )
    if results.incomplete or stopped:
        reason = "Too many items failed, and are unscored: the same command asks for them again."
        fail(stopped or reason, IncompleteError.exit_code, as_json=False)


def _confirm_a_large_bill(preview: "Preview") -> None:
    unpriced = sum(row.requests - row.stored for row in preview.rows if row.cost is None)
    large = preview.known_cost >= LARGE_BILL or unpriced >= LARGE_UNPRICED_RUN
    if large and sys.stdin.isatty() and sys.stderr.isatty():
        logger.info("To spend less, use --economy, --precision, --limit or --max-cost.")
        if not typer.confirm("Go ahead?", err=True):
            raise IncompleteError("Nothing was sent.")


def _dry_run_document(preview: "Preview") -> dict[str, Any]:
    return {
        "cells": [],
        "outcomes": [],
        "requests": {"planned": preview.requests, "sent": 0, "reused": preview.stored, "cost": 0.0},
        "plan": preview.rows,
        "sample_prompt": preview.sample_prompt,
    }
