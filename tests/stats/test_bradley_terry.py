import math

import numpy as np
import pytest

from holoeval.stats.bradley_terry import bradley_terry, style_contrasts
from holoeval.stats.logistic import sigmoid


def against_one(wins, clusters=None):
    count = len(wins)
    clusters = np.arange(count) if clusters is None else clusters
    return bradley_terry(np.ones(count, int), np.zeros(count, int), wins, np.zeros((count, 0)), clusters)


def test_two_players_give_the_log_odds_and_their_textbook_error():
    fit = against_one(np.repeat([1.0, 0], [300, 100]))
    assert fit.values == pytest.approx([0, math.log(3)], abs=1e-3)
    assert fit.errors[1] == pytest.approx(math.sqrt(1 / 300 + 1 / 100), rel=1e-3)


def test_copies_in_one_cluster_add_no_precision():
    wins = np.repeat([1.0, 0], [30, 10])
    copied = against_one(np.tile(wins, 5), np.tile(np.arange(40), 5))
    assert copied.errors[1] == pytest.approx(against_one(wins).errors[1], rel=0.01)


def test_a_player_who_never_wins_is_finite_and_uncertain():
    fit = against_one(np.zeros(50))
    assert -10 < fit.values[1] < -4
    assert fit.errors[1] > 1


def test_style_control_takes_back_what_verbosity_bought():
    random = np.random.default_rng(0)
    strengths, verbosity = np.array([0, 0.5, -0.5]), np.array([6, 5.5, 7])
    first = random.integers(3, size=20_000)
    second = (first + random.integers(1, 3, size=20_000)) % 3
    style = style_contrasts(*(random.lognormal(verbosity[side], 0.5)[:, None] for side in (first, second)))
    wins = (random.random(20_000) < sigmoid(strengths[first] - strengths[second] + style[:, 0])).astype(float)
    plain, controlled = (
        bradley_terry(first, second, wins, each, np.arange(20_000)) for each in (style[:, :0], style)
    )
    assert plain.values.argmax() == 2
    assert controlled.values == pytest.approx(strengths, abs=0.1)
    assert controlled.style_weights == pytest.approx([1], abs=0.08)
