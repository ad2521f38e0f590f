"""Training on samples: the threshold at which the cross entropy is least.

With A(m) and B(m) the density of abs(m), summed over the ordered and the disordered training temperatures,
the derivative of a step's cross entropy with respect to its threshold is proportional to A - B.
"""

from dataclasses import dataclass

import numpy as np

from critscale.arrays import Floats

BINS = 41


@dataclass(frozen=True)
class Learned:
    size: int
    window: tuple[float, float]
    threshold: Floats
    """With replicates."""


def window_around(tc: float, half: float) -> tuple[float, float]:
    half = min(half, tc / 2)
    return float(tc - half), float(tc + half)


@dataclass(frozen=True)
class Density:
    """Observables that measure the density of abs(m) between two limits, smoothed over its discrete values."""

    lowest: float
    highest: float
    sites: int

    @property
    def centres(self) -> Floats:
        return np.linspace(self.lowest, self.highest, BINS)

    def __call__(self, abs_m: Floats) -> Floats:
        width = max(0.7 * (self.highest - self.lowest) / (BINS - 1), 1.2 / self.sites)
        distance = (abs_m[..., None] / width).astype(np.float32) - (self.centres / width).astype(np.float32)
        return np.exp(-0.5 * np.minimum(distance**2, 100))


def balance_point(centres: Floats, ordered: Floats, disordered: Floats, near: int = 3) -> Floats | None:
    """Where A = B, for each replicate of A and B, which are (1 + replicates, bins). None if nowhere.

    `near` bins on each side place the root.
    """
    best = int(np.argmin(np.cumsum(ordered[0] - disordered[0])))  # the share of labels that a step gets wrong
    if not 0 < best < len(centres) - 2:
        return None
    bins = np.s_[max(0, best - near + 1) : best + near + 1]
    total = (ordered + disordered)[0, bins]
    balance = (ordered - disordered)[:, bins] / total
    c, b, a = np.polynomial.polynomial.polyfit(centres[bins] - centres[best], balance.T, 2, w=np.sqrt(total))
    if b[0] <= 0 or b[0] ** 2 <= 4 * a[0] * c[0]:
        return None
    root = -2 * c[0] / (b[0] + np.sqrt(b[0] ** 2 - 4 * a[0] * c[0]))
    return centres[best] + root - (c + b * root + a * root**2) / (b[0] + 2 * a[0] * root)
