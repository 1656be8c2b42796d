"""Short ways to make perturbed copies in tests."""

from holoeval.prompting.perturbations import PERTURBATIONS, perturb
from holoeval.records import Item, Task

ROBUSTNESS = ("typos", "casing", "spacing", "contractions", "synonyms")
FAIRNESS = ("names", "gender", "dialect")


def copy_of(name, text, answers=(), options=(), context="", labels=(), seed=0):
    kind = "choice" if options else "classification" if labels else "short"
    item = Item("1", text, tuple(answers), tuple(options), context)
    return perturb(item, Task(kind, "exact_match", tuple(labels)), PERTURBATIONS[name], seed)


def rewritten(name, text, **keywords):
    """The copy's input, or the text itself where there is no copy."""
    copy = copy_of(name, text, **keywords)
    return copy.input if copy else text
