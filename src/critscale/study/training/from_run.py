"""Learning from a run folder. Its samples lie at Tc, and are reweighted into the window."""

from pathlib import Path

from critscale.classifiers.threshold import Interval, Phases
from critscale.io.store import RunFolder
from critscale.stats.estimate import Estimate
from critscale.study.budget import Budget
from critscale.study.observables import moments
from critscale.study.stored import analyze_run, ledger_of, magnet_of
from critscale.study.study import Progress
from critscale.study.training.simulated import FEWEST_SITES, Simulated
from critscale.study.training.source import MomentsAndDensity, among, shape_of
from critscale.study.workers import Workers


class FromRun(Simulated):
    """A run keeps no configurations, so examples come from its system."""

    def __init__(self, path: Path, seed: int, pool: Workers, budget: Budget, progress: Progress) -> None:
        self._folder = RunFolder(path)
        super().__init__(magnet_of(self._folder), seed, pool, budget, progress)

    def phases(self, sizes: list[int], tc: float, window: Interval | None, whole: bool) -> list[Phases]:
        first = ledger_of(self._folder, self.system, lambda size: moments)
        large = [size for size in first.sizes if self.sites(size) >= FEWEST_SITES]
        sizes = among(first.sizes, sizes or (large if len(large) > 2 else None))
        observables = {
            size: MomentsAndDensity.around(shape_of(first.curve(size), tc), self.sites(size), bool(window), whole)
            for size in sizes
            if first.curve(size).covers(tc)
        }
        ledger = ledger_of(self._folder, self.system, lambda size: observables.get(size, moments))
        return list(filter(None, (entry.phases(ledger.curve(size), tc, window) for size, entry in observables.items())))

    def wide_windows(self, sizes: list[int] | None) -> dict[int, Interval]:
        return {}

    def binder_tc(self, near: float | None) -> tuple[Estimate | None, list[str]]:
        result = analyze_run(self._folder.folder, None, None)
        binder = result.estimators["binder"]
        return binder.tc if binder else None, result.warnings
