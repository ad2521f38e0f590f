"""Metropolis's and Wolff's updates for the Ising model, written plainly and apart from the package's own kernels."""

import numpy as np
from numba import njit


@njit(cache=True)
def _metropolis_sweep(spins, starts, neighbours, couplings, temperature, rng):
    draws = rng.random(len(spins))
    for draw in draws * len(spins):  # the whole part chooses the site, and the rest decides the flip
        site = np.uint32(draw)
        field = 0.0
        for bond in range(starts[site], starts[site + 1]):
            field += couplings[bond] * spins[neighbours[bond]]
        cost = 2 * spins[site] * field
        if cost <= 0 or draw - site < np.exp(-cost / temperature):
            spins[site] = -spins[site]


@njit(cache=True)
def _wolff_cluster(spins, starts, neighbours, chances, stack, rng):
    stack[0], waiting = int(rng.random() * len(spins)), 1
    sign = spins[stack[0]]
    spins[stack[0]] = -sign
    while waiting:
        waiting -= 1
        site = stack[waiting]
        for bond in range(starts[site], starts[site + 1]):
            other = neighbours[bond]
            if spins[other] == sign and rng.random() < chances[bond]:
                spins[other], stack[waiting] = -sign, other
                waiting += 1


@njit(cache=True, fastmath=True)
def _energy(spins, owners, neighbours, couplings):
    total = 0.0
    for bond in range(len(owners)):
        total -= couplings[bond] * (spins[owners[bond]] * spins[neighbours[bond]])
    return total / 2


@njit(cache=True)
def _series(starts, neighbours, couplings, temperature, count, steps, clusters, rng):
    sites = len(starts) - 1
    spins, stack = np.ones(sites, np.int64), np.empty(sites, np.int64)
    chances = 1 - np.exp(-2 * couplings / temperature)
    m, e, owners = np.empty(count), np.empty(count), np.repeat(np.arange(sites), np.diff(starts)).astype(np.uint32)
    for sample in range(count):
        for _ in range(steps):
            if clusters:
                _wolff_cluster(spins, starts, neighbours, chances, stack, rng)
            else:
                _metropolis_sweep(spins, starts, neighbours, couplings, temperature, rng)
        m[sample], e[sample] = spins.sum() / sites, _energy(spins, owners, neighbours, couplings) / sites
    return m, e


def series(lattice, size: int, temperature: float, count: int, update: str, steps: int, rng: np.random.Generator):
    """m and e from an ordered start, with `steps` sweeps or clusters between samples, after a warm-up of 200."""
    graph = lattice.graph(size)
    couplings = np.full(len(graph.neighbours), graph.coupling) if graph.couplings is None else graph.couplings
    rows = graph.starts, graph.neighbours[: graph.starts[-1]], couplings
    m, e = _series(*rows, temperature, count + 200, steps, update == "Wolff", rng)
    return m[200:], e[200:]
