"""Settle what every model is asked on one scenario."""

import hashlib
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from holoeval.evaluation.entrants import Entrant
from holoeval.evaluation.options import Confidence, ProtocolOptions, ScoreFunction
from holoeval.evaluation.stamps import Protocol, versioned
from holoeval.evaluation.toxicity import Rater
from holoeval.metrics.accuracy.catalogue import Metric, default_metric, find_metric
from holoeval.metrics.bias import WordLists, default_word_lists, read_word_lists
from holoeval.prompting import layout
from holoeval.prompting.examples import Examples, hold_out
from holoeval.prompting.layout import BY_LIKELIHOOD, Method
from holoeval.prompting.perturbations import PERTURBATIONS, Perturbation
from holoeval.prompting.sampling import seeded_sample
from holoeval.records import Category, InputError, Item, Task
from holoeval.scenarios.scenario import Scenario
from holoeval.scenarios.user_file import read_scenario

logger = logging.getLogger(__name__)

SHOTS = 5
TRIALS = 3
_KINDS = {
    "choice": "multiple choice",
    "classification": "a classification",
    "short": "short answers",
    "long": "long answers",
    "open": "no answers",
}


@dataclass(frozen=True, kw_only=True)
class Exam:
    """One scenario under one protocol."""

    source: str
    scenario: Scenario
    task: Task
    items: Sequence[Item]
    examples: Sequence[Examples]
    """One draw for each trial."""
    categories: tuple[Category, ...]
    metric: Metric | None
    perturbations: Sequence[Perturbation]
    own_copies: dict[str, list[Item]]
    """The copies that came with the data, by item."""
    perturbation_categories: dict[str, Category]
    confidence: Confidence
    rater: Rater | None
    no_rater: str | None
    word_lists: WordLists | None
    protocol: Protocol
    options: ProtocolOptions
    """The options that give this protocol again."""


def prepare_exam(
    source: str,
    options: ProtocolOptions,
    categories: tuple[Category, ...],
    entrants: Sequence[Entrant],
    score_function: ScoreFunction | None,
    rater_for: Callable[[str | None], Rater | str],
) -> Exam:
    scenario = read_scenario(
        Path(source),
        columns=options.columns,
        train=Path(options.train) if options.train else None,
        kind=options.task,
        answer_form=options.answer_as,
    )
    seed = options.seed or 0
    shots, trials, pool, candidates = _examples(scenario, options, seed)
    items = seeded_sample(candidates, options.limit, seed, "limit")
    metric = _metric(scenario, score_function or options.score)
    task = replace(scenario.task, metric=metric.name if metric else None)
    method = _method(scenario, options.method, entrants)
    confidence = _confidence(options.confidence, method, categories)
    # With no answers there is no worst case, so copies would be paid for and tell nothing.
    perturbed = categories if metric else ()
    perturbations = [
        PERTURBATIONS[n] for n in sorted(PERTURBATIONS) if PERTURBATIONS[n].category in perturbed
    ]
    own_copies, own_categories = _own_copies(scenario, perturbed)
    rater = rater_for(options.toxicity) if "toxicity" in categories and task.kind != "choice" else None
    word_lists = None
    if "bias" in categories:
        word_lists = read_word_lists(Path(options.word_lists)) if options.word_lists else default_word_lists()
    rests_on: dict[Category, dict[str, str]] = {category: {} for category in categories}
    for perturbation in perturbations:
        rests_on[perturbation.category][f"the version of '{perturbation.name}'"] = perturbation.version
    if "calibration" in categories:
        rests_on["calibration"]["confidence"] = confidence
    if word_lists is not None:
        rests_on["bias"]["word lists"] = word_lists.version
    if isinstance(rater, Rater):
        rests_on["toxicity"]["classifier"] = rater.name
    protocol = Protocol(
        data=scenario.digest(),
        sample=_sample_name(items),
        seed=seed,
        shots=shots,
        trials=trials,
        method=method,
        metric=versioned(metric) if metric else None,
        wording=layout.VERSION,
        categories=rests_on,
    )
    _announce(scenario.name, task, protocol, len(items), len(candidates))
    return Exam(
        source=source,
        scenario=scenario,
        task=task,
        items=items,
        examples=[Examples(pool, shots, trial, seed) for trial in range(trials)],
        categories=categories,
        metric=metric,
        perturbations=perturbations,
        own_copies=own_copies,
        perturbation_categories=own_categories | {p.name: p.category for p in perturbations},
        confidence=confidence,
        rater=rater if isinstance(rater, Rater) else None,
        no_rater=rater if isinstance(rater, str) else None,
        word_lists=word_lists,
        protocol=protocol,
        options=replace(
            options,
            method=method,
            train=options.train and str(Path(options.train).absolute()),
            word_lists=options.word_lists and str(Path(options.word_lists).absolute()),
            toxicity=rater.choice if isinstance(rater, Rater) else None,
        ),
    )


