"""Checks on a series that someone else simulated: was it in equilibrium, and did it move?"""

import numpy as np

from critscale.arrays import Floats
from critscale.stats.autocorrelation import autocorrelation_time

DRIFT = 5.0
"""A start that lies this many errors from the rest is burn-in."""
SHORTEST = 20
LONGEST_STANDSTILL = 0.25


def burn_in(series: Floats) -> int:
    """How many entries at the start belong to a transient. Zero unless that is beyond doubt.

    The cut is where the rest has the smallest squared error of its mean (White's rule), moved on by half,
    because a transient outlasts its visible part.
    """
    length = len(series)
    later = series[length // 2 :]
    if length < SHORTEST or not np.any(series != series[-1]):
        return 0
    backwards = (series - later.mean())[::-1]
    count = np.arange(1, length + 1)
    error = (np.cumsum(backwards**2) / count - (np.cumsum(backwards) / count) ** 2) / count
    cut = int(np.argmin(error[::-1][: length // 2]))
    if cut == 0:
        return 0
    rest = series[cut:]
    tau = autocorrelation_time(rest[-(1 << 16) :])
    noise = rest.std() * np.sqrt(min(1, 2 * tau / cut) + 2 * tau / len(rest))
    # Skewed observables have far outliers in equilibrium too, so a start must also lie outside the later range.
    outside = not rest.min() <= series[: max(1, cut // 4)].mean() <= rest.max() or cut > 20 * tau
    return (
        min(cut + cut // 2 + int(2 * tau), length // 2)
        if outside and abs(series[:cut].mean() - rest.mean()) > DRIFT * noise
        else 0
    )


def is_frozen(abs_m: Floats) -> bool:
    """Whether abs(m) stands still for a long stretch anywhere but close to full order."""
    changes = np.flatnonzero(np.diff(abs_m))
    edges = np.r_[-1, changes, len(abs_m) - 1]
    longest = int(np.argmax(np.diff(edges)))
    stretch = edges[longest + 1] - edges[longest]
    return bool(
        stretch >= max(SHORTEST, LONGEST_STANDSTILL * len(abs_m))
        and abs_m[edges[longest + 1]] < 0.97 * max(1, abs_m.max())
    )
