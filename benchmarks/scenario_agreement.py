"""Send a stored run's prompts to lm-eval, and compare its accuracy with ours item by item.

python -m benchmarks.scenario_agreement RESULTS mmlu:subject=computer_security

The run must be of one local base model in float32, on a multiple-choice scenario asked by the joint method.
"""

import argparse
import json
import subprocess
from pathlib import Path
from statistics import fmean
from string import ascii_uppercase

import holoeval
from benchmarks.lm_eval_venv import lm_eval_python

PEER = Path(__file__).parent / "local_engine" / "peer.py"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results")
    parser.add_argument("scenario")
    parser.add_argument("--lm-eval-python", help="An interpreter that already has lm-eval.")
    arguments = parser.parse_args()
    stored = holoeval.load(arguments.results).items()
    rows = [row for row in stored if row.scenario == arguments.scenario and row.perturbation is None]
    cases = [
        {"prompt": row.prompt, "continuations": [f" {x}" for x in ascii_uppercase[: len(row.options)]]}
        for row in rows
    ]
    model = rows[0].model.removeprefix("hf/")
    task = {"model": model, "dtype": "float32", "threads": 1, "batch_size": 1, "cases": cases}
    python = arguments.lm_eval_python or lm_eval_python("hf")
    done = subprocess.run(
        [python, PEER], input=json.dumps(task), stdout=subprocess.PIPE, text=True, check=True
    )
    answers = iter(json.loads(done.stdout)["answers"])
    theirs = [[next(answers) for _ in row.options] for row in rows]
    chosen = [row.options[scores.index(max(scores))] for row, scores in zip(rows, theirs, strict=True)]
    right = [option in row.answers for row, option in zip(rows, chosen, strict=True)]
    gaps = [
        abs(a - b)
        for row, scores in zip(rows, theirs, strict=True)
        for a, b in zip(row.option_logprobs, scores, strict=True)
    ]
    same = sum(row.score == is_right for row, is_right in zip(rows, right, strict=True))
    print(f"Accuracy: holoeval {fmean(row.score for row in rows):.3f}, lm-eval {fmean(right):.3f}")
    print(f"Same score on {same} of {len(rows)} items; log-probabilities differ by at most {max(gaps):.1e}")


if __name__ == "__main__":
    main()
