"""One least-squares collapse: a polynomial scaling function, with corrections to scaling.

    y = size^-kappa [(1 + a z + d t) f(X) + b z h],    X = X0 (1 + s z + c t) + u z,

where X0 = (x - centre) size^power / width, z = (size / micro)^-omega, t = X0 (size / micro)^-power, and h is the
height of the data. The terms in t are analytic corrections. All amplitudes have Gaussian priors.
"""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial import chebyshev

from critscale.arrays import Array, Floats
from critscale.scaling.points import Points

CENTRE, POWER, KAPPA, BEND, TILT, FACTOR, SHIFT, STRETCH, OFFSET = range(9)
"""The parameters: the three wanted, then c, d, a, u, s and b."""
PARAMETERS = 9
PRIORS = np.array([np.inf, np.inf, np.inf, 0.5, 0.5, 1.0, 1.0, 1.0, 0.5])
STEPS = 30


@dataclass(frozen=True)
class Frame:
    """The units, which stay fixed during a fit. Sizes are measured in `reference`."""

    reference: float
    micro: float
    width: float
    height: float

    def scaled_x(self, points: Points, parameters: Floats) -> Floats:
        return (points.x - parameters[CENTRE]) * (points.size / self.reference) ** parameters[POWER] / self.width


@dataclass(frozen=True)
class CollapseFit:
    parameters: Floats
    variances: Floats
    response: Floats
    """(3, points): how the wanted parameters follow each point's deviation, in units of its error."""
    chi_square: float
    free_parameters: float
    points: int

    @property
    def degrees_of_freedom(self) -> float:
        return self.points - self.free_parameters

    @property
    def criterion(self) -> float:
        return self.chi_square + 2 * self.free_parameters


def fit_collapse(
    points: Points, frame: Frame, start: Floats, free: Array, omega: float, degree: int
) -> CollapseFit | None:
    """Gauss-Newton in the `free` parameters, with the polynomial solved exactly at each step."""
    warped = np.arcsinh(frame.scaled_x(points, start))
    if len(points) < degree + 2 + np.sum(free < BEND) or np.ptp(warped) == 0:
        return None
    domain = (warped.max() + warped.min()) / 2, np.ptp(warped) / 2
    priors = np.diag(1 / PRIORS[free])
    parameters, step, last = start.copy(), np.zeros(PARAMETERS), np.inf
    for _ in range(STEPS):
        trial = parameters + step
        state = (
            _linearised(points, frame, trial, omega, degree, domain) if np.abs(trial[POWER:BEND]).max() < 12 else None
        )
        cost = np.inf if state is None else state[0] @ state[0] + np.sum((trial / PRIORS)[free] ** 2)
        if state is None or not cost < last + 1e-9:
            step /= 3
            continue
        parameters, last = trial, cost
        design = np.vstack([state[1][:, free], priors])
        norms = np.linalg.norm(design, axis=0) + 1e-300
        inverse = np.linalg.pinv(design / norms, rcond=1e-9) / norms[:, None]
        step = np.zeros(PARAMETERS)
        step[free] = inverse @ np.r_[state[0], -priors @ parameters[free]]
        if np.sum((design @ step[free]) ** 2) < 0.003:
            variances, response = np.zeros(PARAMETERS), np.zeros((PARAMETERS, len(points)))
            variances[free], response[free] = (np.sum(inverse**2, axis=1), points.mixed(inverse[:, : len(points)]))
            used = degree + 1 + float(np.sum(design[: len(points)] * inverse[:, : len(points)].T))
            return CollapseFit(parameters + step, variances[:BEND], response[:BEND], float(cost), used, len(points))
    return None


def _linearised(
    points: Points, frame: Frame, p: Floats, omega: float, degree: int, domain: tuple[float, float]
) -> tuple[Floats, Floats] | None:
    """The weighted residuals and their Jacobian, less what the polynomial can absorb."""
    logarithm = np.log(points.size / frame.reference)
    x0, z = frame.scaled_x(points, p), (points.size / frame.micro) ** -omega
    t = x0 * (points.size / frame.micro) ** -p[POWER]
    x = x0 * (1 + p[STRETCH] * z + p[BEND] * t) + p[SHIFT] * z
    weight = np.exp(-p[KAPPA] * logarithm) / points.error
    factor = weight * (1 + p[FACTOR] * z + p[TILT] * t)
    basis = chebyshev.chebvander((np.arcsinh(x) - domain[0]) / domain[1], degree)
    q, r = np.linalg.qr(points.whitened(basis * factor[:, None]))
    if not np.abs(np.diag(r)).min() > 1e-9 * np.abs(r[0, 0]):
        return None
    offset = weight * z * frame.height
    target = points.whitened(points.y / points.error - p[OFFSET] * offset)
    coefficients = np.linalg.solve(r, q.T @ target)
    f = basis @ coefficients
    slope = factor * (basis[:, :-1] @ chebyshev.chebder(coefficients)) / (domain[1] * np.hypot(1, x))
    along = slope * (1 + p[STRETCH] * z + 2 * p[BEND] * t)
    per_x = np.exp(p[POWER] * logarithm) / frame.width
    t_per_x = (frame.micro / frame.reference) ** p[POWER] / frame.width
    t_per_power = t * np.log(frame.micro / frame.reference)
    tilted = weight * f * p[TILT]
    jacobian = np.column_stack([
        -along * per_x - tilted * t_per_x,
        slope * x0 * ((1 + p[STRETCH] * z + p[BEND] * t) * logarithm + p[BEND] * t_per_power) + tilted * t_per_power,
        -logarithm * (factor * f + p[OFFSET] * offset),
        slope * x0 * t, weight * f * t, weight * f * z, slope * z, slope * x0 * z, offset,
    ])  # fmt: skip
    jacobian = points.whitened(jacobian)
    return target - q @ (q.T @ target), jacobian - q @ (q.T @ jacobian)
