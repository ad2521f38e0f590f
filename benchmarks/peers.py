"""critscale.sample beside mcising and OpenJij, in one run. It needs the bench extra and an idle machine.

Ours is timed as users call it, with the energy recorded and the warm-up counted. The peers' warm-up is free.
"""

import time
from collections.abc import Callable

import numpy as np
from measure import effective_samples, print_table, processor
from scipy.sparse import coo_array

import critscale
from critscale.systems.catalogue import as_system
from critscale.systems.known import known_tc

LATTICES = [
    ("square", 32),
    ("square", 128),
    ("square", 512),
    ("triangular", 128),
    ("cubic", 16),
    ("cubic", 48),
]
"""Not the honeycomb: mcising wraps it into a torus of another shape, with another autocorrelation time."""
GRAPH, NODES = "scale-free:gamma=6.5,kmin=4", 16_000
SECONDS, FEWEST_SAMPLES = 2.0, 3000
"""Each side runs for this long, and for enough samples to know its autocorrelation time to about 20%."""


def speed(draw: Callable[[int], np.ndarray]) -> float:
    draw(20)  # compiles
    started = time.process_time()
    draw(100)
    count = max(FEWEST_SAMPLES, int(100 * SECONDS / (time.process_time() - started)))
    started = time.process_time()
    m = draw(count)
    return effective_samples(m) / (time.process_time() - started)


def ours(system: object, size: int, temperature: float) -> float:
    system = as_system(system)
    return speed(lambda n: critscale.sample(system, size=size, temperature=temperature, samples=3 * n, seed=1).m)


def mcising_wolff(name: str, size: int, temperature: float) -> float:
    from mcising import IsingSimulation

    warm, simulation = (
        IsingSimulation(size, 1.0, 0.0, 0.0, 0.0, 1, update, name) for update in ("swendsen_wang", "wolff")
    )
    squares = []
    for _ in range(150):
        warm.sweep(1, temperature=temperature)
        squares.append(warm.magnetization() ** 2)
    simulation.set_spins(warm.get_spins())
    clusters = max(1, round(0.5 / np.mean(squares[50:])))

    def measure() -> float:
        simulation.sweep(clusters, temperature=temperature)
        return simulation.magnetization()

    return speed(lambda n: np.array([measure() for _ in range(n)]))


def openjij_metropolis(first: np.ndarray, second: np.ndarray, temperature: float) -> float:
    from openjij import cxxjij

    graph = cxxjij.graph.Sparse(NODES, int(np.bincount(np.r_[first, second]).max()) + 1)
    for u, v in zip(first.tolist(), second.tolist(), strict=True):
        graph[u, v] = -1.0
    system, seeds = cxxjij.system.make_classical_ising([1] * NODES, graph), iter(range(1, 10**9))

    def measure(sweeps: int = 8) -> float:
        cxxjij.algorithm.Algorithm_SingleSpinFlip_run(system, next(seeds), [(1 / temperature, sweeps)])
        return system.spin[:NODES].mean()

    measure(1000)
    return speed(lambda n: np.array([measure() for _ in range(n)]))


def rows():
    def row(name: str, size: int, peer: str, own: float, theirs: float) -> list[str]:
        return [name, str(size), f"{own:,.0f}", f"{theirs:,.0f} ({peer})", f"{own / theirs:.1f}"]

    for name, size in LATTICES:
        tc = known_tc(as_system(name))
        yield row(name, size, "mcising", ours(name, size, tc), mcising_wolff(name, size, tc))
    graph = as_system(GRAPH).graph(NODES, np.random.default_rng(1))
    first, second, _ = graph.edges()
    single = as_system(coo_array((np.ones(len(first)), (first, second)), shape=(NODES, NODES)))
    tc = single.tree_estimates()["non_backtracking"]  # this one graph's own
    yield row(GRAPH, NODES, "OpenJij", ours(single, NODES, tc), openjij_metropolis(first, second, tc))


if __name__ == "__main__":
    print(f"Effective samples of m^2 per CPU second, on {processor()}")
    print_table(["system", "size", "critscale", "peer", "ratio"], rows())
