"""A collapse whose error includes the choice of window, smallest size and corrections."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtr, chdtrc, softmax

from critscale.arrays import Array, Floats
from critscale.scaling.collapse_fit import (
    BEND,
    CENTRE,
    FACTOR,
    KAPPA,
    OFFSET,
    PARAMETERS,
    POWER,
    SHIFT,
    STRETCH,
    TILT,
    CollapseFit,
    Frame,
    fit_collapse,
)
from critscale.scaling.collapse_start import Critical, first_collapse
from critscale.scaling.points import Points
from critscale.stats.averaging import combined
from critscale.stats.estimate import Estimate

WINDOWS = (1.0, 0.7, 0.45, 0.28)
"""Shares of the points, from the centre outward."""
SMALLEST_SIZES = 5
DEGREES = (2, 3, 4, 5, 6, 8, 10, 12, 15)
CORRECTIONS = ((FACTOR,), (SHIFT,), (FACTOR, SHIFT), (FACTOR, SHIFT, STRETCH, OFFSET))
FEWEST_POINTS = 12
HOPELESS = 12.0
"""A subset whose criterion is this far behind the best, with all corrections, is not fitted further."""
SURPRISING = 1e-3


@dataclass(frozen=True)
class Collapse:
    centre: Estimate
    power: Estimate
    kappa: Estimate
    scatter: float
    """The points' scatter, in units of the errors they came with; 1 where that is no surprise."""
    used: Array
    """The points of the subset with the largest weight."""


@dataclass(frozen=True)
class Subset:
    rows: Array
    points: Points
    degree: int
    richest: CollapseFit


