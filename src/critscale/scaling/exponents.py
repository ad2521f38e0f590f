"""nu and beta/nu, from each size at the temperature where its Binder cumulant has one common value.

There <m^2> scales as length^(-2 beta/nu), and its logarithmic slope as length^(1/nu). Neither the fitted Tc
nor any classifier enters, so these exponents can test both.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from critscale.arrays import Floats
from critscale.models.universality import SLOPE_PRIOR, Scaling
from critscale.scaling.crossing import Crossing
from critscale.scaling.curves import Curve, binder, m_squared
from critscale.stats.averaging import Average, average_fits
from critscale.stats.estimate import Estimate


@dataclass(frozen=True)
class Exponents:
    inverse_nu: Estimate
    beta_over_nu: Estimate

    @property
    def nu(self) -> Estimate:
        return self.inverse_nu.reciprocal()

    @property
    def sharpens(self) -> bool:
        """Whether the transition clearly narrows with size. Otherwise nu means nothing."""
        return self.inverse_nu.value > 3 * self.inverse_nu.error


def fit_power(
    logarithms: Floats, lengths: Floats, scaling: Scaling, also: tuple[float, float] | None = None,
    known: Floats | None = None,
) -> Average:  # fmt: skip
    """Term 0 is the power, and term 1 the logarithm of the amplitude. `known` replaces the class's rival terms."""
    leading = np.column_stack([np.log(lengths), np.ones(len(lengths))])
    known = scaling.rival_terms(lengths) if known is None else known
    return average_fits(logarithms, leading, scaling.correction_terms(lengths, also), known)


def fit_exponents(curves: Sequence[Curve], crossing: Crossing, scaling: Scaling) -> Exponents | None:
    """`crossing` is Binder's. None unless two sizes reach the common value."""
    larger = np.s_[len(crossing.sizes) // 2 :]
    height = float(np.average(crossing.values[larger], weights=crossing.errors[larger] ** -2))
    found = [(curve, _at_height(curve, height, crossing.tc.value)) for curve in curves]
    rows = [(scaling.length(curve.size), logarithms) for curve, logarithms in found if logarithms is not None]
    if len(rows) < 2:
        return None
    lengths, points = np.array([row[0] for row in rows]), np.array([row[1] for row in rows])
    plain = np.polyfit(np.log(lengths), points[:, 1, 0], 1)[0]
    # The amplitude of m varies smoothly with T, which adds a constant to the slope: a correction in 1/nu.
    analytic = max(plain, 0.1), SLOPE_PRIOR
    slope = fit_power(points[:, 1], lengths, scaling, analytic, scaling.rival_terms(lengths, of_slope=True)).estimate()
    return Exponents(slope, fit_power(-points[:, 0] / 2, lengths, scaling).estimate())


def _at_height(curve: Curve, height: float, start: float) -> Floats | None:
    """ln <m^2> and ln(d ln <m^2> / d(1/T)), each with replicates."""
    temperatures = curve.solve(binder, height, start)
    if temperatures is None:
        return None
    step = float(np.std(temperatures[1:])) / 4
    around = temperatures[0] + step * np.array([0, -1, 1])
    if not step or not curve.covers(around).all():
        return None
    reading = curve.read(around)
    square = reading.value(m_squared)
    quantities = np.array([square, -(around[:, None] ** 2) * reading.slope(m_squared) / square])
    centre = quantities[:, 0]
    if np.any(centre[:, 0] < 3 * centre[:, 1:].std(axis=1)):
        return None
    drift = (quantities[:, 2, :1] - quantities[:, 1, :1]) / (2 * step)
    moved = centre + drift * (temperatures - temperatures[0])
    return np.log(centre[:, :1]) + moved / centre[:, :1] - 1
