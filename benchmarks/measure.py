"""The measure of speed: effective samples of m^2, n / (2 tau), per second."""

import itertools
import platform
import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from critscale.stats.autocorrelation import autocorrelation_time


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
