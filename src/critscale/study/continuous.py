"""Tc and the exponents of a continuous transition, and the tests of its class."""

from dataclasses import replace
from typing import Any

import numpy as np

from critscale.models.universality import Scaling
from critscale.scaling.crossing import Crossing, fit_crossing
from critscale.scaling.curves import binder, mean_output
from critscale.scaling.cuts import disagreement, fit_cuts
from critscale.scaling.exponents import Exponents, fit_exponents
from critscale.scaling.ordering import ALMOST_DISORDERED
from critscale.stats.estimate import Estimate
from critscale.study.analysis import Analysis
from critscale.study.readout import Readout

EXCLUDED = 4.5
"""A class is rejected at this many errors. Several tests are made, and a false alarm costs precision."""
HOPELESS_FIT = 1e-5
TESTABLE = 0.25
"""The largest relative error of beta/nu that still tests a class."""
LIKE_THE_VOLUME = {False: 0.85, True: 0.72}
"""1/nu over the dimension, from which on a transition may be first order; less where that is likely anyway."""


def fit_binder(analysis: Analysis, start: float) -> bool:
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
        return fit_binder(analysis, start)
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
    two_peaks = any(peaks.size in larger for peaks in analysis.peaks)
    if two_peaks and (scaling.may_jump or not scaling.universality):
        return f"the energy has two peaks {near}, as at a weakly first-order transition. {remedy}"
    doubtful = scaling.may_jump and not scaling.universality
    if doubtful and scaling.dimension is None:  # the scatter of the graphs' own Tc makes a jump look like a power law
        return f"on most graphs this model's transition is first order, and the one {near} may be. {remedy}"
    if exponents:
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


def fit_classifier(analysis: Analysis, readout: Readout, identity: dict[str, Any] | None) -> None:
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
