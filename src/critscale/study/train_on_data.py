"""Learning each size's threshold from users' samples. Each temperature stands for the interval around it."""

import numpy as np

from critscale.classifiers.threshold import Density, Learned, balance_point, window_around
from critscale.data.samples import Samples
from critscale.data.series import Dataset
from critscale.errors import CritscaleError
from critscale.stats.replicates import replicate
from critscale.study.observables import SUPPLIED_BLOCKS, tally_of
from critscale.study.screening import screen

WIDTHS = 3.0
"""The window's half, in widths of the transition. Supplied samples are few, and need many temperatures."""
NEAREST = 4


def learn_from_data(
    dataset: Dataset, tc: float, sizes: list[int] | None, window: tuple[float, float] | None
) -> tuple[list[Learned], list[str]]:
    """The thresholds, and notes on what was done to the data."""
    if missing := sorted(set(sizes or ()) - set(dataset.sizes)):
        raise CritscaleError(f"The data have no size {missing[0]}; choose from {', '.join(map(str, dataset.sizes))}.")
    screened = screen(dataset)
    learned, notes = [], screened.notes + screened.warnings
    for size in sizes or dataset.sizes:
        series = [
            Samples(size, chains[0].sites, chains[0].temperature, np.hstack([chain.m for chain in chains]), None)
            for chains in screened.points
            if chains[0].size == size
        ]
        both_sides = sum(s.temperature < tc for s in series) > 1 and sum(s.temperature > tc for s in series) > 1
        if both_sides and (entry := _learn_size(series, tc, window)):
            learned.append(entry)
        else:
            notes.append(f"Size {size} gave no threshold. Add samples close to Tc, on both sides.")
    return learned, notes


def _learn_size(series: list[Samples], tc: float, window: tuple[float, float] | None) -> Learned | None:
    grid = np.array([samples.temperature for samples in series])
    means, deviations = (np.array([moment(np.abs(s.m)) for s in series]) for moment in (np.mean, np.std))
    order = np.argsort(np.abs(grid - tc))
    beyond = np.abs(means[order] - np.interp(tc, grid, means)) > deviations[order[:NEAREST]].mean()
    near = order[: max(NEAREST, int(np.argmax(beyond)))]  # where the mean is still about linear in T
    slope, centre = np.polyfit(grid[near] - tc, means[near], 1)
    deviation = float(deviations[near].mean())
    if slope >= 0:
        return None
    half = min(-WIDTHS * deviation / slope, tc - grid[0], grid[-1] - tc)
    low, high = window or window_around(tc, max(half, abs(grid[order[NEAREST - 1]] - tc)))
    density = Density(max(0, centre - 4 * deviation), min(centre + 4 * deviation, 1), series[0].sites)
    edges = np.r_[grid[0], (grid[1:] + grid[:-1]) / 2, grid[-1]]
    weights = np.diff([np.clip(edges, low, tc), np.clip(edges, tc, high)])
    used = np.flatnonzero(weights.any(axis=0)).tolist()
    densities = [
        replicate(*tally_of(series[n], density, blocks=SUPPLIED_BLOCKS).as_sampled(), (series[0].size, n)) for n in used
    ]
    ordered, disordered = np.tensordot(weights[:, used], densities, axes=1)
    threshold = balance_point(density.centres, ordered, disordered, near=6)
    return None if threshold is None else Learned(series[0].size, (low, high), threshold)
