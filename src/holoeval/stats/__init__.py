"""Intervals, paired tests and ranks. Arrays in, typed results out; nothing here knows of models."""
