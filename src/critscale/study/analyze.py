"""`analyze`: the analysis of `find_tc`, on samples that already exist."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from threadpoolctl import threadpool_limits

from critscale.classifiers.readers import Readers
from critscale.errors import CritscaleError
from critscale.files import paths_in
from critscale.io.density import DensityOfStates, as_densities
from critscale.io.families import Where
from critscale.io.paths import name_of
from critscale.io.reports import names_run
from critscale.io.roles import Columns
from critscale.io.series import Data, Dataset, read_series
from critscale.models.catalogue import ISING, as_model
from critscale.models.universality import Scaling
from critscale.scaling.advice import Asker
from critscale.scaling.analysis import analyse
from critscale.scaling.curves import M2, Curve
from critscale.scaling.density_curve import DensityCurve
from critscale.scaling.interpolation import InterpolatedCurve
from critscale.scaling.outcome import Outcome
from critscale.stats.tally import Observables
from critscale.study import settings
from critscale.study.energy_check import with_checked_energies
from critscale.study.ledger import Ledger
from critscale.study.observables import SUPPLIED_BLOCKS, moments, tally_of
from critscale.study.readout import ClassifierLike, Readout, Window, choose_readout, loaded, observables_for, readers_of
from critscale.study.result import Origin, Result, result_of
from critscale.study.screening import Screened, screen
from critscale.systems.box import OPEN, as_boundary

SizeObservables = Callable[[int, int], Observables]
"""From a size and its sites."""


def analyze(
    data: Data,
    *,
    columns: Columns = None,
    dim: int | None = None,
    temperatures: str | Path | None = None,
    model: str | None = None,
    boundary: str | None = None,
    range: Sequence[float] | None = None,
    where: Where = None,
    classifier: ClassifierLike = None,
    kernel: str | None = None,
) -> Result:
    """Find Tc and the exponents from existing samples.

    Args:
        data: A run folder; a file, a folder or a path template, or a list of them; a data frame; or a mapping
            from (size, T) to configurations, to a series of m, to a pair (m, e) or to what `sample` returns.
            Or densities of states, as files or as `dos` returns them.
        columns: The columns' roles, such as "_,abs_m,e", where no header gives them.
        dim: The lattice's dimension. Leave it out for graphs, whose size is N.
        temperatures: A file or template with one temperature for each row of the data.
        model: By default the one that the files of `sample` name, or else Ising's.
        boundary: "periodic" or "open". By default it is periodic, unless the files or the crossing's height say not.
        range: Use only the temperatures from range[0] to range[1].
        where: Use only the rows of one family, such as {"h": 0.1}, where a second parameter was scanned.
        classifier: From `train`, or its file; a function from configurations to probabilities; or
            {size: function}. By default, the scaling solution of the expected class.
        kernel: The classifier's output: "smooth" (the default), or the paper's "step".
    """
    with threadpool_limits(1, "blas"):
        classifier = loaded(classifier)  # a bad file is refused before reading
        surface = None if boundary is None else as_boundary(boundary) == OPEN
        limits = settings.interval(range)
        if isinstance(data, list | tuple) and (run := next(filter(names_run, data), None)):
            raise CritscaleError(f"{run} is a run folder, which is never pooled with other data; give it alone.")
        is_folder = names_run(data)
        tables = None if is_folder else as_densities(data, dim)
        if limits and (is_folder or tables):
            raise CritscaleError(f"{name_of(data)} is used at all of its temperatures; leave out --range.")
        if where and (is_folder or tables):
            raise CritscaleError(f"{name_of(data)} holds one family only; leave out --where.")
        if is_folder:
            from critscale.study.stored import analyze_run

            result = analyze_run(Path(str(data)), classifier, kernel)
            if surface not in (None, result.scaling.has_surface):
                raise CritscaleError(f"{data} was not sampled with {boundary} boundaries; leave out --boundary.")
        elif tables:
            result = _analyze_densities(tables, name_of(data), surface, classifier, kernel)
        else:
            readers = readers_of(classifier)
            dataset = read_series(data, columns, dim, temperatures, model, keep_spins=bool(readers), where=where)
            result = _analyze_dataset(dataset.within(*limits) if limits else dataset, surface, classifier, kernel)
    if model and as_model(model).name != result.run["model"]:
        raise CritscaleError(f"{name_of(data)} belongs to the model {result.run['model']}; leave out --model.")
    return replace(result, inputs=paths_in(data, temperatures))


def _analyze_dataset(dataset: Dataset, surface: bool | None, classifier: ClassifierLike, kernel: str | None) -> Result:
    if dataset.boundary and surface not in (None, dataset.boundary == OPEN):
        raise CritscaleError(f"{dataset.name} was sampled with {dataset.boundary} boundaries; leave out --boundary.")
    if surface and dataset.dimension is None:
        raise CritscaleError("Only a lattice has a boundary; give its --dim, or leave out --boundary.")
    surface = dataset.boundary == OPEN if dataset.boundary else surface
    scaling = replace(dataset.model.scaling(dataset.dimension), has_surface=surface)
    readout = choose_readout(classifier, kernel, scaling, dataset.model)
    if readout and readout.readers:
        _read_configurations(dataset, readout.readers)
    screened, (analysis, window, ledger) = analyse_screened(with_checked_energies(screen(dataset)), scaling, readout)
    scale = screened.energy_scale
    run = {
        "model": dataset.model.name,
        "reweighted": screened.reweighted,
        "energy_factor": scale and {**scale.factor.to_json(), "power_of_n": scale.power},
    }
    origin = Origin(dataset.name, Asker.SAMPLES, ledger.summary(), run, screened.notes, screened.warnings)
    return result_of(analysis, origin, readout, window)


def _analyze_densities(
    tables: list[DensityOfStates], name: str, surface: bool | None, classifier: ClassifierLike, kernel: str | None
) -> Result:
    scaling = replace(ISING.scaling(tables[0].dimension), has_surface=surface)
    readout = choose_readout(classifier, kernel, scaling, ISING)
    if readout and readout.readers:
        raise CritscaleError("A density of states has no configurations; use a classifier that sees only m.")

    def curves(observables: SizeObservables) -> Sequence[Curve]:
        return [DensityCurve(table, observables(table.size, table.sites)) for table in tables]

    analysis, window = _with_output(curves, scaling, readout, None)
    sizes: list[dict[str, float]] = [{"size": table.size, "levels": len(table.E)} for table in tables]
    run = {"model": ISING.name, "method": "density of states"}
    origin = Origin(name, Asker.SAMPLES, sizes, run, [], [warning for table in tables for warning in table.warnings])
    return result_of(analysis, origin, readout, window)


def _read_configurations(dataset: Dataset, readers: Readers) -> None:
    """Put each configuration's outputs in its place, and drop the sizes that cannot be read."""
    if any(chain.spins is None for chains in dataset.points.values() for chain in chains):
        raise CritscaleError(
            f"This classifier reads whole configurations, which {dataset.name} lacks; use a kind that sees only m."
        )
    points = {place: chains for place, chains in dataset.points.items() if readers.fits(place[0], chains[0].sites)}
    kept = {size for size, _ in points}
    if len(kept) < 2:
        raise CritscaleError(
            f"The classifier reads {readers.describe_sizes()}, which fits {len(kept)} size(s) of these data, and a "
            "crossing needs two; train one for these sizes, or use a kind that sees only m."
        )
    if dropped := sorted(set(dataset.sizes) - kept):
        dataset.note(f"The classifier cannot read size {', '.join(map(str, dropped))}, which was left out.")
    dataset.points = {
        place: [
            replace(c, spins=None, outputs=readers.at(c.size, c.sites)(c.spins)[None])
            for c in chains
            if c.spins is not None
        ]
        for place, chains in points.items()
    }


