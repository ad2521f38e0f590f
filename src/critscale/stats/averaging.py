"""One estimate from many fits, so that the choice of fit is part of the error.

Every fit is linear: one point for each size, some leading terms, and correction terms whose amplitudes have
wide Gaussian priors. The fits differ in their corrections and in how many small sizes they leave out. They are
averaged with Akaike weights, with a penalty for each point left out (Jay and Neil 2021).
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, logsumexp, softmax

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
class Average:
    """The fits run along the first axis of each array."""

    weights: Floats
    parameters: Floats
    """(fits, leading terms, 1 + replicates)"""
    variances: Floats
    """(fits, leading terms), with what the priors leave open and any excess of chi^2."""
    p_value: float
    """Of the fit that agrees best with its points."""
    log_evidence: float
    """How probable these corrections make all the points, up to a constant."""

    def replicates(self, term: int = 0) -> Floats:
        return self.weights @ self.parameters[:, term]

    def estimate(self, term: int = 0) -> Estimate:
        values = self.parameters[:, term]
        responses = (values[:, 1:] - values[:, :1]) / np.sqrt(values.shape[1] - 1)
        return combined(self.weights, values[:, 0], responses, self.variances[:, term])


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

    Each column of `corrections` is one prior standard deviation of its term. Leading axes hold separate fits.
    """
    fits, terms, columns = corrections.shape[:-2], leading.shape[1], leading.shape[1] + corrections.shape[-1]
    design = np.concatenate([np.broadcast_to(leading, (*fits, *leading.shape)), corrections], -1) / errors[..., None]
    design = np.concatenate([design, np.broadcast_to(np.eye(columns)[terms:], (*fits, columns - terms, columns))], -2)
    norms = np.linalg.norm(design, axis=-2, keepdims=True) + 1e-300
    return design, np.linalg.pinv(design / norms) / norms.mT


def average_fits(
    points: Floats, leading: Floats, choices: Mapping[tuple[float, ...], Floats], known: Floats | None = None
) -> Average:
    """Fit `points`, (sizes, 1 + replicates) from small to large, with each choice of correction columns.

    `known` has further columns for every fit, whose priors are never narrowed.
    """
    count, terms = leading.shape
    known = np.empty((count, 0)) if known is None else known
    widest = max(columns.shape[1] for columns in choices.values())
    variants = [
        (np.column_stack([share * columns, np.zeros((count, widest - columns.shape[1])), known]), left_out)
        for label, columns in choices.items()
        for left_out in range(max(1, count - terms - len(label)))
        for share in PRIOR_SHARES
    ]
    corrections, left_out = (np.array(part) for part in zip(*variants, strict=True))
    errors = np.where(np.arange(count) < left_out[:, None], np.inf, spread(points))
    design, inverse = solver(leading, corrections, errors)
    parameters = (inverse[..., :count] / errors[:, None]) @ points
    residuals = (design @ parameters[..., :1])[..., 0]
    residuals[:, :count] -= points[:, 0] / errors
    chi_square, freedom = np.sum(residuals**2, axis=1), np.maximum(count - left_out - terms, 1)
    p_values = chdtrc(freedom, chi_square)
    variances = (
        np.sum(inverse[:, :terms] ** 2, axis=2) * np.where(p_values < POOR_FIT, chi_square / freedom, 1)[:, None]
    )
    # A term that its prior pins down counts for less than one parameter.
    free_parameters = np.sum(design[:, :count] * inverse[..., :count].mT, axis=(1, 2))
    diagonals = np.abs(np.diagonal(np.linalg.qr(design, mode="r"), axis1=1, axis2=2))
    log_evidence = -chi_square / 2 - np.log(diagonals + 1e-300).sum(axis=1)
    shares = softmax(log_evidence.reshape(-1, len(PRIOR_SHARES)), axis=1)
    criteria = (chi_square + 2 * free_parameters + LEFT_OUT_PENALTY * left_out).reshape(shares.shape)
    weights = softmax(-np.sum(shares * criteria, axis=1) / 2)[:, None] * shares
    whole = log_evidence[left_out == 0]
    return Average(
        weights.ravel(),
        parameters[:, :terms],
        variances,
        float(p_values.max()),
        float(logsumexp(whole, b=1 / len(whole))),
    )
