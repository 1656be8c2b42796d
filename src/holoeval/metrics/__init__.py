"""Replies to scores and cells, one module or folder per category. Pure: verdicts are inputs."""
