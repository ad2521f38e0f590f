"""What is measured on each sample, and the sums that are kept of it."""

import math
from dataclasses import dataclass

import numpy as np

from critscale.arrays import Floats
from critscale.classifiers.kinds import output
from critscale.data.samples import Samples
from critscale.data.task import Task
from critscale.models.universality import Scaling
from critscale.stats.autocorrelation import BURN_IN_TIMES
from critscale.stats.tally import Observables, Tally, tally

SUPPLIED_BLOCKS = (10, 64)
"""The fewest and the most blocks of a series that a user supplied."""
NUDGE = 0.02
"""In ln(threshold), for the output's response."""


def moments(abs_m: Floats) -> Floats:
    square = abs_m * abs_m
    return np.stack([abs_m, square, square * square], axis=-1)


@dataclass(frozen=True)
class WithOutput:
    """The moments, a classifier's output and its response to the threshold: the columns of a `Curve`."""

    threshold: float
    kernel: str
    sites: int
    shape: tuple[float, ...] = ()

    def __call__(self, abs_m: Floats) -> Floats:
        thresholds = self.threshold, self.threshold * math.exp(NUDGE)
        value, nudged = (output(abs_m, threshold, self.kernel, self.sites, self.shape) for threshold in thresholds)
        square = abs_m * abs_m
        return np.stack([abs_m, square, square * square, value, (nudged - value) / NUDGE], axis=-1)


def tally_of(
    samples: Samples, observables: Observables, reach: float | None = None, blocks: tuple[int, int] = (1, 16),
    phases: bool = False,
) -> Tally:  # fmt: skip
    """Recorded outputs follow the observables: first their mean, then each member's."""
    energy = None if samples.e is None else samples.e.astype(float) * samples.sites
    outputs = samples.outputs
    return tally(
        samples.m, energy, samples.temperature, observables, reach=reach, blocks=blocks, phases=phases,
        controls=samples.controls if samples.quenched else None,
        recorded=None if outputs is None else np.dstack([outputs.mean(axis=-1), outputs]).astype(float),
    )  # fmt: skip


def settled_tally(samples: Samples, observables: Observables, task: Task, scaling: Scaling) -> Tally:
    """The tally of simulated chains. If their own autocorrelation shows that the burn-in was short, it grows."""
    summed = tally_of(samples, observables, task.reach, phases=scaling.may_jump)
    missing = min(int(BURN_IN_TIMES * summed.tau) - task.burn_in, samples.m.shape[1] // 2)
    if missing <= 0 or (scaling.may_jump and not summed.mixed):
        return summed
    return tally_of(samples.part(np.s_[missing:]), observables, task.reach, phases=scaling.may_jump)
