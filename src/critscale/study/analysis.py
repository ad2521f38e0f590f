"""What has been concluded from one set of curves."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from critscale.models.universality import Scaling
from critscale.scaling.coexistence import Peaks
from critscale.scaling.crossing import Crossing
from critscale.scaling.crossover import Crossover
from critscale.scaling.curves import Curve
from critscale.scaling.cuts import Cut
from critscale.scaling.exponents import Exponents
from critscale.stats.estimate import Estimate
from critscale.study.readout import Readout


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
    jump: Estimate | None = None
    """A first-order transition's Tc."""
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
            return "decay" if self.decay else "phases" if self.jump else None
        trusted = self.readout and not self.readout.readers and self.transfer == "holds" and not self.circular
        return "classifier" if self.classifier and trusted else "binder"

    @property
    def crossing(self) -> Crossing | None:
        return self.classifier if self.headline == "classifier" else self.binder or self.decay

    @property
    def tc(self) -> Estimate | None:
        return self.crossing.tc if self.crossing else self.jump
