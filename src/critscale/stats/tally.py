"""Reweighted sums over independent units: all that the analysis needs of a series, in fixed memory.

A unit is a block of a chain, or all the samples of one random graph. Units are dealt into at most GROUPS
groups, whose scatter gives the errors.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from critscale.arrays import Floats
from critscale.stats.autocorrelation import passage_time, slowest_time
from critscale.stats.histogram import Histogram, histogram

GROUPS = 128
NODES = np.sin(np.pi / 2 * np.linspace(-1, 1, 13))
"""Chebyshev points, at which the sums are taken, as fractions of the reach."""
REACH = 1.7
"""In 1/T, as a multiple of one over the standard deviation of the total energy."""
LONGEST_REACH = 0.3
"""As a fraction of 1/T."""
BLOCK_TIMES = 30
"""A block is at least this many autocorrelation times long."""
GROUPS_PER_CONTROL = 10
CHUNK = 1 << 14
BINS_PER_REACH = 10
"""A histogram's bins are this much narrower than one over the reach."""
MIXING_TIMES = 12
"""A chain that is shorter than this many autocorrelation times may not have left its start."""

Observables = Callable[[Floats], Floats]
"""From abs(m) to the observables, along a new last axis."""


@dataclass(frozen=True)
class Tally:
    """Sums at the inverse temperatures 1/T + reach * NODES, with the weight exp(-(shift in 1/T) (E - energy))."""

    temperature: float
    reach: float
    energy: float
    sums: Floats
    """(groups, nodes, 2 + observables): the sums of w, of w^2 and of w times each observable."""
    controls: Floats
    """(groups, controls): sums over samples."""
    units: int
    chains: int
    samples: int
    tau: float
    energy_variance: float
    quenched: bool
    thermal_variance: float
    """For random graphs: a chain's length times the variance that sampling alone gives its mean of m^2."""
    captured: float = 1.0
    """The share of the variance that the blocks' scatter shows. It is below one if they had to be short."""
    histogram: Histogram | None = None
    """Of the energy, with a row for each group."""

    @property
    def mixed(self) -> bool:
        return self.samples > MIXING_TIMES * self.tau * self.chains

    @property
    def effective_samples(self) -> float:
        return self.samples / (2 * self.tau)

    @property
    def natural_reach(self) -> float:
        return natural_reach(self.energy_variance, self.temperature)

    def merged(self, other: "Tally") -> "Tally":
        """Both together. They must share their temperature and reach."""
        rescale = np.ones(other.sums.shape[1:])
        if not self.quenched:  # a random graph's weights are normalised already
            rescale *= np.exp(-self.reach * NODES * (other.energy - self.energy))[:, None]
            rescale[:, 1] **= 2
        share = other.samples / (self.samples + other.samples)
        means = {
            name: (1 - share) * getattr(self, name) + share * getattr(other, name)
            for name in ("tau", "energy_variance", "thermal_variance")
        }
        both = None
        if self.histogram and other.histogram:
            ours, theirs = self.histogram.beside(other.histogram), other.histogram.beside(self.histogram)
            both = replace(ours, counts=_dealt(theirs.counts, ours.counts, self.units))
        return replace(
            self,
            histogram=both,
            sums=_dealt(other.sums * rescale, self.sums, self.units),
            controls=_dealt(other.controls, self.controls, self.units),
            units=self.units + other.units,
            chains=self.chains + other.chains,
            samples=self.samples + other.samples,
            **means,
        )

    def as_sampled(self) -> tuple[Floats, Floats]:
        """What `means` gives at the sampled temperature."""
        means, contributions = self.means()
        return means[len(NODES) // 2], contributions[:, len(NODES) // 2]

    def overlap(self) -> Floats:
        """At each node, Kish's effective share of the samples that survives reweighting."""
        weight, square = self.sums[..., :2].sum(axis=0).T
        return weight**2 / (square * self.samples)

    def means(self) -> tuple[Floats, Floats]:
        """The means, (nodes, observables), and each group's contribution to their error.

        A mean is the intercept of a weighted regression on the controls, whose true means are zero. The
        contributions are leverage-corrected residuals; their squares add up to the variance.
        """
        weights = self.sums[..., 0].T
        values = self.sums[..., 2:].transpose(1, 0, 2) / weights[..., None]
        groups = weights.shape[1]
        controls = self.controls[:, : groups // GROUPS_PER_CONTROL] / weights[len(NODES) // 2, :, None]
        design = np.column_stack([np.ones(groups), controls])
        roots = np.sqrt(weights / weights.sum(axis=1, keepdims=True))
        solver = np.linalg.pinv(roots[..., None] * design, rcond=1e-7) * roots[:, None]
        coefficients = solver @ values
        leverage = np.einsum("gc,kcg->kg", design, solver)
        scale = solver[:, 0] / np.sqrt(self.captured * np.maximum(1 - leverage, 1e-3))
        return coefficients[:, 0], ((values - design @ coefficients) * scale[..., None]).transpose(1, 0, 2)


def natural_reach(energy_variance: float, temperature: float) -> float:
    return min(LONGEST_REACH / temperature, REACH / math.sqrt(energy_variance) if energy_variance else math.inf)


def tally(
    m: Floats,
    total_energy: Floats | None,
    temperature: float,
    observables: Observables,
    *,
    reach: float | None = None,
    controls: Floats | None = None,
    blocks: tuple[int, int] = (1, 16),
    phases: bool = False,
    recorded: Floats | None = None,
) -> Tally:
    """Sum chains, given as rows. With `controls`, each chain is a random graph of its own.

    Otherwise the chains are cut into between `blocks[0]` and `blocks[1]` units in all, or one each.
    `phases` looks out for two of them: it keeps the energy's histogram, and counts chains that stay apart as slow.
    `recorded` has further observables, (chains, length, columns), that are no functions of m.
    """
    chains, length = m.shape
    tau = slowest_time(m, total_energy)
    energy = np.zeros(m.shape) if total_energy is None else total_energy
    centre = energy.mean(axis=None if controls is None else 1, keepdims=True)
    variance = float(np.mean((energy - centre) ** 2))
    if phases and controls is None and chains > 1:
        tau = max(tau, passage_time(energy), passage_time(np.abs(m)))
    reach = natural_reach(variance, temperature) if reach is None else reach
    quenched, pieces = controls is not None, 2
    if not quenched:
        pieces = max(1, -(-blocks[0] // chains), min(blocks[1] // chains, int(length / (BLOCK_TIMES * tau))))
    pieces = min(pieces, length)
    sums = _block_sums(np.abs(m), reach * (energy - centre), observables, recorded, pieces)
    counted = None
    if phases and total_energy is not None:
        each = 1 if quenched else pieces
        unit = each * np.arange(chains)[:, None] + (np.arange(length) * each + each - 1) // length
        counted = histogram(energy, unit % GROUPS, 1 / (BINS_PER_REACH * reach))
    thermal_variance = 0.0
    if controls is None:
        controls = np.empty((len(sums), 0))
    else:
        sums = _per_graph(sums.reshape(chains, 2, *sums.shape[1:]), length)
        halves = m[:, : length // 2] ** 2, m[:, length // 2 :] ** 2
        gaps = halves[0].mean(axis=1, dtype=float) - halves[1].mean(axis=1, dtype=float)
        thermal_variance = float(np.mean(gaps**2)) * length / 4
    return Tally(
        temperature, reach, float(centre.mean()), _dealt(sums), _dealt(controls * length),
        len(sums), chains, m.size, tau, variance, quenched, thermal_variance,
        _captured(length / pieces, tau) if pieces > 1 and not quenched and blocks[0] > 1 else 1.0, counted,
    )  # fmt: skip


def _captured(block: float, tau: float) -> float:
    """For an exponential autocorrelation."""
    rho = (2 * tau - 1) / (2 * tau + 1)
    return max(0.1, 1 - 2 * rho * (1 - rho**block) / (block * (1 - rho**2)))


def _block_sums(
    abs_m: Floats, exponent: Floats, observables: Observables, recorded: Floats | None, pieces: int
) -> Floats:
    chains, length = abs_m.shape
    edges = np.arange(pieces + 1) * length // pieces
    rows = max(1, CHUNK * pieces // length)
    sums = []
    for start in range(0, chains, rows):
        for piece in range(pieces):
            part = np.s_[start : start + rows, edges[piece] : edges[piece + 1]]
            weights = np.exp(np.clip(exponent[part], -200, 200)[:, None] * -NODES[:, None])
            totals = weights.sum(axis=-1), np.einsum("cks,cks->ck", weights, weights)
            columns = [observables(abs_m[part].astype(float)), *([] if recorded is None else [recorded[part]])]
            sums.append(np.dstack([*totals, *(weights @ values for values in columns)]))
    by_piece = [np.concatenate(sums[piece::pieces]) for piece in range(pieces)]
    return np.stack(by_piece, axis=1).reshape(chains * pieces, len(NODES), -1)


def _per_graph(halves: Floats, length: int) -> Floats:
    """Each graph's own means, times its number of samples.

    A reweighted mean is a ratio, with a bias in 1/samples that would survive any number of graphs. The
    jackknife over a chain's two halves removes it.
    """
    whole = halves.sum(axis=1)
    means = 2 * whole / whole[..., :1] - (halves / halves[..., :1]).mean(axis=1)
    means[..., 1] = length * whole[..., 1] / whole[..., 0] ** 2
    return length * means


def _dealt(units: Floats, groups: Floats | None = None, dealt: int = 0) -> Floats:
    """Add units to the groups in turn, after `dealt` earlier ones."""
    result = np.zeros((min(GROUPS, dealt + len(units)), *units.shape[1:]))
    if groups is not None:
        result[: len(groups)] = groups
    for start in range(0, len(units), GROUPS):
        hand = units[start : start + GROUPS]
        result[(dealt + np.arange(len(hand))) % GROUPS] += hand
    return result
