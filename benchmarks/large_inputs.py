"""The command's time and memory on large files, and on files a tenth as large."""

import tempfile
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
from measure import print_table, timed_command

import critscale

SIZES, TEMPERATURES = (12, 16, 24, 32), np.linspace(2.15, 2.39, 13)


def series(folder: Path, scale: float) -> list[str]:
    """Ten million rows in one CSV."""
    count = round(1e7 * scale / len(SIZES) / len(TEMPERATURES))
    with (folder / "series.csv").open("w") as stream:
        stream.write("L,T,m,e\n")
        for number, (size, t) in enumerate((size, t) for size in SIZES for t in TEMPERATURES):
            s = critscale.sample("square", size=size, temperature=t, samples=count, seed=number)
            stream.writelines(
                f"{size},{t:.2f},{m:.6f},{e:.6f}\n" for m, e in zip(s.m.tolist(), s.e.tolist(), strict=True)
            )
    return ["analyze", str(folder / "series.csv"), "--dim", "2"]


def configurations(folder: Path, scale: float) -> list[str]:
    """A gigabyte of spins, one npz file a size."""
    for size in (32, 48, 64):
        count = round(1e9 * scale / 3 / len(TEMPERATURES) / size**2)
        spins = [
            critscale.sample("square", size=size, temperature=t, samples=count, spins=True, seed=n).spins
            for n, t in enumerate(TEMPERATURES)
        ]
        np.savez(folder / f"L{size}.npz", spins=np.concatenate(spins), T=np.repeat(TEMPERATURES, count))
    return ["analyze", str(folder / "L{L}.npz")]


def small_files(folder: Path, scale: float) -> list[str]:
    """A folder of 16,000 npy files, each with one configuration."""
    temperatures = np.linspace(2.1, 2.45, 8).round(2)
    count = round(16_000 * scale / len(SIZES) / len(temperatures))
    for seed, (size, t) in enumerate((size, t) for size in SIZES for t in temperatures):
        series = critscale.sample("square", size=size, temperature=t, samples=count, spins=True, seed=seed)
        for number, spins in enumerate(series.spins):
            np.save(folder / f"L{size}_T{t}_{number}.npy", spins.reshape(size, size))
    return ["analyze", str(folder)]


def edges(folder: Path, scale: float) -> list[str]:
    """A million edges."""
    ends = np.random.default_rng(1).integers(int(3e5 * scale), size=(int(1e6 * scale), 2))
    pd.DataFrame(ends).to_csv(folder / "graph.txt", sep="\t", header=False, index=False)
    return ["inspect", str(folder / "graph.txt")]


def row(make, scale: float) -> list[str]:
    with tempfile.TemporaryDirectory() as scratch:
        with get_context("spawn").Pool(1) as pool:  # so that this process's memory is not inherited
            arguments = pool.apply(make, (Path(scratch), scale))
        megabytes = sum(path.stat().st_size for path in Path(scratch).iterdir()) / 1e6
        run = timed_command(*arguments)
    answer = run.output.splitlines()[0].split(": ")[-1].strip()
    return [make.__name__, f"{megabytes:.0f}", f"{run.seconds:.1f}", f"{run.megabytes:.0f}", answer]


if __name__ == "__main__":
    jobs = [(make, scale) for make in (series, configurations, small_files, edges) for scale in (0.1, 1)]
    print_table(["input", "MB on disk", "seconds", "peak MB", "answer"], (row(*job) for job in jobs))
