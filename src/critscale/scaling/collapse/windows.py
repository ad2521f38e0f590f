"""A collapse whose error includes the choice of window and of corrections."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logsumexp, softmax

from critscale.arrays import Array, Floats
from critscale.scaling.collapse.fit import MISFITS, SHARES, Fit, Scales, fit_collapse
from critscale.scaling.collapse.forms import CENTRE, KAPPA, PowerLaw
from critscale.scaling.collapse.points import Points
from critscale.stats.averaging import combined
from critscale.stats.estimate import Estimate

WINDOWS = (0.7, 1.4, 2.8, 5.6, 11, 22, 45, np.inf)
"""The largest abs(X) of each."""
MOST_WINDOWS, FEWEST_POINTS, FARTHEST = 4, 18, 3.0
"""The last bounds the distance from the centre, in widths of the microscopic size's critical region."""
BACKGROUND_CHANCE, LOGARITHM_CHANCE = 0.2, 0.02
DRIFT_ODDS = 0.3
"""The prior odds of a logarithm, in judging whether an exponent drifts."""
APART = 2.5
"""A wider window is used only while its result lies within this many errors of every narrower one's."""


@dataclass(frozen=True)
class Collapse:
    estimates: tuple[Estimate, Estimate, Estimate]
    """The centre, the power and kappa."""
    fit: Fit
    """The likeliest one."""
    drift: Floats
    """How far each of them would move if it drifted as a logarithm, as far as the data allow that."""
    background: float
    """How probable a background is."""

    @property
    def centre(self) -> Estimate:
        return self.estimates[CENTRE]

    @property
    def scatter(self) -> float:
        """The points' scatter, in units of the errors that they came with; 1 where that is no surprise."""
        points = self.fit.model.points
        return float(self.fit.scales.scatter * points.independent * points.enlarged)

    @property
    def parameters(self) -> Floats:
        return np.array([estimate.value for estimate in self.estimates])


def averaged(fits: Sequence[tuple[Fit, float]]) -> Collapse:
    """Over fits of the same points, each with its probability, and over their corrections and misfits."""
    rows = []
    for fit, chance in fits:
        omegas = fit.model.form.omegas
        nearest = MISFITS.index(fit.scales.misfit)
        misfits = MISFITS[max(0, nearest - 1) : nearest + 2]
        for omega, share, misfit, logarithms in itertools.product(omegas, SHARES, misfits, (False, True)):
            scales = replace(fit.scales, omega=omega, share=share, misfit=misfit, logarithms=logarithms)
            solution = fit.model.solve(scales)
            prior = chance * omegas[omega] * SHARES[share] * (LOGARITHM_CHANCE if logarithms else 1)
            rows.append(
                (fit, logarithms, solution.log_evidence + np.log(prior), *fit.model.moments(solution, scales.scatter))
            )
    made, slow, log_weights, values, responses, variances = zip(*rows, strict=True)
    weights = softmax(log_weights)
    centre, power, kappa = (
        combined(weights, *(np.array(part)[:, n] for part in (values, responses, variances))) for n in range(3)
    )
    background = weights @ [fit.model.form.background for fit in made]
    # The logarithms' small chance keeps them from widening every fit. Where the data lean their way, that counts more.
    slow, logs, table = np.array(slow), np.array(log_weights), np.array(values)
    odds = logsumexp(logs[slow]) - logsumexp(logs[~slow]) + np.log(DRIFT_ODDS / LOGARITHM_CHANCE)
    drift = np.sqrt(expit(odds)) * np.abs(softmax(logs[slow]) @ table[slow] - weights @ table)
    return Collapse((centre, power, kappa), made[np.argmax(weights)], drift, background)


def windows(points: Points, form: PowerLaw, parameters: Floats) -> Iterator[Points]:
    """From the inside out: those with enough points of enough sizes, and clearly more than the one before."""
    distance, before = np.abs(form.variable(points, parameters)), 0
    scaling = np.abs(form.distance(points, parameters)) < FARTHEST
    for rows in [*(scaling & (distance <= reach) for reach in WINDOWS), distance >= 0]:
        counts = np.unique(points.size[rows], return_counts=True)[1]
        enough = rows.sum() >= FEWEST_POINTS and np.sum(counts >= 3) >= min(3, len(points.sizes))
        if (enough and rows.sum() > 1.25 * before and (not before or scaling[rows].all())) or (
            rows.all() and not before
        ):
            before = rows.sum()
            yield points[rows]


def collapse_outward(points: Points, form: PowerLaw, start: Floats, free: Array) -> Collapse | None:
    """Widen the window while the results agree, so that no far point can move or veto them. None if no fit settles."""
    found: list[Collapse] = []
    chances = {False: 1 - BACKGROUND_CHANCE, True: BACKGROUND_CHANCE} if KAPPA in free or start[KAPPA] else {False: 1}
    scales, doubt = Scales(), np.zeros(3)
    for window in itertools.islice(windows(points, form, start), MOST_WINDOWS):
        fits = [(fit_collapse(window, replace(form, background=b), start, free, scales), p) for b, p in chances.items()]
        if not (fits := [entry for entry in fits if entry[0].settled]):
            continue
        wider = averaged(fits)
        if any(_apart(inner, wider, free) > APART for inner in found):
            doubt = np.abs(wider.parameters - found[0].parameters) / APART * (len(found) == 1)
            break
        found.append(wider)
        scales = wider.fit.scales
    if not found:
        return None
    centre, power, kappa = (_mixed([entry.estimates[n] for entry in found], doubt[n]) for n in range(3))
    best = min(reversed(found), key=lambda entry: entry.centre.error)
    return replace(best, estimates=(centre, power, kappa), drift=found[-1].drift)


def _apart(inner: Collapse, outer: Collapse, free: Array) -> float:
    pairs = [(inner.estimates[n], outer.estimates[n]) for n in free]
    return max((abs(a.value - b.value) / max(a.error, b.error) for a, b in pairs), default=0.0)


def _mixed(estimates: Sequence[Estimate], doubt: float) -> Estimate:
    """Nested windows share most of their noise. `doubt` is for a lone window that the next one contradicts."""
    values, noises, errors = np.array([(entry.value, entry.statistical, entry.error) for entry in estimates]).T
    return combined(softmax(-4 * np.log(errors + 1e-300)), values, noises[:, None], errors**2 + doubt**2)
