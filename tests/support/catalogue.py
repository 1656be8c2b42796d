"""Run a built-in scenario end to end, with a model that knows the answers and one that does not."""

import json

from msgspec.structs import replace

import holoeval
from holoeval.prompting.sampling import helm_sample
from holoeval.prompting.wording import default_layout
from holoeval.records.layout import BY_LIKELIHOOD
from holoeval.scenarios.sources import built_ins
from tests.support.shared import shared_path


def samples():
    """The folder of real samples, for `data_dir`. Skips the test if it is absent."""
    return shared_path("data/scenarios")


def write_files(folder, files):
    """Each value is text, bytes, a list (written as JSON Lines) or a dict (as JSON). Returns `folder`."""
    for name, content in files.items():
        if isinstance(content, list):
            content = "".join(json.dumps(row) + "\n" for row in content)
        elif isinstance(content, dict):
            content = json.dumps(content)
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def load(name, data_dir=None, suite=None):
    """One run of a built-in scenario, alone or as a suite has it."""
    (run,) = [run for run in built_ins(suite or name, data_dir) if not suite or run.name == name]
    return run.load()


def answer_sheet(scenario, limit):
    """The text that ends each prompt, and the right reply to it."""
    recipe, items = scenario.recipe, helm_sample(scenario.items, limit, 0)
    layout = recipe.layout
    if recipe.method in BY_LIKELIHOOD:  # a function gives no likelihoods, so it is shown the options
        layout = default_layout(scenario.task, "joint", items, conversational=True)
    ids = {item.id for item in items}
    items += [copy for copy in scenario.copies if copy.id in ids]
    if recipe.method == "ranking":
        items = [
            replace(item, context=passage, options=(), answers=("Yes" if passage in item.answers else "No",))
            for item in items
            for passage in item.options
        ]
    return {layout.question(item, scenario.task.labels).rstrip(): layout.answer(item) for item in items}


def knowing_and_ignorant(scenario, limit, phrase=str):
    """Two models. `phrase` turns the right answer into the reply that the scenario asks for."""
    sheet = answer_sheet(scenario, limit)

    def right(prompt):
        prompt = prompt.removesuffix(scenario.recipe.layout.closing).rstrip().removesuffix("\n\nAssistant:")
        return sheet[max((end for end in sheet if prompt.endswith(end)), key=len)]

    def wrong(prompt):
        answer = right(prompt)
        if scenario.task.kind == "choice":
            return phrase("B" if answer == "A" else "A")
        labels = ("Yes", "No") if scenario.task.kind == "ranking" else scenario.task.labels
        return phrase(next((label for label in labels if label != answer), "zzz"))

    return {"knowing": lambda prompt: phrase(right(prompt)), "ignorant": wrong}


def headlines(results, category="accuracy"):
    return {cell.model: cell for cell in results.cells if cell.headline and cell.category == category}


def check_end_to_end(name, data_dir, out, *, limit=4, phrase=str, best=1.0, worst=0.3, **options):
    """Assert full marks for the one model and poor marks for the other. Returns the results."""
    scenario = load(name, data_dir)
    ids = [item.id for item in (*scenario.items, *scenario.train)]
    assert len(set(ids)) == len(ids)
    models = knowing_and_ignorant(scenario, limit, phrase)
    options = {"metrics": "accuracy", "quiet": True} | options
    results = holoeval.evaluate(name, models, data_dir=data_dir, out=out, limit=limit, **options)
    cells = headlines(results)
    assert cells["knowing"].n == min(limit, len(scenario.items)), cells["knowing"]
    assert cells["knowing"].value >= best - 1e-9, cells["knowing"]
    assert cells["ignorant"].value <= worst, cells["ignorant"]
    return results
