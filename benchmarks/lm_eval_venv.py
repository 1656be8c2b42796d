"""An environment of its own for lm-eval, the peer that the benchmarks run beside holoeval."""

import subprocess
import sys
from pathlib import Path

VERSION = "0.4.13"
FOLDER = Path(__file__).resolve().parents[1] / ".venv-lm-eval"


def lm_eval_python(extra, *requirements):
    """An interpreter that has lm-eval with this extra, installed on first use."""
    python, ready = FOLDER / "bin" / "python", FOLDER / f"ready-{extra}"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", FOLDER], check=True)
    if not ready.exists():
        wanted = [f"lm-eval[{extra}]=={VERSION}", *requirements]
        subprocess.run([python, "-m", "pip", "install", "-q", *wanted], check=True)
        ready.touch()
    return python
