from itertools import product

import pytest
from scipy import special, stats

from holoeval.stats.quantiles import beta_cdf, beta_quantile, student_as_normal, student_critical

SHAPES = [0.01, 0.5, 1, 1.7, 4, 33.3, 1000, 100_000]


def test_the_beta_distribution_equals_scipys():
    for a, b in product(SHAPES, SHAPES):
        for x in (0, 1e-9, 0.01, 0.3, 0.5, 0.97, 1):
            assert beta_cdf(a, b, x) == pytest.approx(special.betainc(a, b, x), rel=1e-7, abs=1e-12)
        for share in (1e-9, 1e-4, 0.025, 0.5, 0.975, 1 - 1e-6):
            assert beta_quantile(a, b, share) == pytest.approx(
                special.betaincinv(a, b, share), rel=1e-6, abs=1e-9
            )


@pytest.mark.parametrize("freedom", [0.5, 1, 2.5, 9.9, 10, 40, 5000])
def test_students_distribution_equals_scipys(freedom):
    for level in (0.5, 0.95, 0.9999):
        assert student_critical(freedom, level) == pytest.approx(
            stats.t.ppf(0.5 + level / 2, freedom), rel=1e-3
        )
    for student in (0, 0.3, 2, 8, 30):
        assert student_as_normal(student, freedom) == pytest.approx(
            stats.norm.isf(stats.t.sf(student, freedom)), abs=1e-7
        )
