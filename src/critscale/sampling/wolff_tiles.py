"""Wolff's update on a lattice of bit tiles: a cluster floods up to 64 spins at a time.

A visit to a tile draws fresh random bits. That is exact, because a flood tries every bond at its rim, so the
bonds that a later visit can use have not been tried yet.
"""

from functools import lru_cache
from typing import Any

import numpy as np
from numba import int64, njit, uint64
from numba.extending import intrinsic

from critscale.arrays import Array, Floats
from critscale.sampling import streams
from critscale.sampling.streams import LANES, draw_below, fill_biased, rotate_left
from critscale.sampling.tiling import BITS, Hop, Tiling


class TileWolff:
    def __init__(self, tiling: Tiling, temperature: float, up: Array, rng: np.random.Generator) -> None:
        tiles, width = tiling.sites.shape
        bits = np.zeros((tiles, BITS), bool)
        bits[:, :width] = up[tiling.sites]
        self._tiling = tiling
        self._words = np.packbits(bits, bitorder="little").view("<u8")
        self._planes = _digit_planes(tiling.couplings.tobytes(), temperature)
        self._lanes = streams.new_lanes(rng)

    def run(self, clusters: int, magnetisation: Floats, energy: Floats, spins: Array | None = None) -> int:
        """Record M and E after every `clusters` clusters, and return the number of spins flipped."""
        t = self._tiling
        shots = np.empty((0 if spins is None else len(spins), len(self._words)), np.uint64)
        flips = _run(
            self._words, t.sites.shape[1], t.inner, t.outer, t.neighbours, t.terms, t.term_couplings,
            self._planes, self._lanes, clusters, magnetisation, energy, shots,
        )  # fmt: skip
        if spins is not None:
            _unpack(shots, t.sites, spins)
        return flips


@njit(nogil=True, cache=True)
def _unpack(shots: Array, sites: Array, spins: Array) -> None:
    for shot in range(len(shots)):
        for tile in range(len(sites)):
            for bit in range(sites.shape[1]):
                spins[shot, sites[tile, bit]] = 2 * int64(shots[shot, tile] >> uint64(bit) & uint64(1)) - 1


@lru_cache(maxsize=64)
def _digit_planes(couplings: bytes, temperature: float) -> Array:
    probability = streams.bond_probability(np.frombuffer(couplings).reshape(-1, 1, BITS), temperature)
    places = np.arange(streams.DIGITS, dtype=np.uint64)[::-1, None]
    digits = streams.as_fraction(probability, streams.DIGITS) >> places & 1
    return np.packbits(digits, axis=-1, bitorder="little").view("<u8")[..., 0].copy()


@intrinsic
def _popcount(typing_context: Any, word: Any) -> Any:
    return int64(uint64), lambda context, builder, signature, args: builder.ctpop(args[0])


@njit(inline="always")
def _flood(cluster: int, aligned: int, inner: tuple[Hop, ...], bonds: Array, column: int) -> int:
    """Everything in one tile that open bonds between aligned spins join to `cluster`."""
    while True:
        before = cluster
        for rotation, sources, word in inner:
            is_open = bonds[word, column] & sources & aligned & rotate_left(aligned, -rotation)
            cluster |= rotate_left(cluster & is_open, rotation) | (rotate_left(cluster, -rotation) & is_open)
        if cluster == before:
            return cluster


@njit(nogil=True, cache=True)
def _measure(spins: Array, width: int, neighbours: Array, terms: Array, couplings: Floats) -> tuple[int, float]:
    up = 0
    for tile in range(len(spins)):
        up += _popcount(spins[tile])
    energy = 0.0
    for term in range(len(terms)):
        column, rotation, sources = terms[term, 0], terms[term, 1], uint64(terms[term, 2])
        broken = 0
        if column < 0:
            for tile in range(len(spins)):
                broken += _popcount((spins[tile] ^ rotate_left(spins[tile], -rotation)) & sources)
        else:
            for tile in range(len(spins)):
                other = spins[neighbours[tile, uint64(column)]]
                broken += _popcount((spins[tile] ^ rotate_left(other, -rotation)) & sources)
        energy += couplings[term] * (2 * broken - len(spins) * _popcount(sources))
    return 2 * up - len(spins) * width, energy


@njit(nogil=True, cache=True)
def _run(
    spins: Array, width: int, inner: tuple[Hop, ...], outer: tuple[Hop, ...], neighbours: Array,
    terms: Array, term_couplings: Floats, planes: Array, lanes: Array,
    clusters: int, magnetisation: Floats, energy: Floats, shots: Array,
) -> int:  # fmt: skip
    """The hops are tuples so that their loops unroll: Numba compiles this once for each pair of lengths."""
    one = uint64(1)
    slots = 2
    while slots <= len(spins):
        slots *= 2
    queue, wrap = np.empty(slots, np.uint32), uint64(slots - 1)
    reached = np.zeros(len(spins), np.uint64)
    bonds, scratch = np.empty((len(planes), LANES), np.uint64), np.empty(LANES, np.uint64)
    column, flips = uint64(LANES), 0
    for measurement in range(len(magnetisation)):
        for _ in range(clusters):
            tile, bit = draw_below(lanes, len(spins)), draw_below(lanes, width)
            polarity = ((spins[tile] >> bit) & one) - one  # XOR with it marks the seed's kind of spin
            reached[tile], queue[0] = one << bit, tile
            head, tail = uint64(0), one
            while head != tail:
                if column == LANES:
                    fill_biased(lanes, planes, bonds, scratch)
                    column = uint64(0)
                tile = queue[head & wrap]
                head += one
                cluster = _flood(reached[tile], spins[tile] ^ polarity, inner, bonds, column)
                reached[tile] = 0
                spins[tile] ^= cluster
                flips += _popcount(cluster)
                hop = uint64(0)
                for rotation, sources, word in outer:
                    other = neighbours[tile, hop]
                    hop += one
                    hit = rotate_left(cluster & sources & bonds[word, column], rotation)
                    hit &= spins[other] ^ polarity
                    waiting = reached[other]
                    reached[other] = waiting | hit
                    queue[tail & wrap] = other
                    tail += uint64((waiting == 0) & (hit != 0))
                column += one
        magnetisation[measurement], energy[measurement] = _measure(spins, width, neighbours, terms, term_couplings)
        if len(shots):
            for tile in range(uint64(len(spins))):
                shots[measurement, tile] = spins[tile]
    return flips