@dataclass(frozen=True)
class Fitter:
    points: Points
    frame: Frame
    start: Floats
    fixed: Critical
    omegas: tuple[float, ...]

    def fit(
        self, points: Points, terms: tuple[int, ...], omega: float, degree: int, start: Floats
    ) -> CollapseFit | None:
        wanted = [index for index, value in enumerate(self.fixed) if value is None]
        # A quantity with no dimension is constant along a line of fixed X, so it has no analytic factor.
        free = np.array([*wanted, BEND, *[TILT] * (self.fixed.kappa != 0), *terms])
        kept = np.isin(np.arange(PARAMETERS), [CENTRE, POWER, KAPPA, *free])
        return fit_collapse(points, self.frame, start * kept, free, omega, degree)

    def subsets(self) -> Iterator[Subset]:
        """Each with the degree that suits it, fitted with every correction."""
        sizes, distance = np.unique(self.points.size), np.abs(self.frame.scaled_x(self.points, self.start))
        seen = set()
        for smallest in sizes[np.unique(np.linspace(0, max(0, len(sizes) - 3), SMALLEST_SIZES).round().astype(int))]:
            large = self.points.size >= smallest
            for share in WINDOWS:
                rows = np.flatnonzero(large & (distance <= np.quantile(distance[large], share)))
                counts = [np.sum(self.points.size[rows] == size) for size in sizes[-2:]]
                whole = len(rows) == len(self.points)
                if rows.tobytes() not in seen and (whole or (len(rows) >= FEWEST_POINTS and min(counts) >= 3)):
                    seen.add(rows.tobytes())
                    yield from self._with_best_degree(rows)

    def _with_best_degree(self, rows: Array) -> list[Subset]:
        best: list[Subset] = []
        points, worse = self.points[rows], 0
        for degree in (degree for degree in DEGREES if degree <= max(2, len(rows) // 2 - 2)):
            if degree < 4 and len(rows) > 30:
                continue
            fit = self.fit(points, CORRECTIONS[-1], self.omegas[len(self.omegas) // 2], degree, self.start)
            if fit and (not best or fit.criterion < best[0].richest.criterion):
                best, worse = [Subset(rows, points, degree, fit)], 0
            elif best and (worse := worse + 1) == 2:
                break
        return best

    def penalty(self, subset: Subset) -> float:
        """Points that are left out cost what they would add to chi^2 if they fitted, plus one standard deviation."""
        left_out = len(self.points) - len(subset.rows)
        return left_out + np.sqrt(2 * left_out)


def collapse_points(
    points: Points, fixed: Critical, micro: float, omegas: tuple[float, ...], weighed: bool
) -> Collapse | None:
    """`weighed` is False where the errors are placeholders. None if no fit converges."""
    guess = first_collapse(points, fixed)
    if guess is None:
        return None
    start = np.r_[guess, np.zeros(PARAMETERS - len(guess))]
    fitter = Fitter(points, _frame(points, start, micro), start, fixed, omegas)
    if not (subsets := list(fitter.subsets())):
        return None
    # Second pass: windows around a fitted centre, and errors on the scale of the scatter.
    scatter = _scatter(subsets, weighed)
    start[:BEND] = min(subsets, key=lambda s: s.richest.criterion / scatter**2 + fitter.penalty(s)).richest.parameters[
        :BEND
    ]
    frame = _frame(points, start, micro)
    if scatter < 1 and weighed:  # points that are smoother than their errors share them with their neighbours
        points = replace(points, independent=max(scatter, 0.03), position=np.arcsinh(frame.scaled_x(points, start)))
    else:
        points = replace(points, error=points.error * scatter)
    fitter = Fitter(points, frame, start, fixed, omegas)
    if not (subsets := list(fitter.subsets())):
        return None
    lead = min(subset.richest.criterion + fitter.penalty(subset) for subset in subsets)
    fits, log_weights = [], []
    for subset in (s for s in subsets if s.richest.criterion + fitter.penalty(s) < lead + HOPELESS):
        choices = [((), 1.0, 1.0)] + [(terms, omega, 1 / len(omegas)) for terms in CORRECTIONS for omega in omegas]
        for terms, omega, share in choices:
            if fit := fitter.fit(subset.points, terms, omega, subset.degree, subset.richest.parameters):
                fits.append((subset, fit))
                log_weights.append(np.log(share) - (fit.criterion + fitter.penalty(subset)) / 2)
    if not fits:
        return None
    weights = softmax(log_weights)
    responses = np.zeros((len(fits), BEND, len(points)))
    for response, (subset, fit) in zip(responses, fits, strict=True):
        response[:, subset.rows] = fit.response
    if points.position is not None:
        responses = np.concatenate([responses[..., rows] @ root for rows, root in points.noise_roots()], axis=-1)
    values, variances = np.array([(fit.parameters[:BEND], fit.variances) for _, fit in fits]).transpose(1, 2, 0)
    centre, power, kappa = (combined(weights, values[n], responses[:, n], variances[n]) for n in range(BEND))
    return Collapse(centre, power, kappa, scatter, fits[int(np.argmax(weights))][0].rows)


def _frame(points: Points, start: Floats, micro: float) -> Frame:
    """The width is the change in x over which the steepest part of the rescaled data would cover half its height."""
    reference = float(np.exp(np.log(points.size).mean()))
    x = Frame(reference, micro, 1.0, 1.0).scaled_x(points, start)
    y = points.y * (points.size / reference) ** start[KAPPA]
    near = np.abs(x) <= np.quantile(np.abs(x), 0.7)
    height, order = float(np.ptp(y[near])) or 1.0, np.argsort(x[near])
    groups = np.array(
        [(x[near][part].mean(), y[near][part].mean()) for part in np.array_split(order, min(7, len(order)))]
    )
    rises, runs = np.abs(np.diff(groups[:, 1])), np.diff(groups[:, 0])
    steepest = np.max(rises / np.maximum(runs, np.ptp(x[near]) / 30))
    return Frame(reference, micro, float(height / steepest / 2 if steepest else np.ptp(x)), height)


def _scatter(subsets: list[Subset], weighed: bool) -> float:
    """From the subset that most clearly allows a small scatter, since a poor scaling form can only add to it."""
    fits = [subset.richest for subset in subsets]
    best = min(
        fits,
        key=lambda f: f.chi_square / max(f.degrees_of_freedom, 1) * np.exp(3 / max(f.degrees_of_freedom, 0.5) ** 0.5),
    )
    dof = max(best.degrees_of_freedom, 1)
    scatter = float(np.sqrt(best.chi_square / dof)) + 1e-9
    too_small = chdtrc(dof, best.chi_square) < 10 * SURPRISING
    too_large = chdtr(dof, best.chi_square) < SURPRISING and scatter < 0.45
    return scatter if too_small or too_large or not weighed else 1.0
