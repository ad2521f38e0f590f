"""Tc from the crossing of all sizes at once: y_L(Tc) = y* + corrections to scaling."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from critscale.arrays import Floats
from critscale.models.universality import Scaling
from critscale.scaling.curves import OUTPUT_RESPONSE, Curve, Quantity
from critscale.stats.averaging import Average, average_fits
from critscale.stats.estimate import Estimate
from critscale.stats.replicates import spread

SETTLED = 0.02
"""The iteration ends when its step is this share of the error."""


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
    """False where Tc is an extrapolation beyond what the samples cover."""


def fit_crossing(
    curves: Sequence[Curve], quantity: Quantity, scaling: Scaling, start: float, exponent_error: float = 0.0
) -> Crossing | None:
    """Linearise the curves at a trial Tc, fit, and repeat at the result. None if two sizes never cover it.

    `exponent_error` is the uncertainty of a trained classifier's exponent. It tilts the mean output against
    ln(length), and enters every fit as a term with that prior.
    """
    temperature, crossing = start, None
    for _ in range(12):
        readings = [(curve, curve.read(temperature)) for curve in curves if curve.covers(temperature)]
        readings = [(curve, reading) for curve, reading in readings if spread(reading.value(quantity)) > 1e-9]
        if len(readings) < 2:
            break
        curves = [curve for curve, _ in readings]
        lengths = np.array([scaling.length(curve.size) for curve in curves])
        points = np.array([reading.value(quantity) for _, reading in readings])
        slopes = np.array([reading.slope(quantity)[0] for _, reading in readings])
        if np.ptp(slopes) == 0:
            break
        terms = scaling.correction_terms(lengths)
        if exponent_error:
            responses = np.array([reading.means[0, OUTPUT_RESPONSE] for _, reading in readings])
            tilt = exponent_error * responses * np.log(lengths / lengths[-1])
            terms = {powers: np.column_stack([columns, tilt]) for powers, columns in terms.items()}
        average = average_fits(points, np.column_stack([-slopes, np.ones(len(curves))]), terms)
        step = average.estimate(0)
        tc = step.mapped(temperature + step.value, 1)
        covered = all(curve.covers(tc.value) for curve in curves)
        sizes = [curve.size for curve in curves]
        values = points[:, 0] + slopes * step.value
        near = covered and abs(step.value) < step.error
        crossing = Crossing(tc, average.estimate(1), sizes, values, spread(points), slopes, average, near)
        if covered and abs(step.value) < SETTLED * step.error:
            break
        temperature = tc.value
    return crossing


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
        estimate = Estimate.from_replicates(
            temperature + (second.value(quantity) - first.value(quantity)) / closing
        )
        if abs(estimate.value - temperature) < 0.1 * estimate.error:
            return estimate
        temperature = estimate.value
    return None
