import pytest


@pytest.fixture(autouse=True)
def _in_a_fresh_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def imported(command):
    """Import into `out`, and return the JSON document."""

    def run(*arguments, code=0):
        finished = command("import", *arguments, "-o", "out", "--json")
        assert finished.code == code, finished.err
        return finished.json

    return run


@pytest.fixture
def rows(command):
    return lambda: command("show", "out", "--items", "--json").json["items"]
