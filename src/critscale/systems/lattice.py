"""Periodic lattices, made by repeating a unit cell."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from critscale.errors import CritscaleError
from critscale.systems.graph import Graph, padded, row_starts
from critscale.systems.system import System

SIDES = (3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024, 1536, 2048)
MORE_SIDES = (5, 7, 10, 14, 20)
"""For high dimensions, where the sites multiply fast, and for first-order transitions."""
FEWEST_SITES = 60
"""Below this a lattice is mostly corrections to scaling."""


class Bond(NamedTuple):
    """Joins site `source` of every cell to site `target` of the cell `offset` away."""

    source: int
    target: int
    offset: tuple[int, ...]
    coupling: float = 1.0

    def reversed(self) -> "Bond":
        return Bond(self.target, self.source, tuple(-step for step in self.offset), self.coupling)


@dataclass(frozen=True)
class Lattice(System):
    """Site s of the cell at x has the index `ravel_multi_index(x, (L,) * d) * cell_sites + s`."""

    name: str
    cell_sites: int
    bonds: tuple[Bond, ...]

    def __post_init__(self) -> None:
        # One order and direction, so that a seed gives the same samples however the bonds were listed.
        object.__setattr__(self, "bonds", tuple(sorted(max(bond, bond.reversed()) for bond in self.bonds)))

    @property
    def dimension(self) -> int:  # type: ignore[override]
        return len(self.bonds[0].offset)

    def sites(self, size: int) -> int:
        return self.cell_sites * int(size) ** self.dimension

    def mean_degree(self) -> float:
        return 2 * len(self.bonds) / self.cell_sites

    def energy_scale(self) -> float:
        return 2 * sum(abs(bond.coupling) for bond in self.bonds) / self.cell_sites

    def identity(self) -> dict[str, Any]:
        return {"sites": self.cell_sites, "bonds": [[s, t, list(offset), j] for s, t, offset, j in self.bonds]}

    def directed_bonds(self) -> list[Bond]:
        return [*self.bonds, *(bond.reversed() for bond in self.bonds)]

    def is_simple(self, size: int) -> bool:
        """Whether, once wrapped, no two bonds join the same sites."""
        wrapped = {(b.source, b.target, *(step % size for step in b.offset)) for b in self.directed_bonds()}
        return size > 1 and len(wrapped) == 2 * len(self.bonds)

    def check_shape(self, size: int) -> None:
        if not self.is_simple(size):
            safe = max(3, 2 * max(abs(step) for bond in self.bonds for step in bond.offset) + 1)
            raise CritscaleError(
                f"At side {size} the bonds of {self.name} would wrap around and double; use a side of at least {safe}."
            )

    def ladder(self) -> list[int]:
        sides = sorted({*SIDES, *(MORE_SIDES if self.dimension > 3 else ())})
        return [side for side in sides if self.sites(side) >= FEWEST_SITES and self.is_simple(side)]

    def fine_ladder(self) -> list[int]:
        sides = sorted({*SIDES, *MORE_SIDES, 28, 40})
        return [side for side in sides if self.sites(side) >= FEWEST_SITES / 2 and self.is_simple(side)]

    def graph(self, size: int, rng: np.random.Generator | None = None) -> Graph:
        return _repeat_cell(self, size)


@lru_cache(maxsize=16)
def _repeat_cell(lattice: Lattice, size: int) -> Graph:
    cells = size**lattice.dimension
    first_site = np.arange(cells, dtype=np.uint32).reshape((size,) * lattice.dimension) * lattice.cell_sites
    bonds = sorted(lattice.directed_bonds())
    axes = tuple(range(lattice.dimension))
    neighbours = np.empty((cells, len(bonds)), np.uint32)
    for column, bond in enumerate(bonds):
        neighbours[:, column] = np.roll(first_site, bond.reversed().offset, axes).ravel() + bond.target
    degrees = np.bincount([bond.source for bond in bonds], minlength=lattice.cell_sites).astype(np.uint32)
    starts, rows = row_starts(np.tile(degrees, cells)), padded(neighbours.ravel())
    couplings = [bond.coupling for bond in bonds]
    if len(set(couplings)) == 1:
        return Graph(starts, rows, coupling=couplings[0])
    return Graph(starts, rows, couplings=padded(np.tile(couplings, cells)))
