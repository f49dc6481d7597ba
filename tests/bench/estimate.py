"""Medians, and how far to trust them."""

import math
import statistics
from collections.abc import Callable, Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Estimate:
    """A median, in an interval that holds the true one 9 times in 10, given 5 rounds or more."""

    median: float
    low: float
    high: float
    rounds: int

    @staticmethod
    def of(values: Iterable[float]) -> "Estimate":
        ordered = sorted(values)
        count = len(ordered)
        # The sign test's interval, which assumes nothing about the shape of the noise.
        cut = 0
        while sum(math.comb(count, k) for k in range(cut + 2)) <= 0.05 * 2**count:
            cut += 1
        return Estimate(statistics.median(ordered), ordered[cut], ordered[-1 - cut], count)

    def spans(self, value: float) -> bool:
        return self.low < value < self.high

    def __str__(self) -> str:
        if self.low == self.high:
            return digits(self.median)
        return f"{digits(self.median)} ({digits(self.low)} to {digits(self.high)})"


def digits(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


Figures = dict[str, float]


class Rounds:
    """What each variant measured in each round. Variants are compared only within a round."""

    def __init__(self, rounds: list[dict[str, Figures]]):
        self.rounds = rounds

    def each(self, formula: Callable[[dict[str, Figures]], float]) -> Estimate:
        return Estimate.of(map(formula, self.rounds))

    def value(self, variant: str, key: str, unit: float = 1) -> Estimate:
        return self.each(lambda r: r[variant][key] / unit)

    def ratio(self, variant: str, peer: str, key: str) -> Estimate:
        return self.each(lambda r: r[variant][key] / r[peer][key])

    def added(self, variant: str, key: str, base: str = "none", unit: float = 1) -> Estimate:
        return self.each(lambda r: (r[variant][key] - r[base][key]) / unit)

    def percent_added(self, variant: str, key: str, base: str = "none") -> Estimate:
        return self.each(lambda r: 100 * (r[variant][key] / r[base][key] - 1))

    def added_ratio(self, variant: str, peer: str, key: str) -> Estimate:
        """The cost that a variant adds, as a share of what the peer adds."""

        def share(r: dict[str, Figures]) -> float:
            peers = r[peer][key] - r["none"][key]
            return (r[variant][key] - r["none"][key]) / peers if peers > 0 else math.inf

        return self.each(share)
