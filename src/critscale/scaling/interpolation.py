"""Curves from samples that have no usable energies, by local polynomials in temperature."""

from collections.abc import Sequence

import numpy as np
from scipy.special import chdtrc

from critscale.arrays import Array, Floats
from critscale.scaling.curves import ABS_M, M2, M4, Curve, Reading
from critscale.stats.replicates import REPLICATES, replicate, spread
from critscale.stats.tally import Tally

DEGREE = 3
GRID = 120
ACCEPTABLE = 0.02
"""The p-value that a window's fit must reach."""
WIDEST_CHANGE = 1.0
"""How much ln <m^2> may change between neighbours, or from a window's middle to its edge."""


class InterpolatedCurve(Curve):
    """Around each temperature, a cubic through as many of its neighbours as it fits.

    Its distance from the polynomial of the next degree joins the replicates, as the error of interpolating.
    """

    def __init__(self, size: int, sites: int, tallies: Sequence[Tally]) -> None:
        self.size, self.sites = size, sites
        self.tallies = tallies = sorted(tallies, key=lambda tally: tally.temperature)
        self._temperatures = np.array([tally.temperature for tally in tallies])
        self._means = np.array([replicate(*tally.as_sampled(), (size, n)) for n, tally in enumerate(tallies)])
        self._errors = np.maximum(spread(self._means, axis=1), 1e-6 * self._means[:, 0, M2, None])
        self._polynomials: dict[int, Floats] = {}
        self._choice = replicate(np.zeros(()), np.ones(1), (size, len(tallies)))[:, None]

    def covers(self, temperatures: float | Floats) -> Array:
        if len(self._temperatures) <= DEGREE:
            return np.zeros(np.shape(temperatures), bool)
        resolved = np.abs(np.diff(np.log(self._means[:, 0, M2]))) < WIDEST_CHANGE
        gap = np.clip(np.searchsorted(self._temperatures, temperatures) - 1, 0, len(resolved) - 1)
        inside = (self._temperatures[0] <= temperatures) & (temperatures <= self._temperatures[-1])
        return inside & (resolved[gap] | np.isin(temperatures, self._temperatures))

    def read(self, temperatures: float | Floats) -> Reading:
        fits = np.array([self._blended(temperature) for temperature in np.ravel(temperatures)])
        shape = (*np.shape(temperatures), 1 + REPLICATES, -1)
        return Reading(fits[:, 0].reshape(shape), fits[:, 1].reshape(shape))

    def grid(self) -> Floats:
        count = len(self._temperatures)
        temperatures = np.interp(
            np.arange(0, count - 0.9, max(0.5, count / GRID)), np.arange(count), self._temperatures
        )
        return np.unique(temperatures[self.covers(temperatures)])

    def _blended(self, temperature: float) -> Floats:
        """The value and the derivative, (2, 1 + replicates, observables), between the two nearest polynomials."""
        left = int(np.clip(np.searchsorted(self._temperatures, temperature) - 1, 0, len(self._temperatures) - 2))
        share = np.interp(temperature, self._temperatures[left : left + 2], [0, 1])
        powers = np.arange(DEGREE + 2)
        total = np.zeros(())
        for point, weight in ((left, 1 - share), (left + 1, share)):
            if point not in self._polynomials:
                self._polynomials[point] = self._around(point)
            offset = temperature - self._temperatures[point]
            basis = np.array([offset**powers, powers * offset ** np.maximum(powers - 1, 0)])
            total = total + weight * np.tensordot(basis, self._polynomials[point], 1)
        return total

    def _around(self, point: int) -> Floats:
        offsets = self._temperatures - self._temperatures[point]
        change = np.abs(np.log(self._means[:, 0, M2] / self._means[point, 0, M2]))
        nearest = np.lexsort((np.abs(offsets), np.abs(np.arange(len(offsets)) - point)))
        count = min(DEGREE + 2, len(nearest))
        while (wider := min(count + 2 + count // 8 * 2, len(nearest))) > count:
            if (
                change[nearest[:wider]].max() > WIDEST_CHANGE
                or self._polynomial(offsets, nearest[:wider], DEGREE)[1] < ACCEPTABLE
            ):
                break
            count = wider
        chosen = self._polynomial(offsets, nearest[:count], DEGREE)[0]
        other = self._polynomial(offsets, nearest[:count], DEGREE + (1 if count > DEGREE + 1 else -1))[0]
        return chosen + self._choice * (other - chosen)[:, :1]

    def _polynomial(self, offsets: Floats, points: Array, degree: int) -> tuple[Floats, float]:
        """Its coefficients, with replicates, and its p-value.

        One set of weights serves all observables, which keeps their correlations in a ratio.
        """
        scale = np.abs(offsets[points]).max()
        design = np.vander(offsets[points] / scale, degree + 1, increasing=True)
        # A short series' own error is noisy, and correlated with its mean: weigh by the neighbours' as well.
        errors = np.hypot(self._errors[points], np.median(self._errors[points], axis=0)) / np.sqrt(2)
        solver = np.linalg.pinv(design / errors[:, ABS_M, None]) / errors[:, ABS_M]
        fitted = np.tensordot(solver, self._means[points], 1)
        misfit = (design @ fitted[:, 0] - self._means[points, 0]) / errors
        p_value = chdtrc(max(1, len(points) - degree - 1), np.sum(misfit[:, : M4 + 1] ** 2, axis=0).max())
        coefficients = np.zeros((DEGREE + 2, *fitted.shape[1:]))
        coefficients[: degree + 1] = fitted / (scale ** np.arange(degree + 1))[:, None, None]
        return coefficients, float(p_value)
