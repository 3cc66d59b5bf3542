"""Statistics that a few disturbed rounds cannot move."""

from __future__ import annotations

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement, product

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Ratio:
    estimate: float
    interval: tuple[float, float] | None  # Fewer than six rounds cannot give one.

    @property
    def is_difference(self) -> bool:
        return self.interval is not None and not self.interval[0] <= 1 <= self.interval[1]


def spread(values: Sequence[float]) -> float | None:
    """The interquartile range, as a fraction of the median."""
    if len(values) < 2:
        return None
    low, median, high = statistics.quantiles(values, n=4, method="inclusive")
    return (high - low) / median


def paired_ratio(numerators: Sequence[float], denominators: Sequence[float]) -> Ratio:
    """The Hodges-Lehmann estimate of the rounds' ratios, with its signed-rank interval.

    Dividing within a round cancels the machine's drift. Logarithms make a/b the inverse of b/a.
    """
    logs = [math.log(a / b) for a, b in zip(numerators, denominators)]
    means = sorted((a + b) / 2 for a, b in combinations_with_replacement(logs, 2))
    n = len(logs)
    return _ratio(means, rank_variance=n * (n + 1) * (2 * n + 1) / 24)


def unpaired_ratio(numerators: Sequence[float], denominators: Sequence[float]) -> Ratio:
    """The same for rounds of different runs, with the rank-sum interval."""
    logs = sorted(math.log(a / b) for a, b in product(numerators, denominators))
    return _ratio(logs, rank_variance=len(logs) * (len(numerators) + len(denominators) + 1) / 12)


def _ratio(logs: Sequence[float], rank_variance: float) -> Ratio:
    z = statistics.NormalDist().inv_cdf((1 + CONFIDENCE) / 2)
    # Rounding down keeps the normal approximation on the safe side for few rounds.
    rank = math.floor(len(logs) / 2 - z * math.sqrt(rank_variance))
    interval = (math.exp(logs[rank - 1]), math.exp(logs[-rank])) if rank >= 1 else None
    return Ratio(math.exp(statistics.median(logs)), interval)
