"""Where tasks run, and what they cost there."""

from dataclasses import dataclass
from threading import Event
from typing import Protocol

import numpy as np

from critscale.arrays import Floats
from critscale.data.samples import Samples
from critscale.data.task import Task
from critscale.errors import CritscaleError
from critscale.names import unknown
from critscale.sampling.chain import Chain, flips_between_measurements, tiling_of
from critscale.sampling.streams import chain_generator
from critscale.systems.ensembles import Complete
from critscale.systems.system import System

NANOSECOND = 1e-9


@dataclass(frozen=True)
class Cost:
    """Counted work, in nominal seconds of one core. Plans use it instead of the clock, so they can repeat."""

    measurement: float
    chain: float
    """Building a chain's graph and warming it up."""
    task: float = 0.2
    """The work that a task should hold."""
    lanes: int = 1
    """The chains that a task should run side by side."""

    def of(self, task: Task) -> float:
        return task.chains * (self.chain + (task.samples + task.burn_in) * self.measurement)


class Device(Protocol):
    name: str
    most_sites: int

    def cost(self, system: System, size: int) -> Cost: ...

    def run(self, system: System, seed: int, task: Task, stop: Event | None = None) -> Samples: ...


class Cpu:
    name = "cpu"
    most_sites = 2**32

    def cost(self, system: System, size: int) -> Cost:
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

    def run(self, system: System, seed: int, task: Task, stop: Event | None = None) -> Samples:
        series = np.empty((2, task.chains, task.burn_in + task.samples), np.float32)
        controls = []
        for row, number in enumerate(task.chain_numbers):
            chain = Chain(system, task.size, task.temperature, chain_generator(seed, task.size, number), stop)
            series[0, row], series[1, row] = chain.measure(series.shape[-1])
            controls.append(chain.controls)
        return task_samples(system, task, series[0], series[1], controls)


def task_samples(system: System, task: Task, m: Floats, e: Floats, controls: list[Floats]) -> Samples:
    """A task's samples, from its chains' whole series."""
    kept = np.s_[:, task.burn_in :]
    sites = system.sites(task.size)
    return Samples(task.size, sites, task.temperature, m[kept], e[kept], system.random, np.array(controls))


def open_device(name: str) -> Device:
    if name == "cpu":
        return Cpu()
    raise unknown("device", name, ["cpu"])


def check_size(device: Device, system: System, size: int, copies: int = 1) -> None:
    system.check(size, copies)
    if system.sites(size) > device.most_sites:
        raise CritscaleError(
            f"The device {device.name} takes at most {device.most_sites} sites; choose a smaller size, or the cpu."
        )
