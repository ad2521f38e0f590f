"""Learning each size's threshold, from fresh samples or from users' own."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from critscale.arrays import Floats
from critscale.classifiers.threshold import Density, balance_point
from critscale.data.roles import Columns
from critscale.data.samples import Samples
from critscale.data.series import Data, read_series
from critscale.errors import CritscaleError
from critscale.sampling.device import Cpu
from critscale.scaling.curves import ABS_M, Curve, variance_of_abs_m
from critscale.stats.replicates import replicate
from critscale.stats.tally import NODES
from critscale.study.budget import Budget
from critscale.study.ledger import Ledger
from critscale.study.observables import moments, tally_of
from critscale.study.planner import Planner
from critscale.study.runner import Runner
from critscale.study.screening import screen
from critscale.study.search import Search
from critscale.study.study import Progress
from critscale.study.workers import open_workers
from critscale.systems.system import System

WIDTHS_SAMPLED, WIDTHS_SUPPLIED = 1.0, 3.0
"""The window's half, in widths of the transition. Supplied samples are fewer, and need more temperatures."""
MOMENTS = 3
MOST_SIZES = 8
FEWEST_SITES = 200
"""Below this the values of m lie too far apart to place a threshold between them."""


@dataclass(frozen=True)
class Learned:
    size: int
    window: tuple[float, float]
    threshold: Floats
    """With replicates."""


@dataclass(frozen=True)
class MomentsAndDensity:
    density: Density

    def __call__(self, abs_m: Floats) -> Floats:
        return np.concatenate([moments(abs_m), self.density(abs_m)], axis=-1)


def learn_from_system(
    system: System, tc: float, sizes: list[int] | None, window: tuple[float, float] | None, budget: Budget,
    seed: int, workers: int | None, progress: Progress | None,
) -> list[Learned]:  # fmt: skip
    """Samples at a few temperatures are reweighted into an even spread over the window."""
    if system.only_size:
        raise CritscaleError(f"{system.name} has one size, and an exponent needs two; train on a family of systems.")
    with open_workers(workers, None, None) as pool:
        runner = Runner(system, seed, Cpu(), pool)
        search, ledger = Search(runner), Ledger(system.sites)
        planner = Planner(runner, ledger, search.ledger)
        for size in sizes or ():
            system.check(size, pool.count)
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
            low, high = window or _around(tc, 0.9 * WIDTHS_SAMPLED * width)
            places[size] = search.spread_over(size, low, high) if window else [low, tc, high]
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
        low, high = window or _around(tc, WIDTHS_SAMPLED * _shape(curve, tc)[2])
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


def _around(tc: float, half: float) -> tuple[float, float]:
    half = min(half, tc / 2)
    return float(tc - half), float(tc + half)


def _integral(curve: Curve, low: float, high: float) -> Floats | None:
    """The density of abs(m), integrated over temperature."""
    nodes, weights = np.polynomial.legendre.leggauss(40)
    temperatures = low + (high - low) * (nodes + 1) / 2
    if not curve.covers(temperatures).all():
        return None
    return (high - low) * np.tensordot(weights, curve.read(temperatures).means[..., MOMENTS:], axes=1)


def learn_from_data(
    data: Data, columns: Columns, dim: int | None, temperatures: str | Path | None, tc: float,
    sizes: list[int] | None, window: tuple[float, float] | None,
) -> tuple[str, int | None, list[Learned]]:  # fmt: skip
    """The data's name, their dimension and the thresholds. Each temperature stands for the interval around it."""
    dataset = read_series(data, columns, dim, temperatures)
    if missing := sorted(set(sizes or ()) - set(dataset.sizes)):
        raise CritscaleError(f"The data have no size {missing[0]}; choose from {', '.join(map(str, dataset.sizes))}.")
    points = screen(dataset).points
    learned = []
    for size in sizes or dataset.sizes:
        series = [
            Samples(size, chains[0].sites, chains[0].temperature, np.hstack([chain.m for chain in chains]), None)
            for chains in points
            if chains[0].size == size
        ]
        if sum(s.temperature < tc for s in series) > 1 and sum(s.temperature > tc for s in series) > 1:
            learned += _learn_size(series, tc, window)
    return dataset.name, dataset.dimension, learned


def _learn_size(series: list[Samples], tc: float, window: tuple[float, float] | None) -> list[Learned]:
    grid = np.array([samples.temperature for samples in series])
    means, deviations = (np.array([moment(np.abs(s.m)) for s in series]) for moment in (np.mean, np.std))
    near = np.argsort(np.abs(grid - tc))
    near = near[
        : max(4, int(np.argmax(np.abs(means[near] - np.interp(tc, grid, means)) > deviations[near[:4]].mean())))
    ]
    slope, centre = np.polyfit(grid[near] - tc, means[near], 1)
    deviation = float(deviations[near].mean())
    if slope >= 0:
        return []
    half = min(-WIDTHS_SUPPLIED * deviation / slope, tc - grid[0], grid[-1] - tc)
    low, high = window or _around(tc, max(half, np.abs(grid[near[:4]] - tc).max()))
    density = Density(max(0, centre - 4 * deviation), min(centre + 4 * deviation, 1), series[0].sites)
    edges = np.r_[grid[0], (grid[1:] + grid[:-1]) / 2, grid[-1]]
    weights = np.diff([np.clip(edges, low, tc), np.clip(edges, tc, high)])
    used = np.flatnonzero(weights.any(axis=0))
    parts = [tally_of(series[n], density, blocks=(10, 64)).means() for n in used]
    middle = len(NODES) // 2
    densities = [
        replicate(mean[middle], shares[:, middle], (series[0].size, int(n)))
        for n, (mean, shares) in zip(used, parts, strict=True)
    ]
    ordered, disordered = np.tensordot(weights[:, used], densities, axes=1)
    threshold = balance_point(density.centres, ordered, disordered, near=6)
    return [] if threshold is None else [Learned(series[0].size, (low, high), threshold)]
