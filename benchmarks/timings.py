"""Every command and its Python function, on a small input and on one that is ten times as large.

A command's time includes its start-up, and a function's does not. The table goes into the docs.
"""

import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path
from typing import NamedTuple

import h5py
import networkx as nx
import numpy as np
import pandas as pd
from measure import DOCS, timed_command, write_table

import critscale

MODELS = ("ising", "ising:j=-1", "potts:q=3", "potts:q=8", "blume-capel", "xy", "heisenberg")
TEMPERATURES = (1.4, 1.4, 0.7, 0.55, 1.1, 0.7, 0.5)
"""Near the transitions, or the onset of order, on the 4.8.8 lattice."""
SIZES, GRID = (10, 14, 20, 28), np.linspace(1.9, 2.7, 25)


class Case(NamedTuple):
    label: str
    command: str
    argument: str
    options: dict
    output: str | None = None


def write_inputs(scale: int) -> None:
    rng, count = np.random.default_rng(scale), 1000 * scale
    frames = []
    for size in SIZES:
        series = [
            critscale.sample("square", size=size, temperature=t, samples=count, spins=True, seed=n)
            for n, t in enumerate(GRID)
        ]
        frames += [pd.DataFrame({"L": size, "T": s.temperature, "m": s.m, "e": s.e}) for s in series]
        arrays = {"spins": np.concatenate([s.spins for s in series]), "T": np.repeat(GRID, count)}
        np.savez(f"L{size}.npz", **arrays)
        with h5py.File(f"L{size}.h5", "w") as file:
            file.update(arrays)
    pd.concat(frames).to_csv("series.csv", index=False, float_format="%.6f")
    size, t = (grid.ravel() for grid in np.meshgrid([12, 20, 36, 60], np.linspace(0.93, 1.07, 25 * scale)))
    y = 0.4 - 0.25 * np.tanh((t - 1) * size**0.9 / 2) + 0.003 * rng.standard_normal(len(t))
    pd.DataFrame({"L": size, "T": t, "y": y, "err": 0.003}).to_csv("table.csv", index=False)
    graph = nx.gnm_random_graph(4000 * scale, 10_000 * scale, seed=1)
    for write, name in (
        (nx.write_edgelist, "graph.txt"),
        (nx.write_gml, "graph.gml"),
        (nx.write_graphml, "graph.graphml"),
    ):
        write(graph, name, **({"data": False} if name.endswith("txt") else {}))


def cases(scale: int) -> Iterator[Case]:
    side, root = {1: 12, 10: 38}[scale], scale**0.5
    for model, t in zip(MODELS, TEMPERATURES, strict=True):
        options = {"size": side, "temperature": t, "model": model}
        yield Case(f"sample, {model}: 10,000 of 576 spins", "sample", "archimedean:4.8.8", options, "s.npz")
    study = {"error": 6e-4 / root, "seed": 1}
    yield Case("tc, kagome to 6e-4", "tc", "kagome", study)
    yield Case("the same, stored and with its report", "tc", "kagome", study, "run")
    yield Case("resuming it, with the report", "tc", "kagome", study, "run")
    yield Case("status of it", "status", "run", {})
    yield Case("analyze it", "analyze", "run", {})
    yield Case("replay it", "replay", "run/result.json", {})
    yield Case("tc, a graph of 4,000 nodes to 1e-2", "tc", "graph.txt", {"error": 1e-2 / root, "seed": 1})
    yield Case("analyze, 100,000 rows of CSV", "analyze", "series.csv", {"dim": 2})
    yield Case("analyze, 37 MB of spins in npz", "analyze", "L{L}.npz", {})
    yield Case("analyze, the same in HDF5", "analyze", "L{L}.h5", {})
    yield Case("collapse, 100 points", "collapse", "table.csv", {})
    for name in ("txt", "gml", "graphml"):
        yield Case(f"inspect, 10,000 edges in {name}", "inspect", f"graph.{name}", {})
    for kind in ("one-parameter", "two-node", "three-node", "optimal"):
        yield Case(
            f"train {kind}, the 100,000 rows", "train", "series.csv", {"kind": kind, "dim": 2, "tc": 2.2692}, "c.json"
        )
    yield Case("confusion, the 100,000 rows", "confusion", "series.csv", {"dim": 2})
    options = {"kind": "mlp", "sizes": [{1: 6, 10: 19}[scale]], "seed": 1}
    yield Case("train mlp, 36 spins", "train", "triangular", options, "mlp.json")
    yield Case("explain it", "explain", "mlp.json", {})
    yield Case("dos, 12 spins with --time 3s", "dos", "kagome", {"size": {1: 2, 10: 6}[scale], "time": 3}, "g.csv")


def as_command(case: Case) -> float:
    words = [word for name, value in case.options.items() for word in (f"--{name}", str(value).strip("[]"))]
    return timed_command(case.command, case.argument, *words, *(["-o", case.output] if case.output else [])).seconds


def as_function(case: Case) -> float:
    stored = {"run": f"own-{case.output}"} if case.command == "tc" and case.output else {}
    function, started = getattr(critscale, case.command.replace("tc", "find_tc")), time.monotonic()
    made = function(case.argument, **case.options, **stored)
    if case.output:
        made.save(f"own-{case.output}")
    return time.monotonic() - started


def rows() -> Iterator[list[str]]:
    yield ["--help", f"{timed_command('--help').seconds:.2f}", "", "", ""]
    with tempfile.TemporaryDirectory() as empty:
        first = timed_command("tc", "kagome", "--error", "1e-2", environment={"NUMBA_CACHE_DIR": empty})
    yield ["the first tc, which compiles", f"{first.seconds:.2f}", "", "", ""]
    found: dict[str, list[str]] = {}
    for scale in (1, 10):
        scratch = Path(tempfile.mkdtemp())
        with chdir(scratch):
            write_inputs(scale)
            for case in cases(scale):
                if case.command in ("sample", "tc") and case.output != "run":  # so that no row pays for compiling
                    function = getattr(critscale, case.command.replace("tc", "find_tc"))
                    function(
                        case.argument, **case.options | ({"samples": 1} if case.command == "sample" else {"error": 0.1})
                    )
                found.setdefault(case.label, []).extend(f"{timer(case):.2f}" for timer in (as_command, as_function))
        shutil.rmtree(scratch)
    yield from ([label, *seconds] for label, seconds in found.items())


if __name__ == "__main__":
    header = ["seconds for", "command", "Python", "ten times: command", "Python"]
    write_table(DOCS / "speed.md", "timings", header, rows())
