"""Random systems whose critical point is known, for the calibration study."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq

from critscale.models.universality import ISING_2D, ISING_3D, MEAN_FIELD, Universality
from critscale.systems.catalogue import as_system
from critscale.systems.known import known_tc
from critscale.systems.lattice import Lattice
from critscale.systems.system import System


@dataclass(frozen=True)
class Case:
    system: System
    tc: float
    universality: Universality


def planar(rng: np.random.Generator) -> Case:
    """Square, triangular or honeycomb, with each coupling drawn between 0.4 and 2."""
    name = str(rng.choice(["square", "triangular", "honeycomb"]))
    plain = as_system(name)
    couplings = np.exp(rng.uniform(np.log(0.4), np.log(2.0), len(plain.bonds)))
    bonds = tuple(bond._replace(coupling=float(j)) for bond, j in zip(plain.bonds, couplings, strict=True))

    def criticality(temperature: float) -> float:
        k = couplings / temperature
        x = np.tanh(k) if name == "honeycomb" else np.sinh(2 * k)
        return (x.sum() ** 2 - x @ x) / 2 - 1

    label = f"{name} J={'/'.join(f'{j:.2f}' for j in couplings)}"
    return Case(Lattice(label, plain.cell_sites, bonds), brentq(criticality, 0.1, 20, xtol=1e-13), ISING_2D)


def spatial(rng: np.random.Generator) -> Case:
    system = as_system(str(rng.choice(["cubic", "bcc", "fcc", "diamond"])))
    return Case(system, known_tc(system), ISING_3D)


def ensemble(rng: np.random.Generator) -> Case:
    names = [
        f"regular:k={rng.integers(3, 8)}",
        f"erdos-renyi:c={rng.uniform(2.5, 7):.2f}",
        f"scale-free:gamma={rng.uniform(6, 9):.2f},kmin={rng.integers(3, 6)}",
    ]
    system = as_system(str(rng.choice(names)))
    return Case(system, known_tc(system), MEAN_FIELD)


FAMILIES = {"2D lattices": planar, "3D lattices": spatial, "graph ensembles": ensemble}
