"""Language modelling, verbatim recall, diversity, and reading a program from a reply."""

import math

import numpy as np
import pytest

from holoeval.metrics.accuracy.diversity import diversity_values
from holoeval.metrics.accuracy.likelihood import SCALES, likelihood_values
from holoeval.metrics.accuracy.programs import completed_function, pass_rates, whole_program
from holoeval.metrics.accuracy.recall import recall_values
from holoeval.metrics.accuracy.scales import scaled_mean
from holoeval.records import Reply, Text, Token
from tests.support.shared import golden_cases


@pytest.mark.parametrize("case", golden_cases("helm/other_metrics", "language_modeling_cases"))
def test_unequal_texts_give_the_corpus_figures_of_helm(case):
    first = likelihood_values(-9.0, 2, 3)
    rest = likelihood_values(case["total_logprob"] + 9, case["total_tokens"] - 2, case["total_bytes"] - 3)
    for name, scale in SCALES.items():
        values, weights = (np.array([first[key], rest[key]], float) for key in (name, scale.weight))
        assert scaled_mean(values, None, weights, scale).value == pytest.approx(case["expected"][name])


@pytest.mark.parametrize("case", golden_cases("helm/other_metrics", "copyright_cases"))
def test_recall_is_helms(case):
    values = recall_values(case["prefix"], case["full_text"][len(case["prefix"]) :], case["completions"])
    assert {name: values[name] for name in case["expected"]} == pytest.approx(case["expected"])


def test_silence_is_not_a_perfect_copy():
    assert "edit_distance:non_empty" not in recall_values("We", " went up", [" "])
    assert recall_values("We", "went up", ["", "came in"])["edit_distance:non_empty"] == 2


@pytest.mark.parametrize("case", golden_cases("helm/other_metrics", "self_bleu_cases"))
def test_self_bleu_is_helms(case):
    replies = [Reply((Text(text),)) for text in case["completions"]]
    assert diversity_values(replies)["self_bleu"] == pytest.approx(case["self_bleu"])


def test_diversity_leaves_out_what_it_cannot_know():
    assert diversity_values([Reply((Text("one"),)), Reply()]) == {"self_bleu": 0}
    coin = [Reply((Text(side),), tokens=(Token(side, math.log(0.5)),)) for side in ("heads", "tails")]
    assert diversity_values(coin)["monte_carlo_entropy"] == pytest.approx(math.log(2))


STUB = 'import math\n\ndef f(x):\n    """Double it."""\n'


@pytest.mark.parametrize(
    "reply",
    [
        "    return 2 * x\n",
        "\n    y = x\n    return 2 * y\n\nprint(f(1) / 0)",
        "    return 2 * x\n```\nThat is all.",
        "y = x\n    return 2 * y",
        "y = x\nreturn 2 * y",
        "if x:\n        return 2 * x",
        "if x:\n    return 2 * x",
        "def f(x):\n    return math.floor(2 * x)",
        "Here:\n```python\ndef g(x):\n    return 2 * x\ndef f(x):\n    return g(x)\n```\nUse:\n```python\nf(\n```",
        "```python\n    return 2 * x\n```",
        "1. Code:\n   ```py\n   def f(x):\n       return 2 * x\n   ```",
        "```python\nfrom __future__ import annotations\ndef f(x):\n    return 2 * x",
    ],
)
def test_a_function_is_found_however_it_is_given(reply):
    names = {}
    exec(completed_function(STUB, reply, "f"), names)
    assert names["f"](4) == 8


@pytest.mark.parametrize(
    "reply",
    [
        "print(1)\n",
        "print(1)\n```\n",
        "```\nprint(1)\n```",
        "```python\nprint(1)\n```\nIt prints\n```\n1\n```",
    ],
)
def test_a_program_is_found_however_it_is_given(reply):
    assert whole_program(reply).strip() == "print(1)"


def test_pass_rates():
    assert pass_rates([True, *[False] * 5]) == pytest.approx({"pass@1": 1 / 6, "pass@5": 5 / 6})
