"""One estimate from many fits, so that the choice of fit is part of the error.

Every fit is linear: one point for each size, some leading terms, and correction terms whose amplitudes have
wide Gaussian priors. The fits differ in their corrections and in how many small sizes they leave out. They are
averaged with Akaike weights, counting a point left out as a parameter (Jay and Neil 2021).
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from critscale.arrays import Floats
from critscale.stats.estimate import Estimate
from critscale.stats.replicates import spread

POOR_FIT = 0.01
"""Below this p-value a fit's errors grow by sqrt(chi^2 / dof)."""


@dataclass(frozen=True)
class Fit:
    corrections: tuple[float, ...]
    left_out: int
    parameters: Floats
    """(leading terms, 1 + replicates)"""
    variances: Floats
    """Of the leading terms, with what the priors leave open."""
    chi_square: float
    degrees_of_freedom: float
    criterion: float

    @property
    def p_value(self) -> float:
        return float(chdtrc(max(self.degrees_of_freedom, 1), self.chi_square))

    @property
    def inflation(self) -> float:
        return self.chi_square / max(self.degrees_of_freedom, 1) if self.p_value < POOR_FIT else 1.0


@dataclass(frozen=True)
class Average:
    fits: list[Fit]
    weights: Floats

    @property
    def p_value(self) -> float:
        return max(fit.p_value for fit in self.fits)

    def replicates(self, term: int = 0) -> Floats:
        return self.weights @ np.array([fit.parameters[term] for fit in self.fits])

    def estimate(self, term: int = 0) -> Estimate:
        """The statistical error is the noise of the weighted mean. The systematic one adds the scatter between
        the fits, what their priors leave open, and any excess of chi^2."""
        values = np.array([fit.parameters[term] for fit in self.fits])
        mean = Estimate.from_replicates(self.weights @ values)
        beyond_noise = [fit.variances[term] * fit.inflation for fit in self.fits] - spread(values) ** 2
        systematic = self.weights @ ((values[:, 0] - mean.value) ** 2 + np.maximum(beyond_noise, 0))
        return Estimate(mean.value, mean.statistical, float(np.sqrt(systematic)))


def solver(leading: Floats, corrections: Floats, errors: Floats) -> tuple[Floats, Floats]:
    """The weighted design, with a row for each prior below the points, and its pseudo-inverse.

    Each column of `corrections` is one prior standard deviation of its term.
    """
    design = np.hstack([leading, corrections]) / errors[:, None]
    design = np.vstack([design, np.eye(design.shape[1])[leading.shape[1] :]])
    norms = np.linalg.norm(design, axis=0)
    return design, np.linalg.pinv(design / norms) / norms[:, None]


def average_fits(points: Floats, leading: Floats, choices: Mapping[tuple[float, ...], Floats]) -> Average:
    """Fit `points`, (sizes, 1 + replicates) from small to large, with each choice of correction columns."""
    errors = spread(points)
    count, terms = leading.shape
    fits = []
    for label, corrections in choices.items():
        for left_out in range(max(1, count - terms - len(label))):
            used = np.s_[left_out:]
            design, inverse = solver(leading[used], corrections[used], errors[used])
            data = np.zeros((len(design), points.shape[1]))
            data[: count - left_out] = points[used] / errors[used, None]
            parameters = inverse @ data
            chi_square = float(np.sum((design @ parameters[:, 0] - data[:, 0]) ** 2))
            free = float(np.trace((design @ inverse)[: count - left_out, : count - left_out]))
            variances = np.sum(inverse[:terms] ** 2, axis=1)
            criterion = chi_square + 2 * (free + left_out)
            fits.append(
                Fit(
                    label,
                    left_out,
                    parameters[:terms],
                    variances,
                    chi_square,
                    count - left_out - terms,
                    criterion,
                )
            )
    criteria = np.array([fit.criterion for fit in fits])
    weights = np.exp((criteria.min() - criteria) / 2)
    return Average(fits, weights / weights.sum())
