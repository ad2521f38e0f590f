"""What threads, storing and Dask cost, by the wall time of the same work. It needs an idle machine."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from distributed import LocalCluster
from measure import print_table

import critscale

SYSTEM, ERROR = "scale-free:gamma=6.5,kmin=4", 5e-4
PEAK_MEMORY = (
    "import critscale, pathlib, sys;"
    "critscale.find_tc('square', sizes=[16, 32, 64], time=sys.argv[1], run=sys.argv[2]);"
    "print(int(pathlib.Path('/proc/self/status').read_text().split('VmHWM:')[1].split()[0]) / 1e3)"
)
"""On Linux. The peak that `resource` reports would be inherited from this process."""


def timed(**options: object) -> tuple[float, float, critscale.Result]:
    """Wall time, this process's CPU time, and the result."""
    wall, cpu = time.monotonic(), time.process_time()
    result = critscale.find_tc(SYSTEM, error=ERROR, seed=1, **options)
    return time.monotonic() - wall, time.process_time() - cpu, result


@contextmanager
def cluster() -> Iterator[str]:
    settings = {
        "host": "127.0.0.1",
        "protocol": "tcp",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    }
    with LocalCluster(n_workers=2, threads_per_worker=1, **settings) as local:
        critscale.find_tc(SYSTEM, error=0.02, scheduler=local.scheduler_address)  # the workers load the kernels
        yield local.scheduler_address


def main() -> None:
    critscale.find_tc(SYSTEM, error=0.02)
    with tempfile.TemporaryDirectory() as scratch:
        runs = {"one thread": timed(workers=1), "two threads": timed(workers=2)}
        runs["two threads, stored"] = timed(workers=2, run=Path(scratch, "run"))
        with cluster() as address:
            runs["Dask, two workers"] = timed(scheduler=address)
        base, _, result = runs["two threads"]
        rows = [
            [name, f"{wall:.1f}", f"{wall / base:.3f}", str(own.tc == result.tc)]
            for name, (wall, _, own) in runs.items()
        ]
        print_table(["the same work on", "seconds", "over two threads", "same Tc"], rows)
        status = critscale.status(Path(scratch, "run"))
        tasks = status["tasks_done"] + result.run["probes"]
        samples = sum(row["samples"] for row in status["samples"])
        print(f"Coordinator and scheduler: {1e3 * runs['Dask, two workers'][1] / tasks:.1f} ms of CPU a task.")
        print(f"Disk: {status['bytes'] / samples:.1f} bytes a sample.")
        for seconds in ("5s", "50s"):
            command = [sys.executable, "-c", PEAK_MEMORY, seconds, str(Path(scratch, seconds))]
            print(f"Peak memory of a stored run of {seconds}: {float(subprocess.check_output(command)):.0f} MB.")
    started = time.process_time()
    critscale.sample(SYSTEM, size=16_000, temperature=3.66, samples=10_000, chains=3, seed=1)
    print(f"One graph of 16,000 nodes with 10,000 samples: {(time.process_time() - started) / 3:.2f} s of one core.")


if __name__ == "__main__":
    main()
