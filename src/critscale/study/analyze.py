"""`analyze`: the analysis of `find_tc`, on samples that already exist."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path

from threadpoolctl import threadpool_limits

from critscale.data.roles import Columns
from critscale.data.series import Data, read_series
from critscale.data.store import is_run
from critscale.models.catalogue import model_name
from critscale.models.universality import expected_scaling
from critscale.scaling.curves import M2, Curve
from critscale.scaling.interpolation import InterpolatedCurve
from critscale.stats.tally import Observables
from critscale.study.analysis import analyse
from critscale.study.ledger import Ledger
from critscale.study.observables import moments, tally_of
from critscale.study.readout import ClassifierLike, Window, choose_readout, observables_for
from critscale.study.result import Result, result_of
from critscale.study.screening import Screened, screen

BLOCKS = (10, 64)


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
    model_name(model)
    with threadpool_limits(1, "blas"):
        if isinstance(data, str | Path) and is_run(Path(data)):
            from critscale.study.stored import analyze_run

            return analyze_run(Path(data), classifier, kernel)
        choose_readout(classifier, kernel, expected_scaling(dim))  # a bad file is refused before reading
        dataset = read_series(data, columns, dim, temperatures)
        scaling = expected_scaling(dataset.dimension)
        readout = choose_readout(classifier, kernel, scaling)
        screened = screen(dataset)
        ledger, curves = curves_of(screened, lambda size, sites: moments)
        analysis, window = analyse(curves, scaling, None), None
        if readout and analysis.binder:
            tc, size = analysis.binder.tc.value, analysis.binder.sizes[len(analysis.binder.sizes) // 2]
            middle = next(curve for curve in curves if curve.size == size)
            window = found = Window(tc, size, math.sqrt(middle.read(tc).means[0, M2]))
            curves = curves_of(screened, lambda size, sites: observables_for(readout, found, size, sites))[1]
            analysis = analyse(curves, scaling, readout)
        scale = screened.energy_scale
        run = {
            "reweighted": screened.reweighted,
            "energy_factor": scale and {**scale.factor.to_json(), "power_of_n": scale.power},
        }
        return result_of(
            analysis,
            dataset.name,
            window,
            ledger.summary(),
            notes=screened.notes,
            warnings=screened.warnings,
            run=run,
        )


def curves_of(
    screened: Screened, observables: Callable[[int, int], Observables]
) -> tuple[Ledger, Sequence[Curve]]:
    sites = {chains[0].size: chains[0].sites for chains in screened.points}
    ledger = Ledger(sites.__getitem__)
    for chains in screened.points:
        reach = None
        for chain in chains:
            tally = tally_of(chain, observables(chain.size, chain.sites), reach, BLOCKS)
            ledger.add(chain.size, tally)
            reach = tally.reach
    if screened.reweighted:
        return ledger, ledger.curves()
    return ledger, [InterpolatedCurve(size, sites[size], ledger.tallies(size)) for size in ledger.sizes]
