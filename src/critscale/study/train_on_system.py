"""Learning each size's threshold, from fresh samples of a system."""

import math
from dataclasses import dataclass

import numpy as np

from critscale.arrays import Floats
from critscale.classifiers.threshold import Density, Learned, balance_point, window_around
from critscale.errors import CritscaleError
from critscale.sampling.device import Cpu
from critscale.scaling.curves import ABS_M, Curve, variance_of_abs_m
from critscale.study.budget import Budget
from critscale.study.ledger import Ledger
from critscale.study.observables import moments
from critscale.study.planner import Planner
from critscale.study.runner import Runner
from critscale.study.search import Search
from critscale.study.study import Progress
from critscale.study.workers import open_workers
from critscale.systems.system import System

WIDTHS = 1.0
"""The window's half, in widths of the transition."""
MOMENTS = 3
MOST_SIZES = 8
FEWEST_SITES = 200
"""Below this the values of m lie too far apart to place a threshold between them."""


@dataclass(frozen=True)
class MomentsAndDensity:
    density: Density

    def __call__(self, abs_m: Floats) -> Floats:
        return np.concatenate([moments(abs_m), self.density(abs_m)], axis=-1)


def learn_from_system(
    system: System, tc: float, sizes: list[int] | None, window: tuple[float, float] | None, budget: Budget,
    seed: int, workers: int | None, scheduler: str | None, progress: Progress | None,
) -> list[Learned]:  # fmt: skip
    """Samples at a few temperatures are reweighted into an even spread over the window."""
    if system.only_size:
        raise CritscaleError(f"{system.name} has one size, and an exponent needs two; train on a family of systems.")
    with open_workers(workers, None, scheduler) as pool:
        runner = Runner(system, seed, Cpu(), pool)
        search, ledger = Search(runner), Ledger(system.sites)
        planner = Planner(runner, ledger, search.ledger)
        for size in sizes or ():
            system.check(size, pool.local)
        if sizes is None:
            ladder = [size for size in system.ladder() if system.sites(size) >= FEWEST_SITES and runner.usable(size)]
            affordable = sum(planner.least_work(size) < 0.015 * budget.left * pool.count for size in ladder)
            sizes = ladder[: max(3, affordable)][-MOST_SIZES:]
        elif (needed := 2 * planner.least_work(sizes[-1])) > max(2, budget.left):
            raise CritscaleError(
                f"Size {sizes[-1]} needs about {2 * needed:.0f} s; allow that much time, or choose smaller sizes."
            )
        if progress:
            progress(lambda: budget.progress(None), f"Training at sizes {sizes[0]} to {sizes[-1]}")
        places, observables = {}, {}
        for size in sizes:
            search.cover(size, tc)
            centre, deviation, width = _shape(search.ledger.curve(size), tc)
            low, high = window or window_around(tc, 0.9 * WIDTHS * width)
            places[size] = search.spread_over(size, low, high)
            reach = (4 if window else 1.5) * deviation
            observables[size] = MomentsAndDensity(
                Density(max(0, centre - reach), min(centre + reach, 1), system.sites(size))
            )
        # Each size's threshold has the same noise per sample; larger sizes get more work, but fewer samples.
        shares = {size: math.sqrt(planner.work_per_sample(size)) for size in sizes}
        work: float | None = sum(map(planner.least_work, sizes)) / 2
        while work:
            unit = work / sum(shares.values())
            planned = planner.round(
                {(size, t): unit * shares[size] / len(places[size]) for size in sizes for t in places[size]}
            )
            if runner.run(planned, ledger, observables.__getitem__, budget.deadline if ledger.sizes else math.inf):
                break
            work = budget.next_work(planner.total_done(), None, runner.rate or pool.count)
    learned = []
    for curve in ledger.curves():
        low, high = window or window_around(tc, WIDTHS * _shape(curve, tc)[2])
        phases = [_integral(curve, *ends) for ends in ((low, tc), (tc, high))]
        if phases[0] is not None and phases[1] is not None:
            threshold = balance_point(observables[curve.size].density.centres, phases[0], phases[1])
            learned += [] if threshold is None else [Learned(curve.size, (low, high), threshold)]
    return learned


def _shape(curve: Curve, tc: float) -> tuple[float, float, float]:
    """At Tc: the mean of abs(m), its standard deviation, and the change of T that moves the one by the other."""
    if not curve.covers(tc) or not (reading := curve.read(tc)).derivatives[0, ABS_M] < 0:
        raise CritscaleError(f"Size {curve.size} shows no transition near T = {tc:g}; check --tc with critscale tc.")
    deviation = math.sqrt(reading.value(variance_of_abs_m)[0])
    return reading.means[0, ABS_M], deviation, -deviation / reading.derivatives[0, ABS_M]


def _integral(curve: Curve, low: float, high: float) -> Floats | None:
    """The density of abs(m), integrated over temperature."""
    nodes, weights = np.polynomial.legendre.leggauss(40)
    temperatures = low + (high - low) * (nodes + 1) / 2
    if not curve.covers(temperatures).all():
        return None
    return (high - low) * np.tensordot(weights, curve.read(temperatures).means[..., MOMENTS:], axes=1)
