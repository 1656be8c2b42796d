from functools import partial

import numpy as np
import pytest

from holoeval.stats.item_draws import ItemTable, resampled, share_kept, subsampled
from holoeval.stats.rank_intervals import separate_by_items, separate_by_scenarios
from tests.support.boards import bare_board, even_rule, item_board, outcomes, rank_coverage, true_rates

each_rule = pytest.mark.parametrize("rule", ["mean-score", "mean-win-rate"])


def limits(values, clusters=None):
    scores = np.nanmean(values, axis=0)[:, None]
    tables = [[ItemTable.of(values, clusters)]]
    found = separate_by_items(scores, even_rule("mean-score", 1), tables, np.zeros(scores.shape))
    return list(zip(found.best_places.tolist(), found.worst_places.tolist(), strict=True))


@each_rule
@pytest.mark.parametrize(("models", "items", "cluster_size"), [(2, 30, 1), (6, 60, 1), (6, 200, 20)])
def test_item_intervals_cover_the_ranks_of_near_equal_models(rule, models, items, cluster_size):
    def board(random):
        return item_board(random, rule, true_rates(random, models, 2, 1e-4), items, cluster_size)

    overall, lowest, _ = rank_coverage(board, 150)
    assert overall >= 0.95
    assert lowest >= 0.93


@each_rule
@pytest.mark.parametrize(("models", "scenarios", "missing"), [(2, 3, 0), (2, 8, 0), (8, 10, 0.2)])
def test_scenario_intervals_cover_the_ranks_of_near_equal_models(rule, models, scenarios, missing):
    board = partial(bare_board, rule_name=rule, models=models, scenarios=scenarios, gap=1e-4, missing=missing)
    overall, lowest, _ = rank_coverage(board, 300)
    assert overall >= 0.95
    assert lowest >= 0.93


@each_rule
def test_intervals_shrink_to_one_place_for_well_separated_models(rule):
    assert rank_coverage(lambda r: item_board(r, rule, true_rates(r, 5, 4, 0.5), 400), 5) == (1, 1, 1)
    assert rank_coverage(lambda r: bare_board(r, rule, 5, 10, 0.7), 5) == (1, 1, 1)


def test_pairing_tells_apart_models_whose_own_intervals_overlap():
    worse = (np.arange(400) % 2).astype(float)
    better = np.where(np.arange(400) < 30, 1.0, worse)
    assert limits(np.column_stack([better, worse])) == [(1, 1), (2, 2)]
    assert limits(np.column_stack([np.random.default_rng(0).permutation(better), worse])) == [(1, 2), (1, 2)]


def test_far_off_rivals_do_not_blur_a_gap_at_the_top():
    random = np.random.default_rng(0)
    top = np.column_stack([np.arange(400) >= 20, (np.arange(400) < 20) | (np.arange(400) >= 60)])
    assert limits(top.astype(float)) == [(1, 1), (2, 2)]
    assert limits(np.column_stack([top, random.random((400, 40)) < 0.3]).astype(float))[:2] == [
        (1, 1),
        (2, 2),
    ]


def test_a_gap_that_rests_on_one_cluster_is_no_gap():
    values = np.column_stack([np.ones(200), np.arange(200) >= 20])
    assert limits(values) == [(1, 1), (2, 2)]
    assert limits(values, np.arange(200) // 20) == [(1, 2), (1, 2)]
    assert limits(values, np.zeros(200, dtype=int)) == [(1, 2), (1, 2)]


@pytest.mark.parametrize(("items", "expected"), [(1, (1, 2)), (3, (1, 2)), (10, (1, 1))])
def test_a_clean_sweep_of_a_few_items_proves_nothing(items, expected):
    assert limits(np.tile([1.0, 0.0], (items, 1)))[0] == expected


def test_winning_three_scenarios_needs_steady_gaps_too():
    def worst_place(scores, one_scale=True):
        rule = even_rule("mean-win-rate", 3)
        return separate_by_scenarios(np.array(scores), rule, np.arange(3), one_scale=one_scale).worst_places[
            0
        ]

    assert worst_place([[0.9, 0.8, 0.7], [0.5, 0.41, 0.29]]) == 1
    assert worst_place([[0.9, 0.8, 0.7], [0.89, 0.5, 0.69]]) == 2
    assert worst_place([[0.9, 0.8, 0.7], [0.5, 0.41, 0.29]], one_scale=False) == 2


def test_copies_of_one_scenario_count_once():
    scores = np.tile([[0.9], [0.5]], 8)
    found = separate_by_scenarios(scores, even_rule("mean-score", 8), np.zeros(8, dtype=int), one_scale=True)
    assert found.worst_places.tolist() == [2, 2]


def test_matrix_resampling_matches_a_plain_bootstrap_of_clusters():
    random = np.random.default_rng(1)
    values, clusters = outcomes(random, [0.7, 0.6], 600, cluster_size=4)
    values[random.random(values.shape) < 0.2] = np.nan
    scores = np.nanmean(values, axis=0)[:, None]
    fast = resampled(scores, [[ItemTable.of(values, clusters)]], np.zeros((2, 1)), 4000)[:, :, 0]
    blocks = values.reshape(150, 4, 2)
    plain = np.array([np.nanmean(blocks[random.integers(150, size=150)], axis=(0, 1)) for _ in range(4000)])
    np.testing.assert_allclose(fast.mean(axis=0), plain.mean(axis=0), atol=0.003)
    np.testing.assert_allclose(np.cov(fast.T), np.cov(plain.T), atol=1e-4)


def test_a_subsample_takes_no_item_twice():
    values = np.column_stack([np.arange(100) == 0, np.arange(100) < 50]).astype(float)
    scores, tables = values.mean(axis=0)[:, None], [[ItemTable.of(values)]]
    assert set(subsampled(scores, tables, 50, 200)[:, 0, 0]) == {0, 0.02}
    assert share_kept(tables, 20) == pytest.approx(0.2)
