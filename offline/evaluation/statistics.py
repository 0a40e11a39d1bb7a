"""Confidence intervals and paired tests, on one value from 0 to 1 for each visitor."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy import stats

ALPHA = 0.05


@dataclass(frozen=True)
class Estimate:
    """A mean and its 95% interval."""

    mean: float
    low: float
    high: float


@dataclass(frozen=True)
class Comparison:
    ahead: str
    behind: str
    difference: Estimate
    p: float
    adjusted_p: float
    """By Holm's method, for having compared every pair of models."""


def estimate(values: np.ndarray, lowest: float = 0.0) -> Estimate:
    """Student's interval, for values between `lowest` and 1."""
    mean = float(values.mean())
    if not np.ptp(values):
        # Student's would have no width. This share of visitors could differ and yet have been missed.
        missed = 1 - (ALPHA / 2) ** (1 / len(values))
        return Estimate(mean, mean - missed * (mean - lowest), mean + missed * (1 - mean))
    low, high = stats.t.interval(1 - ALPHA, len(values) - 1, mean, stats.sem(values))
    return Estimate(mean, max(lowest, float(low)), min(1.0, float(high)))


def paired_p(differences: np.ndarray) -> float:
    """Two-sided, by Student's test, but never below the chance that all who differ do so the same way.

    Where hits are rare, Student's test alone would take four lucky visitors for proof.
    """
    student = stats.ttest_1samp(differences, 0).pvalue if np.ptp(differences) > 1e-9 else 0.0
    return float(np.clip(student, min(1, 2.0 ** (1 - np.count_nonzero(differences))), 1))


def holm(ps: np.ndarray) -> np.ndarray:
    order = np.argsort(ps)
    return np.maximum.accumulate(ps[order] * np.arange(len(ps), 0, -1)).clip(max=1)[np.argsort(order)]


def compare(values: Mapping[str, np.ndarray]) -> list[Comparison]:
    """Every pair of models, given each one's values for the same visitors in the same order."""
    pairs = list(combinations(sorted(values, key=lambda model: -values[model].mean()), 2))
    differences = [values[ahead] - values[behind] for ahead, behind in pairs]
    ps = np.array([paired_p(difference) for difference in differences])
    return [
        Comparison(ahead, behind, estimate(difference, lowest=-1.0), float(p), float(adjusted))
        for (ahead, behind), difference, p, adjusted in zip(pairs, differences, ps, holm(ps), strict=True)
    ]
