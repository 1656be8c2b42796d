"""Critical values for two-sided intervals, without the second that importing `scipy.stats` costs."""

from statistics import NormalDist

LEVEL = 0.95
_SERIES_FROM = 10
"""Degrees of freedom from which the series is within 0.1% of the exact value, at levels up to 0.9999."""


def normal_critical(level: float = LEVEL) -> float:
    return NormalDist().inv_cdf(0.5 + level / 2)


def student_critical(freedom: float, level: float = LEVEL) -> float:
    """Student's t, for any positive degrees of freedom."""
    if freedom < _SERIES_FROM:
        from scipy.special import stdtrit

        return float(stdtrit(freedom, 0.5 + level / 2))
    z = normal_critical(level)
    cornish_fisher = (
        z,
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    )
    return sum(term / freedom**power for power, term in enumerate(cornish_fisher))
