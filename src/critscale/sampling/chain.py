"""One Markov chain on the CPU: the choice of kernel, the warm-up and the measurements."""

from concurrent.futures import CancelledError
from threading import Event

import numpy as np

from critscale.arrays import Array, Floats
from critscale.sampling.complete import CompleteDraws
from critscale.sampling.graph_updates import GraphUpdates
from critscale.sampling.tiling import Tiling, tile
from critscale.sampling.wolff_tiles import TileWolff
from critscale.systems.ensembles import Complete
from critscale.systems.lattice import Lattice
from critscale.systems.system import System

SWENDSEN_WANG_SWEEPS = 2
TUNING_SWEEPS = 3
FEWEST_FLIPS = 400
"""Between measurements, so that on a small system measuring does not cost more than updating."""
FLIPS_PER_CALL = 10_000_000
"""A kernel cannot be interrupted, so each call stays near a tenth of a second."""


def flips_between_measurements(system: System, size: int) -> float:
    """About half an autocorrelation time of m^2."""
    return max(FEWEST_FLIPS, system.sites(size) / (4 if system.dimension is None else 2))


def tiling_of(system: System, size: int) -> Tiling | None:
    return tile(system, size) if isinstance(system, Lattice) else None


class Chain:
    """Starts ordered, because from a random start Wolff's clusters stay tiny and a large system never moves.

    `clusters`, the number between measurements, is fixed before measuring. Measuring whenever some number of
    spins has flipped would favour the states that follow large clusters.
    """

    def __init__(
        self, system: System, size: int, temperature: float, rng: np.random.Generator, stop: Event | None = None
    ) -> None:
        self.sites = system.sites(size)
        self.controls: Floats = np.empty(0)
        self._stop = stop
        self._spacing = flips_between_measurements(system, size)
        self.updates: GraphUpdates | TileWolff | CompleteDraws
        if isinstance(system, Complete):
            self.updates, self.clusters, self._spacing = (CompleteDraws(size, temperature, rng), 1, FEWEST_FLIPS)
            return
        graph = system.graph(size, rng)
        self.sites, self.controls = graph.sites, graph.controls
        self.updates = GraphUpdates(graph, temperature, rng)
        for _ in range(SWENDSEN_WANG_SWEEPS):
            self._check_stop()
            self.updates.sweep(1)
        if tiling := tiling_of(system, size):
            self.updates = TileWolff(tiling, temperature, self.updates.spins(), rng)
        self.clusters = max(1, round(self._spacing / self._mean_cluster_size()))

    def measure(self, count: int, spins: Array | None = None) -> tuple[Floats, Floats]:
        """The next `count` values of m and e, per spin. `spins` is filled with the configurations."""
        magnetisation, energy = np.empty(count), np.empty(count)
        step = max(1, int(FLIPS_PER_CALL / self._spacing)) if spins is None else 1
        for start in range(0, count, step):
            self._check_stop()
            self.updates.run(self.clusters, magnetisation[start : start + step], energy[start : start + step])
            if spins is not None:
                spins[start] = self.updates.spins()
        return magnetisation / self.sites, energy / self.sites

    def _mean_cluster_size(self) -> float:
        """From the last of ever longer runs, which leave the ordered start behind."""
        unused = np.empty((2, 1))
        clusters = 2
        while (flips := self.updates.run(clusters, unused[0], unused[1])) < TUNING_SWEEPS * self.sites:
            self._check_stop()
            clusters *= 2
        return flips / clusters

    def _check_stop(self) -> None:
        if self._stop is not None and self._stop.is_set():
            raise CancelledError
