from functools import partial

import numpy as np
import pytest

from holoeval.metrics import exact_match as helm_exact_match
from holoeval.metrics.accuracy.catalogue import METRICS, find_metric
from holoeval.records import InputError
from tests.support.grading import graded

SOURCE = """
LIMIT = {limit}
def gap(one, other):
    return abs(float(one) {sign} float(other))
def close(gold, prediction):
    return gap(gold, prediction) < LIMIT
"""


def write(folder, limit=1, sign="-"):
    (folder / "my_scores.py").write_text(SOURCE.format(limit=limit, sign=sign))
    return f"{folder / 'my_scores.py'}:close"


def test_function_in_a_file(tmp_path):
    score = write(tmp_path)
    assert find_metric(score).name == "close"
    assert [graded(reply, "1", "10", score=score).value for reply in ("10.5\n", "5")] == [1, 0]


def test_function_in_a_module(tmp_path, monkeypatch):
    assert graded("x", "x", score="operator:eq").value == 1
    write(tmp_path)
    monkeypatch.chdir(tmp_path)
    assert graded("1.5", "1", score="my_scores:close").value == 1


def test_version_follows_the_code_its_helpers_and_its_constants(tmp_path):
    edits = [{}, {}, {"limit": 2}, {"sign": "+"}]
    first, again, *edited = (find_metric(write(tmp_path, **edit)).version for edit in edits)
    assert first == again
    assert len({first, *edited}) == 3


def test_version_follows_bound_arguments():
    def longer(gold, prediction, by):
        return len(prediction) > len(gold) + by

    scores = [partial(longer, by=1), partial(longer, by=2), lambda g, p: g in p, lambda g, p: p in g]
    assert len({find_metric(score).version for score in scores}) == 4


def test_a_built_in_name_is_never_borrowed():
    def exact_match(gold, prediction):
        return True

    assert find_metric(exact_match).name == "custom_exact_match"
    assert find_metric(helm_exact_match) is METRICS["exact_match"]


def test_it_sees_the_whole_reply_or_the_chosen_option():
    seen = []

    def record(gold, prediction):
        seen.append((gold, prediction))
        return np.bool_(True)

    assert graded(" It is 3.\nQuestion: why?", "3", score=record).value == 1
    graded("(b)", "ash", options=("ash", "elm"), score=record)
    assert seen == [("3", "It is 3.\nQuestion: why?"), ("ash", "elm")]


@pytest.mark.parametrize("result", [float("nan"), 1.5, -0.1, None, "1", [1], 10**400])
def test_bad_result_names_the_item(result):
    with pytest.raises(InputError, match=r"returned .* on item 'q1'"):
        graded("x", "x", score=lambda gold, prediction: result)


def test_a_raise_names_the_item():
    with pytest.raises(InputError, match=r"raised ZeroDivisionError .* on item 'q1'"):
        graded("x", "x", score=lambda gold, prediction: 1 / 0)


@pytest.mark.parametrize(
    ("score", "message"),
    [
        ("exact_mach", "did you mean 'exact_match'"),
        ("absent.py:f", "no file 'absent.py'"),
        ("scores.py", "file.py:function"),
        ("absent_module:f", "did not load"),
        ("math:absent", "no function 'absent'"),
        (lambda gold: 1, r"function of \(gold, prediction\)"),
    ],
)
def test_bad_address(score, message):
    with pytest.raises(InputError, match=message):
        find_metric(score)


def test_a_file_that_does_not_compile(tmp_path):
    with pytest.raises(InputError, match="SyntaxError"):
        find_metric(write(tmp_path, limit="("))
