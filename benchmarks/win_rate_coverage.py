"""How often the length-controlled and human-corrected intervals hold the truth, under simulated judges.

Run from the project's root: python -m benchmarks.win_rate_coverage [--repeats N]
"""

import argparse
from functools import partial

from tests.support.judged import controlled_trial, corrected_trial, coverage_and_bias

CONTROLLED = {
    "50 prompts, discrete": {"prompts": 50},
    "200 prompts, discrete": {"prompts": 200},
    "200 prompts, weighted": {"prompts": 200, "weighted": True},
    "200 prompts, weighted, brief model": {"prompts": 200, "weighted": True, "verbosity": -0.5},
    "200 prompts, discrete, difficulty from 3 rivals": {"prompts": 200, "rivals": 3},
    "200 prompts, weighted, difficulty from 3 rivals": {"prompts": 200, "rivals": 3, "weighted": True},
    "200 prompts, weighted, taste for log length": {"prompts": 200, "weighted": True, "shape": "log"},
}
CORRECTED = {
    "20 labels of 500": {"prompts": 500, "labels": 20},
    "50 labels of 500": {"prompts": 500, "labels": 50},
    "50 labels of 500, weighted": {"prompts": 500, "labels": 50, "weighted": True},
    "50 labels of 500, nearly right judge": {"prompts": 500, "labels": 50, "overturned": 0.05},
    "200 labels of 500": {"prompts": 500, "labels": 200},
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=1000)
    repeats = parser.parse_args().repeats
    print("| Rate | Case | Coverage | Mean error, points |\n|---|---|---|---|")
    for rate, trial, cases in (
        ("Length-controlled", controlled_trial, CONTROLLED),
        ("Human-corrected", corrected_trial, CORRECTED),
    ):
        for name, settings in cases.items():
            coverage, bias = coverage_and_bias(partial(trial, **settings), repeats)
            print(f"| {rate} | {name} | {coverage:.1%} | {100 * bias:+.1f} |", flush=True)


if __name__ == "__main__":
    main()
