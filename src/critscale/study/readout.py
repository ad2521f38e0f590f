"""How a classifier is applied to a system: its exponent, with the threshold's amplitude set by that system."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from critscale.arrays import Floats
from critscale.classifiers.one_parameter import KERNELS, Classifier, load_classifier
from critscale.errors import CritscaleError
from critscale.models.universality import Scaling
from critscale.names import unknown
from critscale.stats.tally import Observables
from critscale.study.observables import WithOutput, moments

THRESHOLD_OVER_RMS = 1.05
"""Near where A = B, and where the crossing is least noisy. It does not move Tc."""

ClassifierLike = Classifier | str | Path | None


class Window(NamedTuple):
    """A first look at the transition: roughly where it is, and sqrt(<m^2>) there at one size."""

    temperature: float
    size: int
    rms: float


@dataclass(frozen=True)
class Readout:
    """A one-parameter classifier, with its exponents in the length of the system that it is applied to."""

    scaling: Scaling
    kernel: str
    exponent: float
    exponent_error: float
    nu: float | None
    trained: Classifier | None = None
    reader: None = None

    def doubts(self, lengths: Floats, means: Floats) -> Floats:
        """An error of the exponent tilts the mean output against ln(length)."""
        return self.exponent_error * means[:, -1] * np.log(lengths / lengths[-1])

    def threshold(self, size: int, window: Window) -> float:
        ratio = self.scaling.length(size) / self.scaling.length(window.size)
        return THRESHOLD_OVER_RMS * window.rms * ratio**-self.exponent

    def describe(self) -> str:
        if self.trained:
            return f"trained on {self.trained.training.source}"
        assert self.scaling.universality
        return f"the scaling solution of the {self.scaling.universality.name} class"

    def was_trained_on(self, identity: dict[str, Any] | None, tc: float) -> bool:
        """Data that do not name their system count as the training system if they share its Tc."""
        if self.trained is None or self.trained.training.source == "landau":
            return False
        training = self.trained.training
        return training.identity == identity or math.isclose(training.tc, tc, rel_tol=2e-3)


def choose_readout(classifier: ClassifierLike, kernel: str | None, scaling: Scaling) -> Readout | None:
    """The given classifier, else the scaling solution of the expected class, else none."""
    kernel = kernel or KERNELS[0]
    if kernel not in KERNELS:
        raise unknown("kernel", kernel, KERNELS)
    if classifier is None:
        known = scaling.universality
        return Readout(scaling, kernel, known.beta_over_nu, 2 * known.slack[1], known.nu) if known else None
    if isinstance(classifier, str | Path):
        classifier = load_classifier(classifier)
    if not isinstance(classifier, Classifier):
        raise CritscaleError(f"A {type(classifier).__name__} is not a classifier; give one from critscale.train.")
    theirs, ratio = classifier.scaling, 1.0
    if theirs.in_sites != scaling.in_sites:  # N = L^d converts between the two kinds of length
        ratio = float(scaling.dimension or 1) if theirs.in_sites else 1 / (theirs.dimension or 1)
    exponent, nu = classifier.beta_over_nu, classifier.training.nu
    return Readout(scaling, kernel, ratio * exponent.value, ratio * exponent.error, nu and nu / ratio, classifier)


def observables_for(readout: Readout | None, window: Window, size: int, sites: int) -> Observables:
    return WithOutput(readout.threshold(size, window), readout.kernel, sites) if readout else moments
