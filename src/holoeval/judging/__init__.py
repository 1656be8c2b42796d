"""Pairwise judges, win rates and audits. A judge's call is an ordinary request."""
