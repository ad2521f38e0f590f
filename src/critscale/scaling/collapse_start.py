"""A first collapse with no guess: a search for where each size's curve best overlays the next size's."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from critscale.arrays import Floats
from critscale.scaling.points import Points

CENTRES, POWERS = 41, np.geomspace(0.12, 3.5, 20)
SIZES, POINTS = 4, 60
ZOOMS = 3


class Critical(NamedTuple):
    """y = size^-kappa f((x - centre) size^power). An entry that is None is free."""

    centre: float | None = None
    power: float | None = None
    kappa: float | None = None


def first_collapse(points: Points, fixed: Critical) -> Floats | None:
    """The centre, the power and kappa, from the largest sizes. None if no two of them overlap."""
    sizes = np.unique(points.size)[-SIZES:]
    curves = [points[points.size == size] for size in sizes]
    low, high = max(curve.x[0] for curve in curves), min(curve.x[-1] for curve in curves)
    if low >= high:
        return None
    inside = np.unique(np.clip(curves[-1].x, low, high))
    centres = np.interp(np.linspace(0, 1, CENTRES), np.linspace(0, 1, len(inside)), inside)
    powers, best = POWERS, None
    for _ in range(ZOOMS):
        centres = centres if fixed.centre is None else np.array([fixed.centre])
        powers = powers if fixed.power is None else np.array([fixed.power])
        kappas = np.full(len(centres), fixed.kappa) if fixed.kappa is not None else _decay(curves, centres)
        misfit = np.sum([_mismatch(*pair, centres, powers, kappas) for pair in pairwise(curves)], axis=0)
        if not np.isfinite(misfit).any():
            return best
        i, j = divmod(int(np.argmin(misfit)), len(powers))
        best = np.array([centres[i], powers[j], kappas[i]])
        centres = np.linspace(centres[max(0, i - 2)], centres[min(i + 2, len(centres) - 1)], 15)
        powers = np.linspace(powers[max(0, j - 2)], powers[min(j + 2, len(powers) - 1)], 11)
    return best


def _decay(curves: list[Points], centres: Floats) -> Floats:
    """The power of 1/size that y has at each trial centre."""
    heights = np.abs([np.interp(centres, curve.x, curve.y) for curve in curves]) + 1e-300
    return -np.polyfit(np.log([curve.size[0] for curve in curves]), np.log(heights), 1)[0].clip(-8, 8)


def _mismatch(small: Points, large: Points, centres: Floats, powers: Floats, kappas: Floats) -> Floats:
    """(centres, powers): the squared distance between two rescaled curves, over the variance along them."""
    ratio = large.size[0] / small.size[0]
    centre, stretch = centres[:, None, None], ratio ** powers[None, :, None]
    lift = ratio ** kappas[:, None, None]
    own = np.linspace(small.x[0], small.x[-1], POINTS)
    there = centre + (own - centre) / stretch
    shared = (large.x[0] <= there) & (there <= large.x[-1])
    first, second = np.interp(own, small.x, small.y), lift * np.interp(there, large.x, large.y)
    count = np.maximum(shared.sum(axis=-1), 1)
    mean = (first * shared).sum(axis=-1, keepdims=True) / count[..., None]
    variance = ((first - mean) ** 2 * shared).sum(axis=-1)
    usable = (count >= POINTS / 4) & (variance > 0)
    return np.where(usable, ((first - second) ** 2 * shared).sum(axis=-1) / np.where(usable, variance, 1), np.inf)
