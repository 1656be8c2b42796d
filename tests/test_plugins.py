import json
import os
import subprocess
import sys
from pathlib import Path

PLUGIN = Path(__file__).parents[1] / "examples" / "plugin"


def test_an_installed_package_adds_a_metric_and_a_provider(tmp_path):
    install = [
        "install",
        "--quiet",
        "--no-build-isolation",
        "--no-index",
        "--target",
        tmp_path / "site",
        PLUGIN,
    ]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    (tmp_path / "cases.csv").write_text("question,answer\n2+2,4\n2+3,5\n2+4,6\n2+5,7\n")
    arguments = [
        "run",
        "cases.csv",
        "-m",
        "constant/5",
        "--score",
        "within_one",
        "--metrics",
        "accuracy",
        "--json",
    ]
    printed = subprocess.check_output(
        [sys.executable, "-m", "holoeval", *arguments],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path / "site")},
    )
    headline = json.loads(printed)["cells"][0]
    assert (headline["metric"], headline["value"]) == ("within_one", 0.75)
