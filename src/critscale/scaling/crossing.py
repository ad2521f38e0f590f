"""Tc from the crossing of all sizes at once: y_L(Tc) = y* + corrections to scaling."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from critscale.arrays import Floats
from critscale.models.universality import Scaling
from critscale.scaling.curves import Curve, Quantity
from critscale.stats.averaging import Average, average_fits
from critscale.stats.estimate import Estimate
from critscale.stats.replicates import spread

BEND = 5.0
"""A bound on a curve's departure from its tangent, over the square of the change along it."""
SETTLED = 0.02
"""The iteration ends when its step is this share of the error."""

Doubts = Callable[[Floats, Floats], Floats]
"""From the lengths and each size's means to further terms of every fit: one prior standard deviation in each column."""


@dataclass(frozen=True)
class Crossing:
    tc: Estimate
    height: Estimate
    sizes: list[int]
    values: Floats
    errors: Floats
    slopes: Floats
    """These three belong to `sizes`, at Tc."""
    average: Average
    settled: bool
    """False where the iteration did not come to rest within what the samples cover."""


def fit_crossing(
    curves: Sequence[Curve], quantity: Quantity, scaling: Scaling, start: float, doubts: Doubts | None = None,
    trend: Callable[[Floats], Floats] = np.zeros_like,
) -> Crossing | None:  # fmt: skip
    """Linearise the curves at a trial Tc, fit, and repeat at the result. None if two sizes never cover it.

    `trend` is how the quantity is known to depend on the length at Tc.
    """
    temperature, crossing = start, None
    for _ in range(12):
        found = [(curve, tangent) for curve in curves if (tangent := _tangent(curve, quantity, temperature))]
        if len(found) < 2:
            break
        curves = [curve for curve, _ in found]
        points, slopes, means = (np.array(column) for column in zip(*(t for _, t in found), strict=True))
        if np.ptp(slopes) == 0:
            break
        lengths = np.array([scaling.length(curve.size) for curve in curves])
        points -= trend(lengths)[:, None]
        leading = np.column_stack([-slopes, np.ones(len(curves))])
        average = average_fits(points, leading, scaling.correction_terms(lengths), doubts and doubts(lengths, means))
        step = average.estimate(0)
        tc = step.mapped(temperature + step.value, 1)
        sizes, values = [curve.size for curve in curves], points[:, 0] + slopes * step.value
        settled = abs(step.value) < step.error / 2 and 0 < 3 * step.error < tc.value
        crossing = Crossing(tc, average.estimate(1), sizes, values, spread(points), slopes, average, settled)
        if abs(step.value) < SETTLED * step.error:
            break
        temperature = tc.value
    return crossing


def _tangent(curve: Curve, quantity: Quantity, temperature: float) -> tuple[Floats, float, Floats] | None:
    """The value with replicates, the slope, and all the means.

    Just beyond what a curve covers, its tangent serves for as long as its bend is small beside its noise.
    """
    nearest = temperature
    if not curve.covers(temperature):
        if not len(grid := curve.grid()):
            return None
        nearest = grid[np.argmin(np.abs(grid - temperature))]
    reading = curve.read(nearest)
    value, slope = reading.value(quantity), reading.slope(quantity)
    change = slope * (temperature - nearest)
    if not 1e-9 + BEND * change[0] ** 2 < spread(value) / 2:
        return None
    return value + change, slope[0], reading.means[0]


def pair_crossing(small: Curve, large: Curve, quantity: Quantity, start: float) -> Estimate | None:
    """Where two curves cross, with no corrections."""
    temperature = start
    for _ in range(8):
        if not (small.covers(temperature) and large.covers(temperature)):
            return None
        first, second = small.read(temperature), large.read(temperature)
        closing = first.slope(quantity)[0] - second.slope(quantity)[0]
        if closing <= 0:
            return None
        estimate = Estimate.from_replicates(temperature + (second.value(quantity) - first.value(quantity)) / closing)
        if abs(estimate.value - temperature) < 0.1 * estimate.error:
            return estimate
        temperature = estimate.value
    return None
