"""The points of a table, and what is known of their noise."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from critscale.arrays import Array, Floats


@dataclass(frozen=True)
class Points:
    """Sorted by size, then by x."""

    size: Floats
    x: Floats
    y: Floats
    error: Floats
    independent: float = 1.0
    """The share of each error that neighbouring points do not have in common."""
    position: Floats | None = None
    """Where `independent` is below one: along each size's curve, in correlation lengths."""

    def __len__(self) -> int:
        return len(self.x)

    def __getitem__(self, rows: Array) -> "Points":
        position = None if self.position is None else self.position[rows]
        return Points(self.size[rows], self.x[rows], self.y[rows], self.error[rows], self.independent, position)

    def whitened(self, columns: Floats) -> Floats:
        """From columns in units of the errors to ones whose noise is independent."""
        if self.position is None:
            return columns
        return np.concatenate([whitener @ columns[rows] for rows, whitener in self._whiteners])

    def mixed(self, responses: Floats) -> Floats:
        """From responses to the whitened noise to responses to each point's own deviation."""
        if self.position is None:
            return responses
        return np.hstack([responses[:, rows] @ whitener for rows, whitener in self._whiteners])

    def noise_roots(self) -> list[tuple[Array, Floats]]:
        """For each size, its rows and a square root of their correlation matrix."""
        assert self.position is not None
        roots = []
        for size in np.unique(self.size):
            rows = np.flatnonzero(self.size == size)
            shared = np.exp(-0.5 * np.subtract.outer(self.position[rows], self.position[rows]) ** 2)
            correlation = (1 - self.independent**2) * shared + self.independent**2 * np.eye(len(rows))
            roots.append((rows, np.linalg.cholesky(correlation)))
        return roots

    @cached_property
    def _whiteners(self) -> list[tuple[Array, Floats]]:
        return [(rows, np.linalg.inv(root)) for rows, root in self.noise_roots()]
