"""Random systems whose critical point is known, for the calibration study."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import brentq
from scipy.special import iv

from critscale.models.universality import HEISENBERG_3D, ISING_2D, ISING_3D, MEAN_FIELD, POTTS_3, XY_3D, Universality
from critscale.systems.catalogue import as_magnet, as_system
from critscale.systems.known import known_tc
from critscale.systems.lattice import Lattice
from critscale.systems.system import System


@dataclass(frozen=True)
class Case:
    system: System
    tc: float
    universality: Universality
    model: str = "ising"
    tc_error: float = 0.0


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


def planar_model(rng: np.random.Generator) -> Case:
    """Three-state Potts, Blume-Capel, or an antiferromagnet with random couplings."""
    name = str(rng.choice(["square", "triangular", "honeycomb", "blume-capel", "antiferromagnet"]))
    if name == "blume-capel":
        return Case(as_system("square"), known_tc(as_magnet("square", name)), ISING_2D, name, tc_error=3e-4)
    while name == "antiferromagnet":
        if not (case := planar(rng)).system.name.startswith("triangular"):
            return replace(case, model="ising:j=-1")
    return Case(as_system(name), known_tc(as_magnet(name, "potts:q=3")), POTTS_3, "potts:q=3")


def vector_model(rng: np.random.Generator) -> Case:
    """XY or Heisenberg, on the cubic lattice or on a regular graph."""
    model, half, known = [("xy", 1.0, XY_3D), ("heisenberg", 1.5, HEISENBERG_3D)][rng.integers(2)]
    if rng.random() < 0.7:
        return Case(as_system("cubic"), known_tc(as_magnet("cubic", model)), known, model)
    k = int(rng.integers(4, 8))
    tc = brentq(lambda t: (k - 1) * iv(half, 1 / t) / iv(half - 1, 1 / t) - 1, 0.1, 20, xtol=1e-13)
    return Case(as_system(f"regular:k={k}"), tc, MEAN_FIELD, model)


FAMILIES = {
    "2D lattices": planar,
    "3D lattices": spatial,
    "graph ensembles": ensemble,
    "Potts, Blume-Capel, antiferromagnets": planar_model,
    "XY, Heisenberg": vector_model,
}
