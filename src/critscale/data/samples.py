"""Measurements at one size and temperature, whether simulated here or read from a file."""

from dataclasses import dataclass, field

import numpy as np

from critscale.arrays import Floats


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
