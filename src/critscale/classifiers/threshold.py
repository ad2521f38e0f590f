"""What training on labels comes down to, for a classifier that sees only m.

A(m) and B(m) are the density of abs(m), summed over the ordered and the disordered training temperatures. The cross
entropy of an output F is minus the integral of A ln F + B ln(1 - F).
"""

from dataclasses import dataclass, field

import numpy as np
from numpy.polynomial import polynomial

from critscale.arrays import Floats

Interval = tuple[float, float]
NEAR = 0.85
"""The standard deviations of abs(m), on each side, over which a cubic through A - B places its root."""


@dataclass(frozen=True)
class Phases:
    """One size's A and B, each (1 + replicates, bins)."""

    size: int
    sites: int
    window: Interval
    centres: Floats
    ordered: Floats
    disordered: Floats
    drift: float = 0.0
    """d ln <|m|> / dT at Tc, which says how an error of the labels moves the threshold."""
    near: int = 3
    """The bins on each side that place a root."""


@dataclass(frozen=True)
class Learned:
    size: int
    sites: int
    window: Interval
    threshold: Floats
    """With replicates."""
    drift: float = 0.0
    shape: list[float] = field(default_factory=list)


def window_around(tc: float, half: float) -> Interval:
    half = min(half, tc / 2)
    return float(tc - half), float(tc + half)


def shares_of(window: Interval, grid: Floats) -> Floats:
    """How much of the window each of these rising temperatures stands for."""
    return np.diff(np.clip(np.r_[grid[0], (grid[1:] + grid[:-1]) / 2, grid[-1]], *window))


@dataclass(frozen=True)
class Density:
    """Observables that measure the density of abs(m) between two limits, smoothed over its discrete values."""

    lowest: float
    highest: float
    sites: int
    bins: int = 41

    @classmethod
    def whole(cls, centre: float, deviation: float, sites: int) -> "Density":
        """Over all that a distribution with this mean and standard deviation reaches, from zero on."""
        return cls(0.0, centre + min(4 * deviation, 0.7 * centre + 1.5 * deviation), sites, 61)

    @property
    def centres(self) -> Floats:
        return np.linspace(self.lowest, self.highest, self.bins)

    def near(self, deviation: float) -> int:
        return max(3, round(NEAR * deviation * (self.bins - 1) / (self.highest - self.lowest)))

    def __call__(self, abs_m: Floats) -> Floats:
        width = max(0.7 * (self.highest - self.lowest) / (self.bins - 1), 1.2 / self.sites)
        distance = (abs_m[..., None] / width).astype(np.float32) - (self.centres / width).astype(np.float32)
        return np.exp(-0.5 * np.minimum(distance**2, 100))


def balance_point(phases: Phases, odds: float = 1.0) -> Floats | None:
    """Where A = odds B, with replicates. None if nowhere."""
    centres, ordered, disordered, near = phases.centres, phases.ordered, odds * phases.disordered, phases.near
    best = int(np.argmin(np.cumsum(ordered[0] - disordered[0])))  # the share of labels that a step gets wrong
    if not 0 < best < len(centres) - 2:
        return None
    bins = np.s_[max(0, best - near + 1) : best + near + 1]
    total = (ordered + disordered)[0, bins]
    balance = (ordered - disordered)[:, bins] / total
    offsets = centres[bins] - centres[best]
    fits = polynomial.polyfit(offsets, balance.T, min(3, len(offsets) - 2), w=np.sqrt(total))
    slope, root = polynomial.polyder(fits[:, 0]), 0.0
    for _ in range(8):  # Newton's method, whose last step each replicate takes for itself
        if not (rate := polynomial.polyval(root, slope)) > 0 or abs(root) > np.abs(offsets).max():
            return None
        roots = root - polynomial.polyval(root, fits) / rate
        root = roots[0]
    return centres[best] + roots
