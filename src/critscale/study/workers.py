"""The workers that tasks run on: threads, a Dask cluster, or any executor."""

from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from threading import Event
from time import monotonic

from threadpoolctl import threadpool_limits

from critscale.classifiers.readers import Reader
from critscale.data.samples import Samples
from critscale.data.task import Task
from critscale.errors import CritscaleError
from critscale.sampling.device import open_device, run_task
from critscale.stats.tally import Observables, Tally
from critscale.study.observables import settled_tally
from critscale.study.settings import worker_count
from critscale.systems.magnet import Magnet
from critscale.version import __version__

CONNECT_SECONDS = 5
WORKER_SECONDS = 600


@dataclass(frozen=True)
class Workers:
    executor: Executor
    count: int
    stop: Event | None = None
    """Ends running tasks early. Only threads of this process can see it."""

    @property
    def local(self) -> int:
        """How many of them are known to share this machine's memory."""
        return self.count if self.stop else 1


@dataclass(frozen=True)
class Outcome:
    tally: Tally
    samples: Samples | None
    seconds: float


def perform(
    version: str, device: str, system: Magnet, seed: int, task: Task, observables: Observables, keep: bool,
    stop: Event | None, reader: Reader | None = None,
) -> Outcome:  # fmt: skip
    """Run one task and sum it. `keep` sends the samples back as well."""
    if version != __version__:
        raise CritscaleError(_other_version(__version__, version))
    started = monotonic()
    samples = run_task(open_device(device), system, seed, task, stop, reader)
    tally = settled_tally(samples, observables, task, system.scaling)
    return Outcome(tally, samples if keep else None, monotonic() - started)


@contextmanager
def open_workers(workers: int | None, executor: Executor | None, scheduler: str | None) -> Iterator[Workers]:
    count = worker_count(workers)
    if executor is not None and scheduler is not None:
        raise CritscaleError("An executor and a scheduler were both given; give one.")
    with threadpool_limits(1, "blas"):  # the matrices are small, and the cores belong to the kernels
        if executor is not None:
            yield Workers(executor, count)
        elif scheduler is not None:
            with _dask(scheduler, workers) as cluster:
                yield cluster
        else:
            stop = Event()
            with ThreadPoolExecutor(count) as threads:
                try:
                    yield Workers(threads, count, stop)
                finally:
                    stop.set()


@contextmanager
def _dask(address: str, workers: int | None) -> Iterator[Workers]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise CritscaleError("A scheduler needs Dask; install critscale with its dask extra.") from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise CritscaleError(
            f"No Dask scheduler answers at {address}; start one with dask scheduler, and check the address."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except TimeoutError:
            raise CritscaleError(f"The scheduler at {address} has no workers; start some with dask worker.") from None

        def installed_version() -> str:  # local, so that it travels by value to a worker that lacks critscale
            try:
                from critscale.version import __version__
            except ImportError:
                return "none"
            return __version__

        for version in set(client.run(installed_version).values()) - {__version__}:
            raise CritscaleError(_other_version(version, __version__))
        try:
            yield Workers(client.get_executor(pure=False), workers or sum(client.nthreads().values()))
        except KilledWorker:
            raise CritscaleError("One task killed several workers; give them more memory, then run again.") from None


def _other_version(theirs: str, ours: str) -> str:
    return f"A worker has critscale version {theirs}, and this is {ours}; install the same version everywhere."
