"""One model on one scenario: how it is prompted, and what its numbers are stamped with."""

from collections.abc import Mapping
from dataclasses import dataclass

from holoeval.evaluation.entrants import Entrant
from holoeval.evaluation.exams import Exam
from holoeval.evaluation.options import RunOptions
from holoeval.evaluation.setups import Setup
from holoeval.evaluation.stamps import Stamp
from holoeval.metrics.efficiency import ModelFacts, with_published
from holoeval.models.base import BatchModel, Model
from holoeval.models.prices import Price, find_price
from holoeval.prompting.layout import BY_LIKELIHOOD, default_layout, with_template
from holoeval.prompting.prompter import Prompter, Style


@dataclass(frozen=True)
class Job:
    exam: Exam
    entrant: Entrant
    prompter: Prompter
    setup: Setup

    @property
    def model(self) -> Model:
        return self.entrant.model


def prepare_job(exam: Exam, entrant: Entrant, options: RunOptions, prices: Mapping[str, Price]) -> Job:
    prompter = _prompter(exam, entrant)
    stamp = Stamp(
        model=entrant.label,
        scenario=exam.scenario.name,
        categories=exam.categories,
        protocol=exam.protocol,
        tested=_tested(entrant, prompter),
    )
    setup = Setup(
        stamp=stamp,
        task=exam.task,
        source=exam.source,
        argument=entrant.argument,
        options=exam.options,
        perturbations=exam.perturbation_categories,
        confidence=exam.confidence,
        target_accuracy=options.target_accuracy,
        max_failures=options.max_failures,
        word_lists=exam.word_lists,
        classifier=exam.rater.name if exam.rater else None,
        no_classifier=exam.no_rater,
        facts=_facts(entrant, find_price(entrant.model, prices)),
    )
    return Job(exam, entrant, prompter, setup)


def _prompter(exam: Exam, entrant: Entrant) -> Prompter:
    model, options, method = entrant.model, entrant.options, exam.protocol.method
    local = isinstance(model, BatchModel)
    scored = method in BY_LIKELIHOOD or (method == "joint" and local and model.scoring == "yes")
    # A server scores plain text only, even if it also chats.
    chats = model.chat and (local or not scored)
    style: Style = "function" if entrant.is_function else "chat" if chats else "completion"
    layout = default_layout(exam.task, method, exam.scenario.items, conversational=style != "completion")
    if options.template is not None:
        layout = with_template(layout, options.template, exam.task, exam.items[0], exam.scenario.column_roles)
    return Prompter(
        task=exam.task,
        layout=layout,
        method=method,
        style=style,
        scored=scored,
        system=options.system,
        max_tokens=options.max_tokens,
        temperature=options.temperature or 0.0,
        reasoning_effort=options.reasoning_effort,
        seed=exam.protocol.seed,
        # Asked for whichever categories are measured, so that adding calibration later reuses every reply.
        logprobs=exam.task.kind not in ("long", "open"),
        one_line_answers=layout.option_label is not None
        or not any("\n" in answer for item in exam.scenario.items for answer in item.answers),
    )


def _tested(entrant: Entrant, prompter: Prompter) -> dict[str, str]:
    spec = entrant.model.spec
    settings = {
        "model": f"{spec.provider}/{spec.name}",
        "version": spec.version,
        **entrant.model.describe(),
        "prompt": "chat, examples as turns" if prompter.style == "chat" else "plain text",
        "system": prompter.system,
        "template": entrant.options.template,
        "answers": "scored by likelihood" if prompter.scored else "written, then read",
    }
    if not prompter.scored:
        settings["max_tokens"] = str(prompter.output_tokens)
        settings["temperature"] = f"{prompter.temperature:g}"
        settings["reasoning_effort"] = prompter.reasoning_effort
    return {name: value for name, value in settings.items() if value}


def _facts(entrant: Entrant, price: Price | None) -> ModelFacts:
    model, options = entrant.model, entrant.options
    size = model.architecture()
    facts = ModelFacts(
        name=model.spec.name,
        input_price=price.input if price else None,
        output_price=price.output if price else None,
        cached_price=price.cached_input if price else None,
        billed=model.billed or bool(price and (price.input or price.output)),
        parameters=options.parameters or (size.parameters if size else None),
        layers=size.layers if size else None,
        width=size.width if size else None,
        training_flops=options.training_flops,
        training_energy_mwh=options.training_energy_mwh,
        training_co2_tonnes=options.training_co2_tonnes,
    )
    return with_published(facts)
