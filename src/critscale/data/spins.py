"""Configurations of +1/-1 or 0/1: their magnetisations, and the system that their shape implies."""

import math
from dataclasses import dataclass, field

import numpy as np

from critscale.arrays import Array, Floats
from critscale.errors import CritscaleError

FEWEST_SPINS = 9


def look_like_spins(values: Array) -> bool:
    return values.dtype.kind in "biuf" and bool(np.all((values == 0) | (values == 1) | (values == -1)))


@dataclass
class SpinCounter:
    """Counts the up spins in each row, a chunk at a time, so that configurations need not fit in memory."""

    label: str
    counts: list[Array] = field(default_factory=list)
    down: float | None = None

    def add(self, chunk: Array) -> None:
        rows = chunk.reshape(len(chunk), -1)
        up = rows == 1
        if self.down is None and not up.all():
            self.down = rows.flat[np.argmin(up)]
        wrong = ~(up | (rows == (self.down if self.down in (0, -1) else 1)))
        if wrong.any():
            row, column = divmod(int(np.argmax(wrong)), rows.shape[1])
            raise CritscaleError(
                f"{self.label}, configuration {sum(map(len, self.counts)) + row + 1} has the spin "
                f"{rows[row, column]:g}; write all spins as +1 and -1, or all as 0 and 1."
            )
        self.counts.append(np.count_nonzero(up, axis=1))

    def magnetisations(self, layout: "Layout") -> Floats:
        counts = np.concatenate(self.counts)
        return 2 * (counts.sum(keepdims=True) if layout.single else counts) / layout.sites - 1


@dataclass(frozen=True)
class Layout:
    single: bool
    """Whether the whole array is one configuration."""
    sites: int
    side: int | None
    dimension: int | None


def layout_of(
    label: str, shape: tuple[int, ...], side: float | None, nodes: float | None, dimension: int | None, rows: int | None
) -> Layout:
    """The one reading of this shape that agrees with what else is known. `rows` is the length of other columns."""
    if len(shape) > 2 and shape[-1] == 1:  # the channel axis of an image
        shape = shape[:-1]
    readings = []
    for single, axes in ((True, shape), (False, shape[1:])):
        sites = math.prod(axes)
        if (
            not axes
            or len(set(axes)) > 1
            or sites < FEWEST_SPINS
            or (rows is not None and single != (rows == 1 != shape[0]))
        ):
            continue
        if nodes and not side:
            readings += [Layout(single, sites, None, dimension)] * (sites == nodes)
            continue
        for d in [len(axes)] if len(axes) > 1 else [dimension] if dimension else [2, 3]:
            length = round(side or sites ** (1 / d))
            whole_cells = sites % length**d == 0 and sites // length**d <= (
                12 if side and dimension and len(axes) == 1 else 1
            )
            if whole_cells and dimension in (None, d):
                readings.append(Layout(single, sites, length, d))
    if len(readings) != 1:
        problem = "can be read in several ways" if readings else "fit no lattice with equal sides of the given size"
        raise CritscaleError(
            f"The spins in {label}, of shape {shape}, {problem}; give --dim, and {{L}} or {{N}} in the path template."
        )
    return readings[0]
