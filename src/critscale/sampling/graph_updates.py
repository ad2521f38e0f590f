"""Wolff's and Swendsen and Wang's updates on any graph."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import int64, njit, uint8, uint64, void
from numba.extending import intrinsic

from critscale.arrays import Array, Floats
from critscale.sampling import streams
from critscale.sampling.streams import LANES, draw, draw_below, fill_uniform
from critscale.systems.graph import ROW_BLOCK, Graph

ENTRY_BYTES = np.uint64(4)
BATCH = 1024
"""Bonds that are gathered before any is tried. One long loop without branches hides the wait for memory."""

# A site's byte. Bit 0 is its spin as cluster growth sees it, which turns as soon as the site joins.
# The bits above hold spin + 1 as the energy sees it, which turns when the site's bonds are tried.
DOWN, UP, TURNING = 0b000, 0b101, 0b010


class GraphUpdates:
    """A chain on a graph, which starts fully ordered."""

    def __init__(self, graph: Graph, temperature: float, rng: np.random.Generator) -> None:
        self._graph = graph
        self._sites = np.full(graph.sites, UP, np.uint8)
        self._lanes = streams.new_lanes(rng)
        self._threshold = streams.bond_thresholds(graph.coupling, temperature)[()]
        self._thresholds = None if graph.couplings is None else streams.bond_thresholds(graph.couplings, temperature)
        self._capacity = BATCH + int(graph.degrees.max()) + ROW_BLOCK
        self._totals: Floats | None = None

    def sweep(self, sweeps: int) -> None:
        """Swendsen-Wang sweeps."""
        g = self._graph
        _swendsen_wang(self._sites, g.starts, g.neighbours, self._threshold, self._thresholds, self._lanes, sweeps)
        self._totals = None

    def run(self, clusters: int, magnetisation: Floats, energy: Floats) -> int:
        """Record M and E after every `clusters` Wolff clusters, and return the number of spins flipped."""
        g = self._graph
        if self._totals is None:
            self._totals = np.array(_measure(self._sites, g.starts, g.neighbours, g.couplings))
        flips = _wolff(
            self._sites, g.starts, g.neighbours, self._threshold, self._thresholds, g.couplings,
            self._capacity, self._lanes, self._totals, clusters, magnetisation, energy,
        )  # fmt: skip
        energy *= g.coupling
        return flips

    def spins(self) -> Array:
        return (self._sites >> 1).view(np.int8) - 1


@intrinsic
def _copy_block(typing_context: Any, target: Any, source: Any) -> Any:
    """ROW_BLOCK entries from one address to another, as one vector. Numba would copy them one by one."""

    def generate(context: Any, builder: Any, signature: Any, addresses: Any) -> None:
        block = ir.VectorType(ir.IntType(32), ROW_BLOCK).as_pointer()
        to, origin = (builder.inttoptr(address, block) for address in addresses)
        builder.store(builder.load(origin, align=4), to, align=4)

    return void(uint64, uint64), generate


@njit(nogil=True, cache=True)
def _measure(sites: Array, starts: Array, neighbours: Array, couplings: Floats | None) -> tuple[float, float]:
    magnetisation, energy = 0.0, 0.0
    for site in range(len(sites)):
        spin = int64(sites[site] >> 1) - 1
        magnetisation += spin
        for bond in range(starts[site], starts[site + 1]):
            weight = 1.0 if couplings is None else couplings[bond]
            energy -= 0.5 * weight * spin * (int64(sites[neighbours[bond]] >> 1) - 1)
    return magnetisation, energy


@njit(nogil=True, cache=True)
def _wolff(
    sites: Array, starts: Array, neighbours: Array, threshold: int, thresholds: Array | None,
    couplings: Floats | None, capacity: int, lanes: Array, totals: Floats,
    clusters: int, magnetisation: Floats, energy: Floats,
) -> int:  # fmt: skip
    one = uint64(1)
    queue = np.empty(len(sites) + 1, np.uint32)
    targets, bonds = np.empty(capacity, np.uint32), np.empty(capacity, np.uint32)
    words = np.empty((2 * capacity // LANES + 1, LANES), np.uint64)
    uniforms = words.reshape(-1).view(np.uint32)
    used, flips = uint64(len(uniforms)), 0
    for measurement in range(len(magnetisation)):
        for _ in range(clusters):
            seed = draw_below(lanes, len(sites))
            turned = uint8(~sites[seed] & 1)
            queue[0] = seed
            head, tail, field = uint64(0), one, 0.0
            while head != tail:
                first, count = head, uint64(0)
                while head != tail and count < BATCH:
                    site = queue[head]
                    head += one
                    start = uint64(starts[site])
                    degree = starts[site + one] - start
                    # A fixed length spares a mispredicted branch.
                    _copy_block(targets.ctypes.data + ENTRY_BYTES * count, neighbours.ctypes.data + ENTRY_BYTES * start)
                    for k in range(uint64(ROW_BLOCK), degree):
                        targets[count + k] = neighbours[start + k]
                    if couplings is not None:
                        for k in range(degree):
                            bonds[count + k] = start + k
                    count += degree
                    sites[site] = TURNING | turned
                if used + count > uint64(len(uniforms)):
                    fill_uniform(lanes, words)
                    used = uint64(0)
                shifted_field = -int64(count)
                for k in range(count):
                    target = targets[k]
                    state = sites[target]
                    limit = threshold if thresholds is None else thresholds[bonds[k]]
                    joins = uint8(uniforms[used + k] < limit) & (state ^ turned)
                    sites[target] = state ^ joins
                    queue[tail] = target
                    tail += uint64(joins)
                    shifted_field += int64(state >> 1)
                    if couplings is not None:
                        field += couplings[bonds[k]] * (int64(state >> 1) - 1)
                if couplings is None:
                    field += shifted_field
                used += count
                for k in range(first, head):
                    sites[queue[k]] = UP * turned
            new_spin = 2 * int64(turned) - 1
            totals[0] += 2 * new_spin * int64(tail)
            totals[1] -= 2 * new_spin * field
            flips += int64(tail)
        magnetisation[measurement], energy[measurement] = totals[0], totals[1]
    return flips


@njit(inline="always")
def _root(parents: Array, site: int) -> int:
    while parents[site] != site:
        parents[site] = parents[parents[site]]
        site = parents[site]
    return site


@njit(nogil=True, cache=True)
def _swendsen_wang(
    sites: Array, starts: Array, neighbours: Array, threshold: int, thresholds: Array | None,
    lanes: Array, sweeps: int,
) -> None:  # fmt: skip
    parents = np.empty(len(sites), np.uint32)
    open_bonds = np.empty((len(neighbours) // 2 + 1, 2), np.uint32)
    for _ in range(sweeps):
        count = uint64(0)
        for site in range(len(sites)):
            parents[site] = site
            for bond in range(starts[site], starts[site + 1]):
                other = neighbours[bond]
                limit = threshold if thresholds is None else thresholds[bond]
                uniform = draw(lanes, bond & (LANES - 1)) >> uint64(32)
                open_bonds[count, 0], open_bonds[count, 1] = site, other
                count += uint64((other < site) & (sites[other] == sites[site]) & (uniform < limit))
        for bond in range(count):
            first, second = _root(parents, open_bonds[bond, 0]), _root(parents, open_bonds[bond, 1])
            parents[max(first, second)] = min(first, second)
        for site in range(len(sites)):  # a parent precedes its children, so it has its new spin already
            sites[site] = UP * (draw(lanes, site & (LANES - 1)) >> uint64(63))
            sites[site] = sites[parents[site]]
