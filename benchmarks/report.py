"""How long a report of 100,000 replies takes to write, open and search, beside one of 1,000.

python -m benchmarks.report [REPLIES]
"""

import random
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import holoeval
from holoeval.reporting.site import write_site
from tests.support.browser import Reader, chromium
from tests.support.planted import cases, true_sum, write_csv

SMALL = 1_000
FIRST_SCREEN_SECONDS = 2
MODELS = 4
REPEATS = 5
WORDS = [
    "first",
    "we",
    "count",
    "the",
    "apples",
    "then",
    "add",
    "those",
    "bought",
    "later",
    "and",
    "check",
    "that",
    "the",
    "total",
    "makes",
    "sense",
]


def explainer(rate):
    def reply(prompt):
        draw = random.Random(f"{rate} {prompt}")
        return f"{' '.join(draw.choices(WORDS, k=60))}.\nThe answer is {true_sum(prompt) + (draw.random() > rate)}"

    return reply


def evaluated(folder, replies):
    """One scenario, which is the hard case, with five examples in each prompt and about 300 characters a reply."""
    folder.mkdir()
    models = {f"model-{n}": explainer(0.6 + n / 10) for n in range(MODELS)}
    source = write_csv(folder / "cases.csv", cases(replies // MODELS + 5))
    holoeval.evaluate(source, models, metrics="accuracy", shots=5, trials=1, out=folder, quiet=True)
    return folder


def timed(action, *arguments):
    start = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start


def measure(browser, folder):
    start = time.process_time()
    written = write_site(folder, folder / "report")
    figures = {"write, CPU s": time.process_time() - start, "size, MB": written.size / 1e6}
    routes = {
        "first screen, s": "",
        "list of wrong items, s": "items?show=wrong",
        "one item, s": "items?id=q200",
        "search of everything, s": "items?q=apples+1500",
    }
    for name, route in routes.items():
        times = []
        for _ in range(REPEATS):
            reader = Reader(browser, written.entry.parent)
            times.append(timed(reader.open, route))
            assert reader.texts(".matrix .value, .entry, article"), route
            assert not reader.faults, reader.faults
            reader.page.close()
        figures[name] = median(times)
    return figures


def main(replies):
    with tempfile.TemporaryDirectory() as scratch:
        folders = [evaluated(Path(scratch, str(count)), count) for count in (SMALL, replies)]
        with chromium() as browser:
            small, large = (measure(browser, folder) for folder in folders)
    print(f"{'replies':<26}{SMALL:>10,}{replies:>10,}{'ratio':>8}")
    for name in small:
        print(f"{name:<26}{small[name]:>10.2f}{large[name]:>10.2f}{large[name] / small[name]:>8.1f}")
    return large["first screen, s"] < FIRST_SCREEN_SECONDS


if __name__ == "__main__":
    sys.exit(not main(int(sys.argv[1]) if len(sys.argv) > 1 else 100_000))
