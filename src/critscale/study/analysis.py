"""From curves to a verdict, Tc and the exponents. Simulated and supplied samples both come through here."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from critscale.models.universality import Scaling
from critscale.scaling import bkt
from critscale.scaling.coexistence import Peaks, find_peaks, latent_heat
from critscale.scaling.crossing import Crossing, fit_crossing
from critscale.scaling.crossover import Crossover, fit_crossover, half_maximum_range
from critscale.scaling.curves import Curve, ReweightedCurve, binder, mean_output
from critscale.scaling.cuts import Cut, disagreement, fit_cuts
from critscale.scaling.exponents import Exponents, fit_exponents
from critscale.scaling.interpolation import InterpolatedCurve
from critscale.scaling.ordering import ALMOST_DISORDERED, MIDWAY, Ordering, compare, runs_away
from critscale.stats.estimate import Estimate
from critscale.study.readout import Readout

EXCLUDED = 4.5
"""A class is rejected at this many errors. Several tests are made, and a false alarm costs precision."""
HOPELESS_FIT = 1e-5
TESTABLE = 0.25
"""The largest relative error of beta/nu that still tests a class."""
LIKE_THE_VOLUME = {False: 0.85, True: 0.72}
"""1/nu over the dimension, from which on a transition may be first order; less where that is likely anyway."""


@dataclass
class Analysis:
    curves: Sequence[Curve]
    scaling: Scaling
    readout: Readout | None
    verdict: str = "undetermined"
    guess: Estimate | None = None
    """Where to sample next, which is known sooner than a Tc can be quoted."""
    binder: Crossing | None = None
    classifier: Crossing | None = None
    decay: Crossing | None = None
    """A BKT transition's."""
    peaks: list[Peaks] = field(default_factory=list)
    latent_heat: Estimate | None = None
    exponents: Exponents | None = None
    cuts: list[Cut] = field(default_factory=list)
    crossover: Crossover | None = None
    transfer: str = "untested"
    circular: bool = False
    """Whether the classifier was trained on this very system."""
    warnings: list[str] = field(default_factory=list)

    @property
    def headline(self) -> str | None:
        """The classifier, where its class holds, it was trained elsewhere and it sees only m; else Binder."""
        if self.binder is None:
            return "decay" if self.decay else None
        trusted = self.readout and not self.readout.readers and self.transfer == "holds" and not self.circular
        return "classifier" if self.classifier and trusted else "binder"

    @property
    def crossing(self) -> Crossing | None:
        return self.classifier if self.headline == "classifier" else self.binder or self.decay

    @property
    def tc(self) -> Estimate | None:
        return self.crossing.tc if self.crossing else None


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
        shown = scaling.universality or analysis.latent_heat
        start = ordering.crossing if ordering.crosses else crossed_near if shown else None
        if start is None or scaling.order == "none":
            analysis.latent_heat = None
            _explain_absence(analysis, ordering)
        elif analysis.latent_heat:
            _fit_jump(analysis, start)
        elif _fit_binder(analysis, start) and readout:
            _fit_classifier(analysis, readout, identity)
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
    if analysis.scaling.may_jump and any(peaks.clear for peaks in analysis.peaks):
        reason = "the energy has two peaks, as at a first-order transition, but the sizes do not cross clearly yet"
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


def _fit_jump(analysis: Analysis, start: float) -> None:
    """The cumulants cross where the phases have fixed weights. Small sizes approach that in no known way."""
    analysis.scaling, analysis.readout = replace(analysis.scaling, universality=None), None
    crossing = fit_crossing(analysis.curves, binder, analysis.scaling, start)
    analysis.guess = Estimate(start, 0.0)
    if crossing and crossing.settled and crossing.average.p_value > HOPELESS_FIT:
        analysis.verdict, analysis.binder = "first-order", crossing
    else:
        analysis.latent_heat = None
        analysis.warnings.append(
            f"Two phases coexist near T = {start:.6g}, as at a first-order transition, but no Tc can be quoted, "
            "because the sizes do not settle on one temperature. Sample for longer there."
        )


def _fit_binder(analysis: Analysis, start: float) -> bool:
    """Binder's Tc and the exponents, with the corrections of the expected class if the exponents allow it."""
    scaling, curves = analysis.scaling, analysis.curves
    crossing = fit_crossing(curves, binder, scaling, start)
    analysis.guess = crossing.tc if crossing and crossing.settled and not scaling.may_jump else Estimate(start, 0.0)
    exponents = fit_exponents(curves, crossing, scaling) if crossing and crossing.settled else None
    if problem := _problem(crossing, exponents, scaling, start) or _may_jump(analysis, exponents, start):
        analysis.warnings.append(f"No Tc can be quoted, because {problem}.")
        return False
    assert crossing
    expected = scaling.universality
    if exponents and expected and (misfit := _misfit(exponents, expected.beta_over_nu, expected.slack[1], expected.nu)):
        analysis.warnings.append(
            f"These data are not in the {expected.name} class: {misfit}. The fits allow for unknown corrections "
            "instead. Check the dimension and the model, or add larger sizes."
        )
        analysis.scaling = replace(scaling, universality=None)
        analysis.transfer = "fails" if analysis.readout and not analysis.readout.trained else analysis.transfer
        return _fit_binder(analysis, start)
    analysis.verdict, analysis.binder = "continuous", crossing
    if exponents and exponents.sharpens:
        analysis.exponents = exponents
    else:
        analysis.warnings.append("The samples are too few to fit exponents. Sample for longer near Tc.")
    if missing := [str(curve.size) for curve in curves if curve.size not in crossing.sizes]:
        analysis.warnings.append(
            f"The samples of size {', '.join(missing)} do not reach Tc, and are not in the fits. "
            f"Add samples at T = {crossing.tc.value:.7g} to use them."
        )
    if len(crossing.sizes) < 4:
        analysis.warnings.append(
            f"With {len(crossing.sizes)} sizes, the corrections to scaling are bounded by their priors more than "
            "by the data. Add sizes, small ones too."
        )
    return True