def analyse_screened(
    screened: Screened, scaling: Scaling, readout: Readout | None, near: float | None = None
) -> tuple[Screened, tuple[Outcome, Window | None, Ledger]]:
    """With reweighting, unless interpolation gets more sizes to Tc."""

    def attempt(samples: Screened) -> tuple[Outcome, Window | None, Ledger]:
        ledgers: list[Ledger] = []
        return *_with_output(partial(_curves, samples, ledgers), scaling, readout, near), ledgers[0]

    found = attempt(screened)
    if screened.reweighted and _sizes_used(found[0]) < len(found[2].sizes):
        thinner = screened.without_energies("The temperatures lie too far apart to reweight all sizes to Tc")
        if _sizes_used((other := attempt(thinner))[0]) > _sizes_used(found[0]):
            return thinner, other
    return screened, found


def _with_output(
    curves_of: Callable[[SizeObservables], Sequence[Curve]],
    scaling: Scaling,
    readout: Readout | None,
    near: float | None,
) -> tuple[Outcome, Window | None]:
    """Binder's crossing comes first, and sets the amplitude of the classifier's threshold."""
    curves = curves_of(lambda size, sites: moments)
    analysis = analyse(curves, scaling, crossed_near=near)
    if not (readout and analysis.binder):
        return analysis, None
    tc = analysis.binder.tc.value
    if not (covering := [curve for curve in curves if curve.covers(tc)]):
        return analysis, None
    middle = covering[len(covering) // 2]
    window = Window(tc, middle.size, math.sqrt(middle.read(tc).means[0, M2]))
    curves = curves if readout.readers else curves_of(partial(observables_for, readout, window))
    return analyse(curves, scaling, readout), window


def _sizes_used(analysis: Outcome) -> int:
    if analysis.latent_heat:
        return len(analysis.curves)
    return len(analysis.crossing.sizes) if analysis.crossing else int(analysis.crossover is not None)


def _curves(screened: Screened, ledgers: list[Ledger], observables: SizeObservables) -> Sequence[Curve]:
    """Their ledger joins `ledgers`. Only the first needs the energy's histograms."""
    sites = {chains[0].size: chains[0].sites for chains in screened.points}
    ledger = Ledger(sites.__getitem__)
    for chains in screened.points:
        reach = None
        for chain in chains:
            tally = tally_of(chain, observables(chain.size, chain.sites), reach, SUPPLIED_BLOCKS, phases=not ledgers)
            ledger.add(chain.size, tally)
            reach = tally.reach
    ledgers.append(ledger)
    if screened.reweighted:
        return ledger.curves()
    return [InterpolatedCurve(size, sites[size], ledger.tallies(size)) for size in ledger.sizes]
