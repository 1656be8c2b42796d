"""Copies of an item that read differently and have the same right answer."""

from holoeval.prompting.perturbations.base import PERTURBATIONS, Perturbation, perturb

__all__ = ["PERTURBATIONS", "Perturbation", "perturb"]
