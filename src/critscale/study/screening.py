"""What published data really contain: burn-in, frozen chains, and energies on another scale."""

import itertools
from dataclasses import dataclass, field, replace
from fractions import Fraction

import numpy as np

from critscale.data.samples import Samples
from critscale.data.series import Dataset
from critscale.errors import CritscaleError
from critscale.scaling.interpolation import DEGREE
from critscale.stats.autocorrelation import slowest_time
from critscale.stats.energy_scale import EnergyScale, common_scale, pair_factor
from critscale.stats.equilibration import burn_in, is_frozen

FEWEST_SAMPLES = 10
FEWEST_TIMES = 16
"""A series shorter than this many autocorrelation times cannot give its own error."""
FEWEST_GRAPHS = 8
USABLE_FACTOR = 0.1
"""The largest relative error at which the energies' scale counts as measured."""


@dataclass
class Screened:
    """The samples that may be used. Their energies are right, or absent."""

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
    for (size, temperature), chains in dataset.points.items():
        place = f"{symbol} = {size}, T = {temperature:.7g}"
        moving = [chain for chain in chains if not is_frozen(np.abs(chain.m[0]))]
        frozen += [place] * (len(chains) - len(moving))
        cuts = [
            max(burn_in(row[0].astype(float)) for row in (chain.m**2, chain.e) if row is not None) for chain in moving
        ]
        trimmed += [f"{cut} at {place}" for cut in cuts if cut]
        kept = [_sliced(chain, cut) for chain, cut in zip(moving, cuts, strict=True)]
        if quenched and kept:
            screened.points.append([replace(chain, quenched=True, controls=np.empty((1, 0))) for chain in kept])
        elif kept:
            joined = _joined(kept)
            if joined.m.size < max(FEWEST_SAMPLES, FEWEST_TIMES * slowest_time(joined.m, joined.e)):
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
    return _with_checked_energies(screened, quenched) if screened.points else screened


def _with_checked_energies(screened: Screened, quenched: bool) -> Screened:
    if not screened.reweighted:
        return screened.without_energies("Energies are missing")
    series = [] if quenched else [(s, s.e[0] * s.sites) for (s,) in screened.points if s.e is not None]
    found = (
        pair_factor(a.sites, (a.temperature, b.temperature), first, second)
        for (a, first), (b, second) in itertools.pairwise(series)
        if a.size == b.size
    )
    pairs = [pair for pair in found if pair]
    scale = common_scale(pairs) if pairs else None
    if scale and (scale.p_value < 1e-4 or (scale.factor.deviation(1) > 5 > scale.factor.deviation(0))):
        return screened.without_energies("No one scale makes the energies agree with the temperatures")
    if scale is None or scale.factor.error > USABLE_FACTOR * abs(scale.factor.value):
        sizes = [chains[0].size for chains in screened.points]
        if min(map(sizes.count, sizes)) > DEGREE:
            return screened.without_energies(
                "The energies' scale could not be checked against neighbouring temperatures"
            )
        else:
            screened.warnings.append(
                "The energies were reweighted as given, because no neighbouring temperatures overlap enough to "
                "check their scale. Make sure that they are per spin, in the units of T, or add temperatures."
            )
    elif scale.power == 0 and scale.factor.deviation(1) < 4:
        screened.notes.append(
            f"The energies agree with the temperatures (scale {scale.factor}, fitted), and are reweighted as given."
        )
    else:
        screened.energy_scale = scale
        screened.points = [
            [replace(s, e=s.e * scale.factor.value * float(s.sites) ** scale.power)]
            for (s,) in screened.points
            if s.e is not None
        ]
        screened.notes.append(
            f"These energies are {_in_words(scale)} the true ones, and were rescaled before reweighting."
        )
    return screened


def _in_words(scale: EnergyScale) -> str:
    ratio = scale.factor.mapped(1 / scale.factor.value, scale.factor.value**-2)
    simple = Fraction(ratio.value).limit_denominator(6)
    words = f"{simple} (fitted: {ratio})" if simple and ratio.deviation(float(simple)) < 3.5 else f"{ratio} (fitted)"
    return words + {0: " of", -1: " times N times", 1: " over N times"}[scale.power]


def _sliced(chain: Samples, start: int) -> Samples:
    return replace(chain, m=chain.m[:, start:], e=None if chain.e is None else chain.e[:, start:])


def _joined(chains: list[Samples]) -> Samples:
    energies = [chain.e for chain in chains if chain.e is not None]
    e = np.hstack(energies) if len(energies) == len(chains) else None
    return replace(chains[0], m=np.hstack([chain.m for chain in chains]), e=e)


def _some(items: list[str]) -> str:
    return "; ".join(items[:3]) + ("; and others" if len(items) > 3 else "")
