"""Universality classes: their exponents, and the corrections to scaling that fits must allow for."""

import math
from dataclasses import dataclass, replace

import numpy as np

from critscale.arrays import Floats

LEADING_PRIOR = 0.3
FURTHER_PRIOR = 0.6
"""Prior standard deviations of the leading and of any further correction, at the microscopic length."""
SLOPE_PRIOR, WINDOW_PRIOR = 1.2, 0.2
"""Likewise of the analytic corrections to a slope in T, and to a threshold learned in a window of T."""
MICROSCOPIC_SIDE = 3
MICROSCOPIC_SITES = 120

Corrections = tuple[tuple[float, ...], ...]
"""Alternative sets of correction exponents, each with its leading one first."""


@dataclass(frozen=True)
class Universality:
    name: str
    nu: float
    beta_over_nu: float
    corrections: Corrections
    rivals: tuple[float, ...] = ()
    """Corrections to amplitudes that are known to be there, and so alike that they can cancel at small sizes."""


ISING_2D = Universality("2D Ising", 1.0, 0.125, ((1.75,), (1.75, 2.0), (1.75, 3.5)))
ISING_3D = Universality("3D Ising", 0.629971, 0.518149, ((0.8297,), (0.8297, 1.6594), (0.8297, 2.0)))
MEAN_FIELD = Universality("mean field", 2.0, 0.25, ((0.5,), (0.5, 1.0)))
UNKNOWN_CORRECTIONS: Corrections = ((0.1, 0.5), (0.2, 0.4), (0.2, 1.0), (0.1, 0.5, 2.0))
"""Slow enough to stand in for logarithms."""


@dataclass(frozen=True)
class Scaling:
    """How a family of systems is expected to scale. Exponents are powers of the length: L, or else N."""

    dimension: int | None
    universality: Universality | None

    @property
    def in_sites(self) -> bool:
        return self.dimension is None or self.dimension > 4

    @property
    def symbol(self) -> str:
        return "N" if self.in_sites else "L"

    @property
    def size_symbol(self) -> str:
        return "N" if self.dimension is None else "L"

    @property
    def corrections(self) -> Corrections:
        return self.universality.corrections if self.universality else UNKNOWN_CORRECTIONS

    def length(self, size: float) -> float:
        return float(size) ** (self.dimension if self.dimension and self.in_sites else 1)

    def rival_terms(self, lengths: Floats) -> Floats:
        """Their priors never narrow, since a flat run of small sizes is no evidence against them."""
        rivals = self.universality.rivals if self.universality else ()
        return LEADING_PRIOR * (np.asarray(lengths)[:, None] / MICROSCOPIC_SITES) ** np.negative(rivals)

    def correction_terms(
        self, lengths: Floats, also: tuple[float, float] | None = None
    ) -> dict[tuple[float, ...], Floats]:
        """For each set of corrections, one prior standard deviation of each term at these lengths.

        `also` is the exponent and the prior of an analytic correction, which every set gets.
        """
        relative = np.asarray(lengths)[:, None] / (MICROSCOPIC_SITES if self.in_sites else MICROSCOPIC_SIDE)
        extra = [] if also is None else [also[1] * relative ** -also[0]]
        return {
            powers: np.hstack(
                [LEADING_PRIOR * relative ** -powers[0], FURTHER_PRIOR * relative ** np.negative(powers[1:]), *extra]
            )
            for powers in self.corrections
        }


def expected_scaling(dimension: int | None, degree_exponent: float = math.inf) -> Scaling:
    """The class that the Ising model has in this dimension, or on graphs with this tail of degrees.

    There is none in one dimension, in four (logarithms), or for gamma <= 5 (the hubs change the exponents).
    """
    if dimension is None:
        slowest = (degree_exponent - 5) / 4  # hubs saturate, which takes them out of the m^4 term
    elif dimension > 4:
        slowest = (dimension - 4) / (2 * dimension)
    else:
        return Scaling(dimension, {2: ISING_2D, 3: ISING_3D}.get(dimension))
    if slowest <= 0:
        return Scaling(dimension, None)
    if slowest >= 0.5:
        return Scaling(dimension, MEAN_FIELD)
    twice = round(2 * slowest, 6)
    if slowest >= 0.3:
        corrections: Corrections = ((slowest,), (slowest, 0.5), (slowest, twice), (slowest, 1.0))
    else:  # so slow a term never stands alone
        corrections = ((slowest, 0.5), (slowest, 0.5, 1.0), (slowest, twice, 0.5))
    return Scaling(dimension, replace(MEAN_FIELD, corrections=corrections, rivals=(slowest, 0.5)))
