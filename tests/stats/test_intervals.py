import math

import numpy as np
import pytest
from scipy import stats

from holoeval.records import InputError
from holoeval.stats.gap import widest_gap
from holoeval.stats.intervals import independent_difference, mean, paired_difference, proportion
from holoeval.stats.quantiles import student_critical
from holoeval.stats.resampling import bootstrap


def hits(count, items):
    return np.array([1.0] * count + [0.0] * (items - count))


def limits(estimate):
    return estimate.low, estimate.high


def width(estimate):
    return estimate.high - estimate.low


def ratio(totals):
    return totals[:, 0] / totals[:, 1]


@pytest.mark.parametrize("items", [1, 2, 7, 20, 100])
def test_right_or_wrong_items_get_wilsons_interval(items):
    for count in range(items + 1):
        expected = stats.binomtest(count, items).proportion_ci(method="wilson")
        estimate = proportion(hits(count, items))
        assert limits(estimate) == pytest.approx(tuple(expected), abs=1e-12)
        assert (estimate.value, estimate.n) == (count / items, items)


@pytest.mark.parametrize("value", [0, 0.3, 1])
@pytest.mark.parametrize("clusters", [None, [0] * 6, [0, 0, 0, 0, 1, 2]])
def test_identical_values_keep_a_width(value, clusters):
    estimate = proportion([value] * 6, clusters)
    assert 0 <= estimate.low <= estimate.value <= estimate.high <= 1
    assert width(estimate) > 0.35


def test_steady_partial_credit_is_more_precise_than_coin_flips():
    assert width(proportion([0.4, 0.6] * 100)) < width(proportion([0, 1] * 100)) / 3


def test_copies_within_a_cluster_add_no_precision():
    copied = proportion(np.repeat(hits(14, 20), 5), np.repeat(np.arange(20), 5))
    assert limits(copied) == pytest.approx(limits(proportion(hits(14, 20))))
    assert copied.n == 100


def test_a_perfect_score_rests_on_the_number_of_clusters():
    assert proportion(np.ones(100), np.arange(100) % 4).low == pytest.approx(proportion(np.ones(4)).low)


def test_clusters_of_one_change_nothing():
    values = np.random.default_rng(0).random(30)
    assert proportion(values, [f"c{i}" for i in range(30)]) == proportion(values)


