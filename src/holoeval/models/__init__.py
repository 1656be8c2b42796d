"""Requests to replies: HTTP providers, the local engine, a Python callable."""
