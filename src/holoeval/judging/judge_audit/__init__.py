"""Measure a judge: live, with probes, or from verdicts that it has already given."""
