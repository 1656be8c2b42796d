import json
import os
from typing import NamedTuple

import pytest

from holoeval.cli import main
from tests.support.planted import cases, planted_server, write_csv


@pytest.fixture(autouse=True)
def _no_real_endpoints(monkeypatch):
    """A developer's own keys and addresses must never be used by a test."""
    for name in os.environ:
        if name.startswith(("OPENAI_", "ANTHROPIC_", "OLLAMA_", "VLLM_")):
            monkeypatch.delenv(name)


@pytest.fixture
def planted():
    with planted_server() as server:
        yield server


@pytest.fixture
def sums(tmp_path, monkeypatch):
    """cases.csv, with twenty sums, in a fresh working folder."""
    monkeypatch.chdir(tmp_path)
    return write_csv(tmp_path / "cases.csv", cases(20))


class Finished(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def command(capsys):
    """Run `holoeval` with these arguments, in this process."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as end:
            main([str(argument) for argument in arguments])
        return Finished(end.value.code, *capsys.readouterr())

    return run