def _problem(crossing: Crossing | None, exponents: Exponents | None, scaling: Scaling, start: float) -> str | None:
    if crossing is None or not crossing.settled:
        return (
            f"the curves cross near T = {start:.6g}, but the samples do not pin down where the crossings lead. "
            "Sample for longer around that temperature, and add larger sizes"
        )
    if crossing.average.p_value < HOPELESS_FIT:
        return "no scaling form fits the crossings. Check that the chains are in equilibrium, and add larger sizes"
    sharpens = exponents is not None and exponents.sharpens
    if np.median(scaling.as_ising(crossing.values)) < ALMOST_DISORDERED or not (sharpens or scaling.universality):
        return (
            f"the curves meet near T = {crossing.tc.value:.6g}, but nothing there marks a critical point. "
            "Add larger sizes, and sample for longer"
        )
    return None


def _may_jump(analysis: Analysis, exponents: Exponents | None, start: float) -> str | None:
    """Why a transition that is not clearly first order is not clearly continuous either."""
    scaling, near = analysis.scaling, f"near T = {start:.5g}"
    remedy = "Only larger sizes can tell whether it is; allow more time"
    larger = {curve.size for curve in analysis.curves[len(analysis.curves) // 2 :]}
    if not scaling.universality and any(peaks.clear and peaks.size in larger for peaks in analysis.peaks):
        return f"the energy has two peaks {near}, as at a weakly first-order transition. {remedy}"
    if exponents:
        doubtful = scaling.may_jump and not scaling.universality
        sharpening = exponents.inverse_nu.value + (2 if doubtful else -2) * exponents.inverse_nu.error
        if sharpening > LIKE_THE_VOLUME[doubtful] * (1 if scaling.in_sites else scaling.dimension or 1):
            return f"the transition {near} sharpens about as fast as the volume grows, as if first order. {remedy}"
    return None


def _misfit(exponents: Exponents, beta_over_nu: float | None, error: float, nu: float | None) -> str | None:
    if beta_over_nu is not None and exponents.beta_over_nu.deviation(beta_over_nu, error) > EXCLUDED:
        return f"beta/nu is {exponents.beta_over_nu}, against {beta_over_nu:.4g}"
    if nu and exponents.inverse_nu.deviation(1 / nu) > EXCLUDED:
        return f"nu is {exponents.nu}, against {nu:.4g}"
    return None


def _fit_classifier(analysis: Analysis, readout: Readout, identity: dict[str, Any] | None) -> None:
    assert analysis.binder
    if analysis.transfer == "fails":
        return
    reference, exponents = analysis.binder.tc, analysis.exponents
    analysis.circular = readout.was_trained_on(identity, reference.value)
    misfit = _misfit(exponents, readout.exponent, readout.exponent_error, readout.nu) if exponents else None
    crossing, cuts = None, []
    if not misfit:
        crossing = fit_crossing(analysis.curves, mean_output, analysis.scaling, reference.value, readout.doubts)
        if crossing is None or not crossing.settled:
            analysis.warnings.append("The classifier's curves do not settle on a crossing. Sample for longer near Tc.")
            return
        if not readout.readers and (nu := readout.nu or (exponents.nu.value if exponents else None)):
            cuts = fit_cuts(analysis.curves, crossing, analysis.scaling, nu, readout.exponent_error)
        if crossing.average.p_value < HOPELESS_FIT:
            misfit = "its curves share no crossing"
        elif readout.nu and disagreement(cuts) > EXCLUDED:
            misfit = "cuts at different heights lead to different temperatures"
        elif crossing.tc.deviation(reference.value, reference.error) > EXCLUDED:
            misfit = "its curves cross away from Binder's"
    if misfit:
        analysis.transfer = "fails"
        analysis.warnings.append(
            f"The classifier ({readout.describe()}) does not fit these data: {misfit}. Its Tc is withheld. "
            "Use Binder's, or train on a system of the same class."
        )
        return
    analysis.classifier, analysis.cuts = crossing, cuts
    analysis.guess = (
        min(reference, crossing.tc, key=lambda tc: tc.error)
        if crossing and not analysis.scaling.may_jump
        else analysis.guess
    )
    if exponents and readout.exponent and exponents.beta_over_nu.error < TESTABLE * abs(readout.exponent):
        analysis.transfer = "holds"
    if readout.readers and not readout.trained:
        analysis.warnings.append(
            "The error of the function's Tc leaves out the noise of its own training. Repeat with other training seeds."
        )
    if analysis.circular:
        analysis.warnings.append(
            "The classifier was trained with this system's Tc, so its own estimate is not independent. "
            "Quote Binder's, which is the headline, or train on another system of the class."
        )
