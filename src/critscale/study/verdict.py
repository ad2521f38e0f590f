"""From curves to a verdict. Simulated and supplied samples both come through here."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from critscale.models.universality import Scaling
from critscale.scaling import bkt
from critscale.scaling.coexistence import find_peaks, latent_heat, transition_temperature
from critscale.scaling.crossover import fit_crossover, half_maximum_range
from critscale.scaling.curves import Curve, ReweightedCurve
from critscale.scaling.interpolation import InterpolatedCurve
from critscale.scaling.ordering import MIDWAY, Ordering, compare, runs_away
from critscale.stats.estimate import Estimate
from critscale.study.analysis import Analysis
from critscale.study.continuous import fit_binder, fit_classifier
from critscale.study.readout import Readout


def analyse(
    curves: Sequence[Curve], scaling: Scaling, readout: Readout | None, identity: dict[str, Any] | None = None,
    crossed_near: float | None = None,
) -> Analysis:  # fmt: skip
    """`curves` run from small to large, and `identity` is the system's where that is known.

    `crossed_near` is given where other samples have shown already that the cumulants cross. Where no class is
    expected, the corrections can be anything, and these samples must show it again.
    """
    analysis = Analysis(curves, scaling, readout)
    if not curves:
        analysis.warnings.append("No Tc can be quoted, because there are no usable samples. Sample for longer.")
    elif len(curves) == 1:
        _find_crossover(analysis)
    elif scaling.order == "algebraic":
        _fit_decay(analysis, crossed_near)
    else:
        ordering, analysis.peaks = clearest_ordering(curves, scaling), find_peaks(curves)
        analysis.latent_heat = latent_heat(analysis.peaks, scaling.dimension)
        start = ordering.crossing if ordering.crosses else crossed_near if scaling.universality else None
        if analysis.latent_heat:
            analysis.verdict, analysis.readout = "first-order", None
            analysis.guess = analysis.jump = transition_temperature(analysis.peaks)
        elif start is None or scaling.order == "none":
            _explain_absence(analysis, ordering)
        elif fit_binder(analysis, start) and readout:
            fit_classifier(analysis, readout, identity)
    return analysis


def clearest_ordering(curves: Sequence[Curve], scaling: Scaling) -> Ordering:
    """Of the larger sizes against much smaller ones, the first pair that crosses, or else the clearest."""
    orderings = []
    for top in range(len(curves) - 1, max(0, len(curves) // 2 - 1), -1):
        far_below = [curve for curve in curves[:top] if 15 * curve.sites <= curves[top].sites]
        for small in dict.fromkeys([*far_below[-1:], curves[0], curves[top - 1]]):
            orderings.append(compare(small, curves[top], scaling))
            if orderings[-1].crosses:
                return orderings[-1]
    return max(orderings, key=lambda o: (o.never_orders or o.never_disorders, np.abs(o.z).max(initial=-1)))


def _find_crossover(analysis: Analysis) -> None:
    (curve,) = analysis.curves
    analysis.crossover = fit_crossover(curve)
    if analysis.crossover is None and isinstance(curve, ReweightedCurve):  # a broad peak outruns reweighting
        bridged = InterpolatedCurve(curve.size, curve.sites, curve.tallies)
        if crossover := fit_crossover(bridged):
            analysis.curves, analysis.crossover = [bridged], crossover
    if analysis.crossover:
        analysis.verdict = "crossover"
        advice = "One size has a crossover, but no Tc and no exponents. Add at least two more sizes to get them."
    else:
        low, high = half_maximum_range(curve)
        where = "lower" if low is None else "higher" if high is None else "more closely spaced"
        advice = (
            "One size has no Tc, and its samples do not cover the susceptibility's peak down to half its "
            f"height. Add {where} temperatures for a crossover, and two more sizes for Tc."
        )
    analysis.warnings.append(advice)


def _explain_absence(analysis: Analysis, ordering: Ordering) -> None:
    largest = f"{analysis.scaling.size_symbol} = {analysis.curves[-1].size}"
    temperatures = analysis.curves[-1].grid()
    if analysis.scaling.may_jump and analysis.peaks:
        analysis.guess = Estimate(float(1 / analysis.peaks[-1].beta[0]), 0.0)
        reason = "the energy has two peaks, but these sizes cannot tell whether the transition is first order"
        remedy = "Allow more time, since chains seldom pass between the phases"
    elif analysis.scaling.order == "none" and not runs_away(analysis.curves, analysis.scaling):
        reason = f"spins of three components cannot order in two dimensions, and up to {largest} no transition shows"
        remedy = "Larger sizes would show the onset of order moving on toward T = 0"
    elif ordering.never_orders or ordering.never_disorders or analysis.scaling.order == "none":
        state = "more" if ordering.never_disorders else "less"
        reason = f"up to {largest} a larger system is {state} ordered at every temperature"
        if runs_away(analysis.curves, analysis.scaling):
            analysis.verdict = "no-transition"
            reason += ", and the onset of order shows no sign of settling"
        remedy = "If there is a transition, only larger sizes can show it"
    elif len(temperatures) and temperatures[-1] > 100 * temperatures[0] and not np.any(ordering.cumulant > MIDWAY):
        analysis.verdict = "no-transition"
        reason = f"up to {largest} the system stays disordered down to T = {temperatures[0]:.2g}"
        remedy = "Check that it has a giant component"
    elif not len(ordering.temperatures):
        reason = "no two sizes cover a common temperature"
        remedy = "Sample all sizes at the same, closely spaced temperatures, for at least 50 autocorrelation times"
    elif ordering.shows_disorder and not ordering.shows_order:
        reason = "the ordered phase does not show clearly in the samples"
        analysis.guess = Estimate(float(ordering.temperatures[0]), 0.0)
        remedy = f"Sample more, at and below T = {ordering.temperatures[0]:.6g}"
    elif ordering.shows_order and not ordering.shows_disorder:
        reason = "the disordered phase does not show clearly in the samples"
        analysis.guess = Estimate(float(ordering.temperatures[-1]), 0.0)
        remedy = f"Sample more, at and above T = {ordering.temperatures[-1]:.6g}"
    else:
        reason = "the Binder cumulants do not cross clearly"
        remedy = "Sample for longer, with sizes that lie further apart"
    analysis.warnings.append(f"No Tc can be quoted, because {reason}. {remedy}.")


def _fit_decay(analysis: Analysis, start: float | None) -> None:
    curves = analysis.curves
    pairs = [(curves[top // 2], curves[top]) for top in range(len(curves) - 1, 0, -1)]
    start = start or next(filter(None, (bkt.apparent_transition(*pair) for pair in pairs)), None)
    crossing = bkt.fit_transition(curves, analysis.scaling, start) if start else None
    analysis.guess = crossing.tc if crossing else None
    if problem := bkt.objection(crossing):
        analysis.warnings.append(f"No Tc can be quoted, because {problem}. Sample more sizes, and for longer.")
    else:
        analysis.verdict, analysis.decay = "bkt", crossing
