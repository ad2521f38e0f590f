"""The complete graph, whose states depend on M alone and can be drawn independently."""

from functools import lru_cache

import numpy as np
from scipy.special import gammaln

from critscale.arrays import Array, Floats


class CompleteDraws:
    def __init__(self, sites: int, temperature: float, rng: np.random.Generator) -> None:
        self._sites, self._rng = sites, rng
        self._cumulative = _cumulative_up_spins(sites, temperature)

    def run(self, clusters: int, magnetisation: Floats, energy: Floats, spins: Array | None = None) -> int:
        """Record independent draws of M and E. Each counts as a flip of every spin."""
        up = np.searchsorted(self._cumulative, self._rng.random(len(magnetisation)), side="right")
        magnetisation[:] = 2 * up - self._sites
        energy[:] = (self._sites - magnetisation**2) / (2 * self._sites)
        if spins is not None:
            ordered = 2 * (np.arange(self._sites) < up[:, None]).view(np.int8) - 1
            self._rng.spawn(1)[0].permuted(ordered, axis=1, out=spins)
        return self._sites * clusters * len(up)


@lru_cache(maxsize=16)
def _cumulative_up_spins(sites: int, temperature: float) -> Floats:
    up = np.arange(sites + 1)
    log_weight = (2 * up - sites) ** 2 / (2 * sites * temperature) - gammaln(up + 1) - gammaln(sites - up + 1)
    cumulative = np.cumsum(np.exp(log_weight - log_weight.max()))
    return cumulative / cumulative[-1]
