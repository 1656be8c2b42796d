"""Calibration: whether a model's confidence says how often it is right."""

from holoeval.metrics.calibration.cells import measure

__all__ = ["measure"]
