"""Curves from samples that have no usable energies, by local polynomials in temperature."""

from collections.abc import Sequence

import numpy as np
from scipy.special import chdtrc

from critscale.arrays import Array, Floats
from critscale.scaling.curves import ABS_M, M2, M4, Curve, Reading
from critscale.stats.replicates import REPLICATES, replicate, spread
from critscale.stats.tally import NODES, Tally

DEGREE = 3
ACCEPTABLE = 0.02
"""The p-value that a window's fit must reach."""
WIDEST_CHANGE = 1.0
"""Between the two points around a temperature, ln <m^2> may change by this much."""


class InterpolatedCurve(Curve):
    """A cubic through as many of the nearest temperatures as it fits.

    Its distance from the polynomial of the next degree joins the replicates, as the error of interpolating.
    """

    def __init__(self, size: int, sites: int, tallies: Sequence[Tally]) -> None:
        self.size, self.sites = size, sites
        tallies = sorted(tallies, key=lambda tally: tally.temperature)
        self._temperatures = np.array([tally.temperature for tally in tallies])
        centre = len(NODES) // 2
        parts = [tally.means() for tally in tallies]
        self._means = np.array(
            [replicate(mean[centre], shares[:, centre], (size, n)) for n, (mean, shares) in enumerate(parts)]
        )
        self._errors = np.maximum(spread(self._means, axis=1), 1e-6 * self._means[:, 0, M2, None])
        self._choice = replicate(np.zeros(()), np.ones(1), (size, len(tallies)))[:, None]

    def covers(self, temperatures: float | Floats) -> Array:
        if len(self._temperatures) <= DEGREE:
            return np.zeros(np.shape(temperatures), bool)
        resolved = np.abs(np.diff(np.log(self._means[:, 0, M2]))) < WIDEST_CHANGE
        gap = np.clip(np.searchsorted(self._temperatures, temperatures) - 1, 0, len(resolved) - 1)
        inside = (self._temperatures[0] <= temperatures) & (temperatures <= self._temperatures[-1])
        return inside & (resolved[gap] | np.isin(temperatures, self._temperatures))

    def read(self, temperatures: float | Floats) -> Reading:
        fits = np.array([self._local_fit(temperature) for temperature in np.ravel(temperatures)])
        shape = (*np.shape(temperatures), 1 + REPLICATES, -1)
        return Reading(fits[:, 0].reshape(shape), fits[:, 1].reshape(shape))

    def grid(self) -> Floats:
        sampled = self._temperatures
        temperatures = np.unique(
            np.r_[sampled, (sampled[1:] + sampled[:-1]) / 2] if len(sampled) < 40 else sampled
        )
        return temperatures[self.covers(temperatures)]

    def _local_fit(self, temperature: float) -> Floats:
        """The value and the derivative, (2, 1 + replicates, observables)."""
        offsets = self._temperatures - temperature
        above = int(np.clip(np.searchsorted(offsets, 0), 1, len(offsets) - 1))
        change = np.abs(
            np.log(self._means[:, 0, M2] / np.sqrt(self._means[above - 1 : above + 1, 0, M2].prod()))
        )
        ranks = np.abs(np.arange(len(offsets)) - above + 0.5)
        nearest = np.lexsort((np.abs(offsets), ranks))
        count = min(DEGREE + 2, len(nearest))
        while count < len(nearest) and change[nearest[count]] < WIDEST_CHANGE / 2:
            if self._polynomial(offsets, nearest[: count + 1], DEGREE)[1] < ACCEPTABLE:
                break
            count += 1
        chosen = self._polynomial(offsets, nearest[:count], DEGREE)[0]
        other = self._polynomial(offsets, nearest[:count], DEGREE + (1 if count > DEGREE + 1 else -1))[0]
        return chosen + self._choice * (other - chosen)[:, :1]

    def _polynomial(self, offsets: Floats, points: Array, degree: int) -> tuple[Floats, float]:
        """One set of weights serves all observables, which keeps their correlations in a ratio."""
        scale = np.abs(offsets[points]).max()
        design = np.vander(offsets[points] / scale, degree + 1, increasing=True)
        # A short series' own error is noisy, and correlated with its mean: weigh by the neighbours' as well.
        weights = 1 / np.hypot(self._errors[points, ABS_M], np.median(self._errors[points, ABS_M]))
        coefficients = np.tensordot(
            np.linalg.pinv(design * weights[:, None]) * weights, self._means[points], 1
        )
        misfit = (design @ coefficients[:, 0] - self._means[points, 0]) / self._errors[points]
        p_value = chdtrc(max(1, len(points) - degree - 1), np.sum(misfit[:, : M4 + 1] ** 2, axis=0).max())
        return np.array([coefficients[0], coefficients[1] / scale]), float(p_value)
