from statistics import fmean

import numpy as np
import pytest

from tests.support.saving import apart_rates, economy_coverage, precision_coverage


@pytest.mark.parametrize("cluster_size", [1, 5])
def test_a_worst_case_from_some_of_the_items_keeps_its_coverage(cluster_size):
    random = np.random.default_rng(1)
    rates = [
        economy_coverage(random, 200, accuracy=accuracy, survival=survival, cluster_size=cluster_size)
        for accuracy in (0.4, 0.8)
        for survival in (0.3, 0.7, 0.95)
    ]
    assert 0.93 <= fmean(rates) <= 0.99


def test_stopping_at_a_precision_keeps_its_coverage():
    random = np.random.default_rng(2)
    rates = [precision_coverage(random, 250, accuracy=p, wanted=0.04) for p in (0.05, 0.3, 0.5, 0.8, 0.95)]
    assert 0.93 <= fmean(rates) <= 0.98


def test_stopping_on_a_lead_keeps_its_coverage_and_rarely_parts_equal_models():
    random = np.random.default_rng(3)
    equal, near, far = (apart_rates(random, 200, accuracy=0.8, gap=gap) for gap in (0, 0.07, 0.2))
    assert fmean([equal[0], near[0], far[0]]) >= 0.93
    assert equal[1] <= 0.025
    assert far[1] > 0.95
