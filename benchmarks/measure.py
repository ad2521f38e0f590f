"""What the benchmarks share: effective samples of m^2, n / (2 tau); timed commands; tables."""

import itertools
import os
import platform
import re
import subprocess
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from critscale.stats.autocorrelation import autocorrelation_time

DOCS = Path(__file__).parents[1] / "docs"


def effective_samples(m: np.ndarray) -> float:
    """Rows are independent chains. Short ones would hide their autocorrelation, so they must be long."""
    return np.size(m) / (2 * autocorrelation_time(np.square(np.atleast_2d(m)[:256])))


def processor() -> str:
    info = Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return name[1] if name else platform.processor()


def print_table(header: list[str], rows: Iterable[list[str]]) -> None:
    for row in itertools.chain([header, ["---"] * len(header)], rows):
        print("| " + " | ".join(row) + " |", flush=True)


class Run(NamedTuple):
    seconds: float
    cpu: float
    megabytes: float
    output: str


def timed_command(*arguments: object, folder: Path | None = None, environment: dict[str, str] | None = None) -> Run:
    """One run of critscale, start-up included. Its memory includes this process's, at the moment of the fork."""
    started = time.monotonic()
    process = subprocess.Popen(
        [sys.executable, "-m", "critscale", *map(str, arguments)], cwd=folder, env=os.environ | (environment or {}),
        stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True,
    )  # fmt: skip
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in (0, 3):
        raise RuntimeError(f"critscale {arguments} ended with status {process.returncode}")
    return Run(time.monotonic() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e3, output)


def write_table(page: Path, name: str, header: list[str], rows: Iterable[list[str]]) -> None:
    """Print a table as its rows come, and put it between the page's two comments of this name."""
    printed, kept = itertools.tee(rows)
    print_table(header, printed)
    table = "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *kept])
    before, _, after = page.read_text().split(f"<!-- {name} -->\n")
    page.write_text(f"{before}<!-- {name} -->\n\n{table}\n<!-- {name} -->\n{after}")
