"""The structure factor at a box's longest waves, and the correlation lengths that it implies."""

import itertools

import numpy as np

from critscale.arrays import Floats


def structure_factor(cells: Floats, waves: Floats) -> Floats:
    """The mean squared Fourier amplitude of the spins, for waves with these numbers of periods along the edges.

    `cells` is the order parameter in each cell, of shape (samples, *sides, components).
    """
    sides = cells.shape[1:-1]
    positions = np.indices(sides).reshape(len(sides), -1) / np.array(sides)[:, None]
    phases = 2 * np.pi * waves @ positions
    flat = cells.reshape(len(cells), -1, cells.shape[-1])
    parts = [part(phases).astype(np.float32) @ flat for part in (np.cos, np.sin)]
    return np.square(parts, dtype=float).sum(axis=(0, 1, 3)) / len(cells)


def longest_waves(dimension: int) -> Floats:
    """The uniform wave, then one period along each edge, then along the sum and the difference of each two edges."""
    edges = np.eye(dimension)
    diagonals = [first + sign * second for first, second in itertools.combinations(edges, 2) for sign in (1, -1)]
    return np.array([np.zeros(dimension), *edges, *diagonals])


def correlation_tensor(factor: Floats, dimension: int) -> Floats:
    """The second-moment correlation lengths squared, as a tensor in units of the edges, up to a common factor.

    `factor` belongs to `longest_waves`. The tensor G is that of Ornstein and Zernike's S(0)/S(n) = 1 + n @ G @ n.
    """
    rises = np.maximum(factor[0] / np.maximum(factor[1:], 1e-12 * factor[0]) - 1, 1e-3)
    tensor = np.diag(rises[:dimension])
    pairs = itertools.combinations(range(dimension), 2)
    for (i, j), (along, across) in zip(pairs, rises[dimension:].reshape(-1, 2), strict=True):
        # The ratio keeps the tensor positive where the waves are too short for the quadratic form to hold.
        tensor[i, j] = tensor[j, i] = (along - across) / (along + across) * (rises[i] + rises[j]) / 2
    return tensor
