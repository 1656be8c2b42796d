"""The `holoeval` command: one thin module for each subcommand, over the Python API."""

from holoeval.cli.app import main

__all__ = ["main"]
