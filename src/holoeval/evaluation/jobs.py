"""One model on one scenario: how it is prompted, and what its numbers are stamped with."""

from collections.abc import Mapping
from dataclasses import dataclass

from msgspec.structs import replace

from holoeval.evaluation.entrants import Entrant
from holoeval.evaluation.exams import Exam
from holoeval.evaluation.options import RunOptions
from holoeval.evaluation.setups import Setup
from holoeval.evaluation.sight import fitted
from holoeval.evaluation.stamps import Stamp
from holoeval.metrics.efficiency import LongPromptPrices, ModelFacts, with_published
from holoeval.models.base import BatchModel, Model
from holoeval.models.prices import PicturePrice, Price, TieredPrice, find_price
from holoeval.prompting.prompter import Decoding, Prompter, Style
from holoeval.prompting.wording import default_decoding, default_layout, with_template
from holoeval.records import CATEGORIES, UNREAD_KINDS
from holoeval.records.layout import BY_LIKELIHOOD, Layout
from holoeval.scenarios.recipe import Recipe


@dataclass(frozen=True)
class Job:
    exam: Exam
    entrant: Entrant
    prompter: Prompter
    setup: Setup
    economy: bool

    @property
    def model(self) -> Model:
        return self.entrant.model


def prepare_job(
    exam: Exam, entrant: Entrant, options: RunOptions, prices: Mapping[str, Price], named: tuple[float, int]
) -> Job:
    exam, entrant = fitted(exam, entrant)
    prompter = _prompter(exam, entrant)
    on_ray = options.ray is not None and isinstance(entrant.model, BatchModel)
    stamp = Stamp(
        model=entrant.label,
        scenario=exam.scenario.name,
        categories=tuple(c for c in CATEGORIES if c in exam.categories or c in exam.left_out),
        protocol=exam.protocol,
        tested=_tested(entrant, prompter) | ({"device": "Ray workers"} if on_ray else {}),
    )
    setup = Setup(
        stamp=stamp,
        task=exam.task,
        source=exam.source,
        argument=entrant.argument,
        options=exam.options,
        perturbations=exam.perturbation_categories,
        left_out=exam.left_out,
        named=named,
        confidence=exam.confidence,
        target_accuracy=options.target_accuracy,
        max_failures=options.max_failures,
        word_lists=exam.word_lists,
        classifier=exam.rater.name if exam.rater else None,
        no_classifier=exam.no_rater,
        facts=_facts(entrant, find_price(entrant.model, prices)),
    )
    return Job(exam, entrant, prompter, setup, options.economy)


def _prompter(exam: Exam, entrant: Entrant) -> Prompter:
    model, options, method = entrant.model, entrant.options, exam.protocol.method
    recipe, local = exam.scenario.recipe, isinstance(model, BatchModel)
    scored = method in BY_LIKELIHOOD or (method == "joint" and local and model.scoring == "yes")
    # A server scores plain text only. A built-in's options complete its sentence, which is no conversation.
    plain = (scored and not local) or (method in BY_LIKELIHOOD and recipe is not None and not options.chat)
    style: Style = "chat" if model.chat and not plain else "completion"
    if entrant.is_function or model.draws:
        style = "function"
    if recipe is not None and (recipe.method in BY_LIKELIHOOD) != (method in BY_LIKELIHOOD):
        recipe = recipe.listed
    layout = (
        recipe.layout
        if recipe
        else default_layout(exam.task, method, exam.scenario.items, conversational=style != "completion")
    )
    if options.template is not None:
        layout = with_template(layout, options.template, exam.task, exam.items[0], exam.scenario.column_roles)
    return Prompter(
        task=exam.task,
        layout=layout,
        method=method,
        style=style,
        decoding=_decoding(exam, entrant, recipe, layout, style),
        scored=scored,
        system=options.system,
        # HELM sends a chat model the same single text as any other.
        examples_as_turns=exam.scenario.recipe is None,
        looks_up=model.draws == "beforehand",
    )


def _decoding(exam: Exam, entrant: Entrant, recipe: Recipe | None, layout: Layout, style: Style) -> Decoding:
    if exam.task.kind == "image":
        # Drawing is sampling, so each trial gets pictures of its own.
        return Decoding(max_tokens=0, temperature=1.0, samples=recipe.samples if recipe else 1)
    if recipe is None:
        one_line = not any("\n" in answer for item in exam.scenario.items for answer in item.answers)
        decoding = default_decoding(exam.task, layout, style, one_line_answers=one_line)
    else:
        decoding = Decoding(
            max_tokens=recipe.max_tokens,
            stop=recipe.stop if recipe.chat_stop is None or style == "completion" else recipe.chat_stop,
            temperature=recipe.temperature,
            samples=recipe.samples,
        )
    options = entrant.options
    if options.max_tokens:
        decoding = replace(decoding, max_tokens=options.max_tokens, reasoning_allowance=0)
    return replace(
        decoding,
        temperature=decoding.temperature if options.temperature is None else options.temperature,
        reasoning_effort=options.reasoning_effort,
        seed=exam.protocol.seed,
        # Asked for whichever categories are measured, so that adding calibration later reuses every reply.
        logprobs=exam.task.kind not in UNREAD_KINDS or bool(exam.grader and exam.grader.reads_logprobs),
    )


def _tested(entrant: Entrant, prompter: Prompter) -> dict[str, str]:
    spec, decoding = entrant.model.spec, prompter.decoding
    chat = "chat, examples as turns" if prompter.examples_as_turns else "chat, examples in one message"
    settings = {
        "model": f"{spec.provider}/{spec.name}",
        "version": spec.version,
        **entrant.model.describe(),
        "prompt": chat if prompter.style == "chat" else "plain text",
        "system": prompter.system,
        "template": entrant.options.template,
        "answers": "scored by likelihood" if prompter.scored else "written, then read",
    }
    if entrant.model.draws:
        settings["answers"] = "pictures"
    elif not prompter.scored:
        settings["max_tokens"] = str(decoding.max_tokens)
        settings["temperature"] = f"{decoding.temperature:g}"
        settings["reasoning_effort"] = decoding.reasoning_effort
    return {name: value for name, value in settings.items() if value}


def _facts(entrant: Entrant, price: Price | None) -> ModelFacts:
    model, options = entrant.model, entrant.options
    size = model.architecture()
    facts = ModelFacts(
        name=model.spec.name,
        input_price=price.input if price else None,
        output_price=price.output if price else None,
        cached_price=price.cached_input if price else None,
        long_prompts=LongPromptPrices(
            price.above, price.then.input, price.then.output, price.then.cached_input
        )
        if isinstance(price, TieredPrice)
        else None,
        picture_price=price.image if isinstance(price, PicturePrice) else None,
        billed=model.billed or bool(price and (price.input or price.output)),
        parameters=options.parameters or (size.parameters if size else None),
        layers=size.layers if size else None,
        width=size.width if size else None,
        training_flops=options.training_flops,
        training_energy_mwh=options.training_energy_mwh,
        training_co2_tonnes=options.training_co2_tonnes,
    )
    return with_published(facts)
