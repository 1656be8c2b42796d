from functools import partial

import numpy as np
import pytest

from holoeval.stats.intervals import proportion
from holoeval.stats.prediction_powered import prediction_powered
from tests.support.judged import corrected_trial, coverage_and_bias


def first_labels(people, count):
    return np.where(np.arange(len(people)) < count, people, np.nan)


@pytest.mark.parametrize(
    "settings", [{"labels": 30}, {"labels": 100, "weighted": True}, {"labels": 50, "overturned": 0.05}]
)
def test_the_interval_covers_the_peoples_rate_under_a_biased_judge(settings):
    coverage, bias = coverage_and_bias(partial(corrected_trial, prompts=400, **settings), 1000)
    assert 0.93 <= coverage <= 0.98
    assert abs(bias) < 0.01


def test_a_good_judge_narrows_the_interval():
    people = np.tile([1.0, 0, 0, 1, 0], 200)
    judged = np.where(np.arange(1000) % 20 == 1, 1, people)
    corrected, alone = prediction_powered(judged, first_labels(people, 100)), proportion(people[:100])
    assert corrected.value == pytest.approx(0.4)
    assert corrected.high - corrected.low < 0.65 * (alone.high - alone.low)


@pytest.mark.parametrize("judged", [np.ones(100), np.tile([0.0, 1], 50), np.full(100, np.nan)])
def test_a_useless_judge_leaves_the_labels_alone(judged):
    people = np.tile([1.0, 0], 50)
    assert prediction_powered(judged, first_labels(people, 20)) == proportion(people[:20])