def test_many_unrelated_clusters_cost_little():
    values = np.random.default_rng(0).random(2000) < 0.7
    assert width(proportion(values, np.arange(2000) // 10)) == pytest.approx(
        width(proportion(values)), rel=0.15
    )


def test_a_weight_counts_as_repeats_of_one_item():
    weighted = proportion([1, 0, 1], weights=np.array([2.0, 1.0, 1.0]))
    repeated = proportion([1, 1, 0, 1], [0, 0, 1, 2])
    assert weighted.value == 0.75
    assert limits(weighted) == pytest.approx(limits(repeated))


@pytest.mark.parametrize("level", [0.9, 0.95])
@pytest.mark.parametrize("freedom", [1, 2.5, 9.9, 10, 30, 1e5])
def test_student_critical_values(freedom, level):
    assert student_critical(freedom, level) == pytest.approx(stats.t.ppf(0.5 + level / 2, freedom), rel=1e-5)


def test_mean_is_students_interval_over_clusters():
    values = np.random.default_rng(0).normal(50, 20, 24)
    assert limits(mean(values)) == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())
    by_cluster = stats.ttest_1samp(values.reshape(6, 4).mean(axis=1), 0).confidence_interval()
    assert limits(mean(values, np.arange(24) // 4)) == pytest.approx(by_cluster)


def test_mean_of_one_unit_is_unbounded():
    assert limits(mean([3.0])) == limits(mean([3.0, 4.0], ["a", "a"])) == (-math.inf, math.inf)


def test_paired_difference_keeps_its_width_when_no_pair_differs():
    estimate = paired_difference(hits(9, 20), hits(9, 20))
    assert (estimate.value, *limits(estimate)) == pytest.approx((0, -0.16113, 0.16113), abs=1e-5)


def test_paired_difference_is_a_minus_b_and_gains_from_pairing():
    a, b = hits(60, 100), hits(50, 100)
    forward, back = paired_difference(a, b), paired_difference(b, a)
    assert forward.value == 0.1
    assert limits(back) == (-forward.high, -forward.low)
    assert independent_difference(proportion(a), proportion(b)).low < 0 < forward.low


def test_independent_difference_joins_the_wilson_margins():
    # Wilson: 56/70 is 0.69183 to 0.87695, and 48/80 is 0.49045 to 0.70038.
    estimate = independent_difference(proportion(hits(56, 70)), proportion(hits(48, 80)))
    assert (estimate.value, *limits(estimate), estimate.n) == pytest.approx(
        (0.2, 0.0524, 0.3339, 150), abs=1e-4
    )


def test_gap_of_two_groups_is_their_difference():
    gap = widest_gap([(hits(48, 80), None), (hits(56, 70), None)])
    assert (gap.value, *limits(gap)) == pytest.approx((0.2, 0.0524, 0.3339), abs=1e-4)


def test_gap_allows_for_having_picked_the_extremes():
    pair = [(hits(48, 80), None), (hits(56, 70), None)]
    assert widest_gap([*pair, *[(hits(49, 70), None)] * 10]).low == 0
    assert widest_gap([(hits(10, 80), None), *[(hits(49, 70), None)] * 10]).low > 0.25


def test_one_miss_among_many_tiny_groups_proves_no_gap():
    assert widest_gap([(hits(0, 1), None), (hits(198, 200), None), *[(hits(1, 1), None)] * 40]).low == 0


@pytest.mark.parametrize("items", [300, 100_001])
def test_bootstrap_of_a_mean_matches_its_standard_error(items):
    values = np.random.default_rng(0).normal(100, 1, items)
    estimate = bootstrap(ratio, np.column_stack([values, np.ones(items)]))
    assert (estimate.value, estimate.n) == (pytest.approx(values.mean()), items)
    assert width(estimate) == pytest.approx(width(mean(values)), rel=0.08)
    total = bootstrap(lambda totals: totals[:, 0], values[:, None])
    assert width(total) == pytest.approx(items * width(mean(values)), rel=0.08)


def test_bootstrap_resamples_whole_clusters_and_follows_its_seed():
    rows = np.column_stack([np.random.default_rng(0).integers(9, size=40), np.ones(40)])
    copied = bootstrap(ratio, np.repeat(rows, 4, axis=0), np.repeat(np.arange(40), 4))
    assert limits(copied) == limits(bootstrap(ratio, rows)) != limits(bootstrap(ratio, rows, seed=1))


def test_bootstrap_skips_undefined_resamples():
    assert limits(bootstrap(ratio, [[1, 2], [0, 0], [0, 0]])) == (0.5, 0.5)


@pytest.mark.parametrize("clustered", [False, True])
def test_the_order_of_items_changes_no_digit(clustered):
    random = np.random.default_rng(0)
    a, b, labels = random.random(200), random.random(200), random.integers(30, size=200)

    def results(order):
        clusters = labels[order] if clustered else None
        return (
            proportion(a[order], clusters),
            mean(a[order], clusters),
            paired_difference(a[order], b[order], clusters),
            bootstrap(ratio, np.column_stack([a, b])[order], clusters),
        )

    assert results(np.arange(200)) == results(random.permutation(200))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: proportion([]), "at least one"),
        (lambda: proportion([0.5, 85]), "from 0 to 1"),
        (lambda: proportion([1, None]), "missing"),
        (lambda: proportion(["right"]), "numbers"),
        (lambda: proportion([1, 0], ["a"]), "one label for each"),
        (lambda: mean([1, math.inf]), "infinite"),
        (lambda: paired_difference([1, 0], [1]), "both for every item"),
        (lambda: bootstrap(ratio, [1, 2]), "table"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
