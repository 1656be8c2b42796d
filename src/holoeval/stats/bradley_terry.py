"""Bradley-Terry strengths from pairwise battles, with optional style terms shared by all players."""

from dataclasses import dataclass

import numpy as np

from holoeval.stats.logistic import safe_share, sigmoid
from holoeval.stats.samples import Codes, Floats

_RIDGE = 0.01
"""Keeps a player who never wins finite."""
_MOST_STEPS = 100


@dataclass(frozen=True)
class Strengths:
    """In log-odds, with player 0 at 0."""

    values: Floats
    errors: Floats
    style_weights: Floats


def style_contrasts(first: Floats, second: Floats) -> Floats:
    """Chatbot Arena's features from two players' counts (battles x features), in units of their spread.

    They are not centred as Arena's are, so that zero means equal style even if one player is always second.
    """
    contrasts = (first - second) / (first + second + 1)
    spread = contrasts.std(axis=0)
    scaled: Floats = contrasts / np.where(spread > 1e-12, spread, 1)
    return scaled


def bradley_terry(first: Codes, second: Codes, wins: Floats, style: Floats, clusters: Codes) -> Strengths:
    """Fit P(first wins) = sigmoid(its strength - the second's + style . weights). A draw is half a win.

    `style` is battles x features, and may have no columns. Errors allow for battles that share a cluster.
    """
    from scipy import sparse

    players, battles = int(max(first.max(), second.max())) + 1, np.arange(len(wins))

    def indicators(codes: Codes, width: int) -> sparse.csr_array:
        return sparse.csr_array((np.ones(len(wins)), (battles, codes)), shape=(len(wins), width))

    sides = (indicators(first, players) - indicators(second, players))[:, 1:]
    design = sparse.hstack([sides, sparse.csr_array(style)], format="csr")
    coefficients, ridge = np.zeros(design.shape[1]), _RIDGE * np.eye(design.shape[1])
    for _ in range(_MOST_STEPS):
        chances = sigmoid(design @ coefficients)
        curvature = (design.T @ (design * (chances * (1 - chances))[:, None])).toarray() + ridge
        step = np.linalg.solve(curvature, design.T @ (wins - chances) - _RIDGE * coefficients)
        change = np.abs(design @ step).max(keepdims=True)
        coefficients += step * safe_share(change)
        if change[0] < 1e-8:
            break

    pulls = indicators(clusters, int(clusters.max()) + 1).T @ (design * (wins - chances)[:, None])
    inverse = np.linalg.inv(curvature)
    errors = np.sqrt(np.diag(inverse @ ((pulls.T @ pulls).toarray() + ridge) @ inverse))
    rivals = players - 1
    return Strengths(
        np.append(0, coefficients[:rivals]), np.append(0, errors[:rivals]), coefficients[rivals:]
    )
