"""Training on the Landau free energy f = t m^2 + m^4, by quadrature. Tc is 1, so t = T - 1."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import logsumexp

from critscale.arrays import Floats
from critscale.errors import CritscaleError

FAR = 120.0
"""Beyond this value of abs(t) sqrt(N), no weight is left near the threshold."""
POINTS = 6001


def landau_threshold(sites: int, window: tuple[float, float]) -> float:
    """The abs(m) at which A = B, where the cross entropy of a step is least."""
    root = np.sqrt(sites)
    x = np.linspace(0, 12, POINTS)  # m N^(1/4)
    trapezoid = np.r_[0.5, np.ones(POINTS - 1)]
    nodes, weights = np.polynomial.legendre.leggauss(200)

    def phase(edge: float) -> tuple[Floats, Floats]:
        """t sqrt(N) across one phase, and each value's quadrature weight over its partition function."""
        end = np.clip((edge - 1) * root, -FAR, FAR)
        t = end * (nodes + 1) / 2
        return t, np.log(weights * abs(end)) - logsumexp(-np.outer(t, x**2) - x**4, b=trapezoid, axis=1)

    ordered, disordered = phase(window[0]), phase(window[1])

    def log_odds(at: float) -> float:
        return logsumexp(ordered[1] - ordered[0] * at**2) - logsumexp(disordered[1] - disordered[0] * at**2)

    if not log_odds(0) < 0 < log_odds(x[-1]):
        raise CritscaleError(f"One phase outweighs the other at every m for N = {sites}; centre the window on 1.")
    return float(brentq(log_odds, 0, x[-1], xtol=1e-14) / np.sqrt(root))