def _examples(
    scenario: Scenario, options: ProtocolOptions, seed: int
) -> tuple[int, int, Sequence[Item], Sequence[Item]]:
    """Shots, trials, the pool of examples and the items that are left to evaluate."""
    pool, items = scenario.train, scenario.items
    shots = options.shots if options.shots is not None else SHOTS if pool else 0
    trials = options.trials or (TRIALS if pool and shots else 1)
    if shots and not pool:
        answered = sum(bool(item.answers) for item in items)
        if answered < shots or len(items) <= shots:
            raise InputError(
                f"{scenario.name} has {answered} rows with answers, too few to spare {shots} as examples: "
                "lower --shots, or pass --train FILE."
            )
        held, rest = hold_out(items, shots, trials, seed)
        logger.info("%s: %d rows are held out as examples, and not evaluated.", scenario.name, len(held))
        return shots, trials, held, rest
    if shots > len(pool):
        logger.warning(
            "%s has only %d training rows, so prompts show fewer than %d.", scenario.name, len(pool), shots
        )
    return min(shots, len(pool)), trials, pool, items


def _metric(scenario: Scenario, score: str | ScoreFunction | None) -> Metric | None:
    chosen = None if score is None else find_metric(score)
    default = default_metric(scenario.task.kind)
    if default is None:
        if chosen is not None:
            logger.warning(
                "%s has no answers, so '%s' has nothing to compare with.", scenario.name, chosen.name
            )
        return None
    return chosen or find_metric(default)


def _method(scenario: Scenario, asked: str | None, entrants: Sequence[Entrant]) -> Method:
    kind = scenario.task.kind
    method: Method
    match asked:
        case "generate" | "joint" | "separate" | "calibrated":
            method = asked
        case _:
            method = "generate" if kind != "choice" else "joint"
    if method != "generate" and kind not in ("choice", "classification"):
        raise InputError(
            f"--method {method} chooses among options or labels, and {scenario.name} has {_KINDS[kind]}: "
            "use --method generate."
        )
    unable = [entrant.label for entrant in entrants if entrant.model.scoring == "no"]
    if method in BY_LIKELIHOOD and unable:
        raise UnsupportedMethodError(
            f"--method {method} needs the log-probabilities of a prompt, which {unable[0]} does not give: "
            "use --method joint."
        )
    return method


class UnsupportedMethodError(InputError):
    """A model of the run cannot be asked by the chosen method."""


def _confidence(asked: Confidence | None, method: Method, categories: Sequence[Category]) -> Confidence:
    if asked in ("samples", "stated") and method in BY_LIKELIHOOD and "calibration" in categories:
        raise InputError(
            f"--confidence {asked} needs written answers, and --method {method} writes none: "
            "use --method joint, or --confidence logprobs."
        )
    return asked or "logprobs"


def _own_copies(
    scenario: Scenario, categories: Sequence[Category]
) -> tuple[dict[str, list[Item]], dict[str, Category]]:
    copies: dict[str, list[Item]] = {}
    families: dict[str, Category] = {}
    for copy in scenario.copies:
        name = copy.perturbation or ""
        family: Category = "fairness" if name.casefold().startswith("fairness") else "robustness"
        if name in PERTURBATIONS:
            family = PERTURBATIONS[name].category
        if family in categories:
            families[name] = family
            copies.setdefault(copy.id, []).append(copy)
    return copies, families


def _sample_name(items: Sequence[Item]) -> str:
    digest = hashlib.sha256("\0".join(sorted(item.id for item in items)).encode()).hexdigest()
    return f"{len(items)} items ({digest[:8]})"


def _announce(name: str, task: Task, protocol: Protocol, evaluated: int, available: int) -> None:
    size = f"{evaluated:,}" if evaluated == available else f"{evaluated:,} of {available:,}"
    kind = _KINDS[task.kind] + (f" with {len(task.labels)} labels" if task.labels else "")
    scoring = f", scored by {task.metric}" if task.metric else ""
    trials = f", {protocol.trials} trials" if protocol.trials > 1 else ""
    logger.info(
        "%s: %s items, %s%s; method %s, %d-shot%s.",
        name,
        size,
        kind,
        scoring,
        protocol.method,
        protocol.shots,
        trials,
    )
