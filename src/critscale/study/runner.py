"""Runs rounds of tasks on the workers, within a deadline, and commits their samples as it goes."""

import math
from collections.abc import Callable, Collection
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait
from dataclasses import dataclass, field, replace
from time import monotonic

from critscale.classifiers.readers import Readers
from critscale.data.samples import Samples
from critscale.data.store import RunStore
from critscale.data.task import Round, Task
from critscale.errors import CritscaleError
from critscale.sampling.cost import Cost
from critscale.sampling.device import Cpu, Device
from critscale.stats.tally import Observables, Tally
from critscale.study.ledger import Ledger
from critscale.study.observables import settled_tally
from critscale.study.workers import Outcome, Workers, perform
from critscale.systems.magnet import Magnet
from critscale.version import __version__

COMMIT_SECONDS = 2.0
COMMIT_BYTES = 64e6
READING = 8e-9
"""Counted work for each number that a classifier of whole configurations reads."""


@dataclass
class Runner:
    """Tallies enter the ledger in the round's own order, so no result depends on which worker came first."""

    system: Magnet
    seed: int
    device: Device
    workers: Workers
    store: RunStore | None = None
    last_commit: float = field(default_factory=monotonic)
    readers: Readers | None = None
    rate: float | None = None
    """Counted work done per second of wall time, in the last round that ran any."""
    _costs: dict[tuple[int, bool], Cost] = field(default_factory=dict)
    _paces: dict[int, float] = field(default_factory=dict)
    _uncommitted: list[tuple[Task, Samples]] = field(default_factory=list)

    def cost(self, size: int, pilot: bool = False) -> Cost:
        if (size, pilot) not in self._costs:
            cost = self._device(pilot).cost(self.system, size)
            inputs = self.system.sites(size) * self.system.model.components if self.readers and not pilot else 0
            self._costs[size, pilot] = replace(cost, measurement=cost.measurement + READING * inputs)
        return self._costs[size, pilot]

    def ladder(self) -> list[int]:
        """The sizes that a study may choose by itself."""
        system, most = self.system, self.device.most_sites
        return [
            size for size in system.ladder() if system.sites(size) <= most and system.fits(size, self.workers.local)
        ]

    def work(self, task: Task) -> float:
        return self.cost(task.size, task.is_pilot).of(task)

    def run(
        self,
        planned: Round,
        ledger: Ledger,
        observables: Callable[[int], Observables],
        deadline: float = math.inf,
        skip: Collection[int] = (),
    ) -> list[int]:
        """Add a round to the ledger, and return the numbers of the tasks that were skipped."""
        for order in planned.orders:
            ledger.reserve(order)
        tasks = planned.tasks()
        running: dict[Future[Outcome], int] = {}
        finished: dict[int, Tally | None] = {}
        skipped, entered, work, started = [], 0, 0.0, monotonic()

        def collect(leave: int) -> None:
            nonlocal entered
            while len(running) > leave:
                for future in wait(running, COMMIT_SECONDS, FIRST_COMPLETED).done:
                    finished[running[future]] = self._receive(tasks[running[future]], future)
                    del running[future]
                self._commit_if_due()
            while entered in finished:
                if tally := finished.pop(entered):
                    ledger.add(tasks[entered].size, tally)
                entered += 1

        # A remote worker needs its next task on the way while it runs one.
        in_flight = self.workers.count * (1 if self.workers.stop else 2) + 1
        try:
            for number, task in enumerate(tasks):
                readers = None if task.is_pilot else self.readers
                if number not in skip and (stored := self._stored(task, readers)):
                    finished[number] = settled_tally(stored, observables(task.size), task, self.system.scaling)
                elif number in skip or monotonic() + self._duration(task) > deadline:
                    finished[number] = None
                    skipped.append(number)
                else:
                    arguments = (
                        self._device(task.is_pilot).name,
                        self.system,
                        self.seed,
                        task,
                        observables(task.size),
                        bool(self.store),
                        self.workers.stop,
                        readers.at(task.size, self.system.sites(task.size)) if readers else None,
                    )
                    running[self.workers.executor.submit(perform, __version__, *arguments)] = number
                    work += self.work(task)
                collect(leave=in_flight - 1)
            collect(leave=0)
        finally:
            self._salvage({future: tasks[number] for future, number in running.items()})
        if work > sum(map(self.work, tasks)) / 2 and not tasks[0].is_pilot:
            self.rate = work / (monotonic() - started)
        return skipped

    def commit(self) -> None:
        if self.store and self._uncommitted:
            now = monotonic()
            fingerprint = self.readers.fingerprint if self.readers else None
            self.store.add_samples(self._uncommitted, now - self.last_commit, self.device.name, fingerprint)
            self._uncommitted, self.last_commit = [], now

    def _stored(self, task: Task, readers: Readers | None) -> Samples | None:
        """Samples without this classifier's outputs are of no use, and the task will make the same ones again."""
        if not self.store or (readers and not readers.fingerprint):
            return None
        usable = self.store.holds(task, readers.fingerprint if readers else None)
        return self.store.load(task, with_outputs=bool(readers)) if usable else None

    def _device(self, pilot: bool) -> Device:
        """The search runs a few short chains at a time, which would leave a GPU idle."""
        return Cpu() if pilot else self.device

    def _duration(self, task: Task) -> float:
        """Expected seconds, with some of the wait for a free worker."""
        known = min(self._paces, key=lambda size: abs(math.log(size / task.size)), default=None)
        return 0.0 if known is None else 1.2 * self._paces[known] * self.cost(task.size).span(task)

    def _receive(self, task: Task, future: Future[Outcome]) -> Tally:
        try:
            outcome = future.result()
        except (CancelledError, OSError) as error:
            raise CritscaleError(f"The workers were lost ({error!r}); restore them, and run again.") from None
        if not task.is_pilot:
            pace = outcome.seconds / self.cost(task.size).span(task)
            self._paces[task.size] = (pace + self._paces.get(task.size, pace)) / 2
        if outcome.samples:
            self._uncommitted.append((task, outcome.samples))
        return outcome.tally

    def _commit_if_due(self) -> None:
        waiting = sum(2 * samples.m.nbytes for _, samples in self._uncommitted)
        if monotonic() - self.last_commit > COMMIT_SECONDS or waiting > COMMIT_BYTES:
            self.commit()

    def _salvage(self, running: dict[Future[Outcome], Task]) -> None:
        """After an interruption, keep what has finished and drop the rest."""
        for future, task in running.items():
            if not future.cancel() and future.done() and future.exception() is None:
                self._receive(task, future)
