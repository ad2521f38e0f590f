"""Measurements at one size and temperature, whether simulated here or read from a file."""

from dataclasses import dataclass, field, replace

import numpy as np

from critscale.arrays import Array, Floats


@dataclass(frozen=True)
class Samples:
    """`m` and `e` are per spin, with one row for each chain. `m` may have lost its sign.

    Where `quenched`, each chain ran on a random graph of its own, and `controls` has that graph's row of
    zero-mean properties.
    """

    size: int
    sites: int
    temperature: float
    m: Floats
    e: Floats | None
    quenched: bool = False
    controls: Floats = field(default_factory=lambda: np.empty((0, 0)))
    outputs: Floats | None = None
    """(chains, samples, members), from a classifier that reads whole configurations."""
    spins: Array | None = None
    """The configurations of a single chain, where they were kept."""

    def part(self, which: slice | Array) -> "Samples":
        """These of each chain's samples."""
        e, outputs = (None if values is None else values[:, which] for values in (self.e, self.outputs))
        spins = None if self.spins is None else self.spins[which]
        return replace(self, m=self.m[:, which], e=e, outputs=outputs, spins=spins)
