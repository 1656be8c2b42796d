import json

import pytest

from holoeval.cli.app import main


@pytest.fixture
def command(capsys):
    """`holoeval rank` with these arguments: its exit code, standard output and standard error."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as end:
            main(["rank", *map(str, arguments)])
        return end.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def ranked(command):
    def run(*arguments):
        code, out, err = command(*arguments, "--json")
        assert code == 0, err
        document = json.loads(out)
        return document | {
            "values": {row["model"]: row["value"] for row in document["models"]},
            "stderr": err,
        }

    return run


@pytest.fixture
def refused(command):
    def run(*arguments):
        code, out, err = command(*arguments)
        assert (code, out) == (2, "")
        return err

    return run


@pytest.fixture
def grid(tmp_path):
    def write(text, name="grid.csv"):
        path = tmp_path / name
        path.write_text(text, encoding="utf-8")
        return path

    return write
