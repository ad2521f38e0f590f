"""Counted work, in nominal seconds of one core. Plans use it instead of the clock, so that they repeat."""

from dataclasses import dataclass

from critscale.data.task import Task
from critscale.sampling.chain import flips_between_measurements, tiling_of
from critscale.systems.ensembles import Complete
from critscale.systems.system import System

NANOSECOND = 1e-9


@dataclass(frozen=True)
class Cost:
    measurement: float
    chain: float
    """Building a chain's graph and warming it up."""

    def of(self, task: Task) -> float:
        return task.chains * (self.chain + (task.samples + task.burn_in) * self.measurement)


def cost_of(system: System, size: int) -> Cost:
    """Rough fits to the kernels' speed. An error in them only shifts work between sizes."""
    sites = system.sites(size)
    if isinstance(system, Complete):
        return Cost(measurement=(250 + sites / 50) * NANOSECOND, chain=2e-4 + 30 * sites * NANOSECOND)
    if tiling := tiling_of(system, size):
        flip = (0.9 + 0.14 * len(tiling.inner + tiling.outer)) * (1 if system.dimension == 2 else 2.2)
    else:
        flip = (3 + 1.1 * system.mean_degree()) * min(3, 1 + sites / 7e5)
    warm_up = 8 * flip + system.mean_degree() * (20 if system.random else 10)
    return Cost(
        measurement=(150 + flip * flips_between_measurements(system, size)) * NANOSECOND,
        chain=2e-4 + warm_up * sites * NANOSECOND,
    )
