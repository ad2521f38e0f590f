"""What published data really contain: burn-in, frozen chains, and series that are too short."""

import itertools
import math
from dataclasses import dataclass, field, replace

import numpy as np

from critscale.arrays import Array
from critscale.data.samples import Samples
from critscale.data.series import Dataset
from critscale.errors import CritscaleError
from critscale.stats.autocorrelation import slowest_time
from critscale.stats.energy_scale import EnergyScale
from critscale.stats.equilibration import burn_in, is_frozen

FEWEST_SAMPLES = 10
FEWEST_TIMES = 16
"""A series shorter than this many autocorrelation times cannot give its own error."""
FEWEST_GRAPHS = 8
FEWEST_POOLS = 20


@dataclass
class Screened:
    """The samples that may be used."""

    points: list[list[Samples]] = field(default_factory=list)
    """For each size and temperature, one joined series, or one series for each random graph."""
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    energy_scale: EnergyScale | None = None

    @property
    def reweighted(self) -> bool:
        return all(chain.e is not None for chains in self.points for chain in chains)

    def without_energies(self, reason: str) -> "Screened":
        points = [[replace(chain, e=None) for chain in chains] for chains in self.points]
        note = f"{reason}, so the curves are interpolated in T instead of reweighted."
        return Screened(points, [*self.notes, note], self.warnings)


def screen(dataset: Dataset) -> Screened:
    screened = Screened(notes=list(dataset.notes))
    symbol = "N" if dataset.dimension is None else "L"
    quenched = dataset.dimension is None and all(
        len(chains) >= FEWEST_GRAPHS and chains[0].m.size >= FEWEST_SAMPLES for chains in dataset.points.values()
    )
    trimmed, frozen, short = [], [], []
    for (size, temperature), chains in _pooled(dataset, screened.notes).items():
        place = f"{symbol} = {size}, T = {temperature:.7g}"
        moving = [chain for chain in chains if not is_frozen(np.abs(chain.m[0]))]
        frozen += [place] * (len(chains) - len(moving))
        cuts = [
            max(burn_in(row[0].astype(float)) for row in (chain.m**2, chain.e) if row is not None) for chain in moving
        ]
        trimmed += [f"{cut} at {place}" for cut in cuts if cut]
        kept = [chain.part(np.s_[cut:]) for chain, cut in zip(moving, cuts, strict=True)]
        if quenched and kept:
            screened.points.append([replace(chain, quenched=True, controls=np.empty((1, 0))) for chain in kept])
        elif kept:
            joined = joined_chains(kept)
            tau = slowest_time(joined.m, joined.e)
            if joined.m.size < FEWEST_SAMPLES or (tau > 1.5 and joined.m.size < FEWEST_TIMES * tau):
                short.append(place)
            else:
                screened.points.append([joined])
    if trimmed:
        screened.notes.append(f"Burn-in was cut from {len(trimmed)} series: the first {_some(trimmed)}.")
    if frozen:
        screened.warnings.append(f"{len(frozen)} frozen chain(s) were left out ({_some(frozen)}). Simulate them again.")
    if short:
        screened.warnings.append(
            f"{len(short)} series were left out, being shorter than {FEWEST_SAMPLES} samples or {FEWEST_TIMES} "
            f"autocorrelation times ({_some(short)}). Run them for longer."
        )
    if dataset.dimension is None and not quenched and len(dataset.sizes) > 1:
        screened.warnings.append(
            "The errors do not include the scatter between random graphs. If these are random graphs, give "
            f"at least {FEWEST_GRAPHS} for each size and temperature, one to a file."
        )
    if all(chain.m.size == 1 for chains in dataset.points.values() for chain in chains) and not screened.points:
        raise CritscaleError(
            f"{dataset.name} has too few rows at each size and temperature to be samples; "
            "for a table of averages, use critscale collapse."
        )
    return screened


def _pooled(dataset: Dataset, notes: list[str]) -> dict[tuple[int, float], list[Samples]]:
    """Where a size has a few configurations at each of many temperatures, neighbours form one series."""
    points: dict[tuple[int, float], list[Samples]] = {}
    for size, group in itertools.groupby(dataset.points.items(), lambda item: item[0][0]):
        places = dict(group)
        counts = [sum(chain.m.size for chain in chains) for chains in places.values()]
        together = math.ceil(FEWEST_SAMPLES / np.median(counts))
        if together == 1 or not dataset.configurations or len(places) < FEWEST_POOLS * together:
            points |= places
            continue
        notes.append(
            f"Size {size} has few samples at each temperature, so {together} neighbours were pooled at a time."
        )
        every = list(places.values())
        for members in np.array_split(np.arange(len(every)), len(every) // together):
            chains = [chain for member in members for chain in every[member]]
            mean = float(np.average([c.temperature for c in chains], weights=[c.m.size for c in chains]))
            points[size, mean] = [replace(joined_chains(chains), temperature=mean, e=None)]
    return points


def joined_chains(chains: list[Samples]) -> Samples:
    def whole(name: str, axis: int) -> Array | None:
        parts = [getattr(chain, name) for chain in chains]
        return None if any(part is None for part in parts) else np.concatenate(parts, axis)

    if len(chains) == 1:
        return chains[0]
    m = np.hstack([chain.m for chain in chains])
    return replace(chains[0], m=m, e=whole("e", 1), outputs=whole("outputs", 1), spins=whole("spins", 0))


def _some(items: list[str]) -> str:
    return "; ".join(items[:3]) + ("; and others" if len(items) > 3 else "")
