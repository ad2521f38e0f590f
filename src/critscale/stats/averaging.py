"""One estimate from many fits, so that the choice of fit is part of the error.

Every fit is linear: one point for each size, some leading terms, and correction terms whose amplitudes have
wide Gaussian priors. The fits differ in their corrections and in how many small sizes they leave out. They are
averaged with Akaike weights, with a penalty for each point left out (Jay and Neil 2021).
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, softmax

from critscale.arrays import Floats
from critscale.stats.estimate import Estimate
from critscale.stats.replicates import spread

PRIOR_SHARES = (1.0, 1 / 3, 1 / 9)
"""Each fit is made with its priors at these shares of their width, and the data choose among them by evidence."""
LEFT_OUT_PENALTY = 3
"""Akaike's is 2, which lets one stray point hand the weight to fits of the last few sizes."""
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
    free_parameters: float
    """Effective: a term that its prior pins down counts for less than one."""
    log_volume: float
    """Minus twice the logarithm of the Occam factor, up to a constant."""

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
        values = np.array([fit.parameters[term] for fit in self.fits])
        responses = (values[:, 1:] - values[:, :1]) / np.sqrt(values.shape[1] - 1)
        variances = np.array([fit.variances[term] * fit.inflation for fit in self.fits])
        return combined(self.weights, values[:, 0], responses, variances)


def combined(weights: Floats, values: Floats, responses: Floats, variances: Floats) -> Estimate:
    """The weighted mean of fits. Row i of `responses` is how fit i follows each independent source of unit noise.

    The statistical error is the noise of that mean. The systematic one has the scatter between the fits, and
    what their variances hold beyond noise: what the priors leave open, and any excess of chi^2.
    """
    mean = weights @ values
    beyond_noise = np.maximum(variances - np.sum(responses**2, axis=1), 0)
    systematic = np.sqrt(weights @ ((values - mean) ** 2 + beyond_noise))
    return Estimate(float(mean), float(np.linalg.norm(weights @ responses)), float(systematic))


def solver(leading: Floats, corrections: Floats, errors: Floats) -> tuple[Floats, Floats]:
    """The weighted design, with a row for each prior below the points, and its pseudo-inverse.

    Each column of `corrections` is one prior standard deviation of its term.
    """
    design = np.hstack([leading, corrections]) / errors[:, None]
    design = np.vstack([design, np.eye(design.shape[1])[leading.shape[1] :]])
    norms = np.linalg.norm(design, axis=0)
    return design, np.linalg.pinv(design / norms) / norms[:, None]


def average_fits(
    points: Floats, leading: Floats, choices: Mapping[tuple[float, ...], Floats], known: Floats | None = None
) -> Average:
    """Fit `points`, (sizes, 1 + replicates) from small to large, with each choice of correction columns.

    `known` has further columns for every fit, whose priors are never narrowed.
    """
    errors = spread(points)
    count, terms = leading.shape
    known = np.empty((count, 0)) if known is None else known
    fits, log_weights = [], []
    for label, columns in choices.items():
        for left_out in range(max(1, count - terms - len(label))):
            used = np.s_[left_out:]
            trials = [
                _fit(
                    points[used],
                    errors[used],
                    leading[used],
                    np.column_stack([share * columns, known])[used],
                    label,
                    left_out,
                )
                for share in PRIOR_SHARES
            ]
            evidence = softmax([-(fit.chi_square + fit.log_volume) / 2 for fit in trials])
            criterion = (
                evidence @ [fit.chi_square + 2 * fit.free_parameters for fit in trials] + LEFT_OUT_PENALTY * left_out
            )
            fits += trials
            log_weights += list(np.log(evidence + 1e-300) - criterion / 2)
    return Average(fits, softmax(log_weights))


def _fit(
    points: Floats, errors: Floats, leading: Floats, corrections: Floats, label: tuple[float, ...], left_out: int
) -> Fit:
    count, terms = leading.shape
    design, inverse = solver(leading, corrections, errors)
    parameters = inverse[:, :count] @ (points / errors[:, None])
    residuals = design @ parameters[:, 0]
    residuals[:count] -= points[:, 0] / errors
    return Fit(
        corrections=label,
        left_out=left_out,
        parameters=parameters[:terms],
        variances=np.sum(inverse[:terms] ** 2, axis=1),
        chi_square=float(residuals @ residuals),
        degrees_of_freedom=count - terms,
        free_parameters=float(np.sum(design[:count] * inverse[:, :count].T)),
        log_volume=2 * float(np.sum(np.log(np.abs(np.diag(np.linalg.qr(design, mode="r")))))),
    )
