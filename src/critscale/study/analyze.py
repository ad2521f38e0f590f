"""`analyze`: the analysis of `find_tc`, on samples that already exist."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from threadpoolctl import threadpool_limits

from critscale.data.roles import Columns
from critscale.data.series import Data, read_series
from critscale.data.store import is_run
from critscale.models.catalogue import as_model
from critscale.models.universality import Scaling
from critscale.scaling.curves import M2, Curve
from critscale.scaling.interpolation import InterpolatedCurve
from critscale.stats.tally import Observables
from critscale.study.analysis import Analysis, analyse
from critscale.study.energy_check import with_checked_energies
from critscale.study.ledger import Ledger
from critscale.study.observables import SUPPLIED_BLOCKS, moments, tally_of
from critscale.study.readout import ClassifierLike, Readout, Window, choose_readout, observables_for
from critscale.study.result import Result, result_of
from critscale.study.screening import Screened, screen


def analyze(
    data: Data,
    *,
    columns: Columns = None,
    dim: int | None = None,
    temperatures: str | Path | None = None,
    model: str = "ising",
    classifier: ClassifierLike = None,
    kernel: str | None = None,
) -> Result:
    """Find Tc and the exponents from existing samples.

    Args:
        data: A run folder; a file, a folder or a path template, or a list of them; a data frame; or a mapping
            from (size, T) to configurations, to a series of m, to a pair (m, e) or to what `sample` returns.
        columns: The columns' roles, such as "_,abs_m,e", where no header gives them.
        dim: The lattice's dimension. Leave it out for graphs, whose size is N.
        temperatures: A file or template with one temperature for each row of the data.
        classifier: From `train`, or its file. By default, the scaling solution of the expected class.
        kernel: The classifier's output: "smooth" (the default), or the paper's "step".
    """
    with threadpool_limits(1, "blas"):
        if isinstance(data, str | Path) and is_run(Path(data)):
            from critscale.study.stored import analyze_run

            return analyze_run(Path(data), classifier, kernel)
        choose_readout(classifier, kernel, as_model(model).scaling(dim))  # a bad file is refused before reading
        dataset = read_series(data, columns, dim, temperatures)
        scaling = as_model(model).scaling(dataset.dimension)
        readout = choose_readout(classifier, kernel, scaling)
        screened = with_checked_energies(screen(dataset))
        analysis, window, ledger = _analyse_samples(screened, scaling, readout)
        if screened.reweighted and _sizes_used(analysis) < len(ledger.sizes):
            thinner = screened.without_energies("The temperatures lie too far apart to reweight all sizes to Tc")
            other = _analyse_samples(thinner, scaling, readout)
            if _sizes_used(other[0]) > _sizes_used(analysis):
                screened, (analysis, window, ledger) = thinner, other
        scale = screened.energy_scale
        run = {
            "reweighted": screened.reweighted,
            "energy_factor": scale and {**scale.factor.to_json(), "power_of_n": scale.power},
        }
        return result_of(
            analysis, dataset.name, window, ledger.summary(), notes=screened.notes, warnings=screened.warnings, run=run
        )


def _analyse_samples(
    screened: Screened, scaling: Scaling, readout: Readout | None
) -> tuple[Analysis, Window | None, Ledger]:
    """Binder's crossing comes first, and sets the amplitude of the classifier's threshold."""
    ledger, curves = _curves(screened, lambda size, sites: moments)
    analysis = analyse(curves, scaling, None)
    if not (readout and analysis.binder):
        return analysis, None, ledger
    tc = analysis.binder.tc.value
    if not (covering := [curve for curve in curves if curve.covers(tc)]):
        return analysis, None, ledger
    middle = covering[len(covering) // 2]
    window = Window(tc, middle.size, math.sqrt(middle.read(tc).means[0, M2]))
    curves = _curves(screened, partial(observables_for, readout, window))[1]
    return analyse(curves, scaling, readout), window, ledger


def _sizes_used(analysis: Analysis) -> int:
    return len(analysis.binder.sizes) if analysis.binder else int(analysis.crossover is not None)


def _curves(screened: Screened, observables: Callable[[int, int], Observables]) -> tuple[Ledger, Sequence[Curve]]:
    sites = {chains[0].size: chains[0].sites for chains in screened.points}
    ledger = Ledger(sites.__getitem__)
    for chains in screened.points:
        reach = None
        for chain in chains:
            tally = tally_of(chain, observables(chain.size, chain.sites), reach, SUPPLIED_BLOCKS)
            ledger.add(chain.size, tally)
            reach = tally.reach
    if screened.reweighted:
        return ledger, ledger.curves()
    return ledger, [InterpolatedCurve(size, sites[size], ledger.tallies(size)) for size in ledger.sizes]
