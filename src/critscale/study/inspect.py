"""`inspect`: how files were understood. It fits nothing."""

from pathlib import Path
from typing import Any

import numpy as np

from critscale.data.averages import read_averages
from critscale.data.density import as_densities
from critscale.data.roles import Columns, role_of
from critscale.data.series import Data, Dataset, read_series
from critscale.data.store import is_run
from critscale.data.text_table import sniff
from critscale.errors import CritscaleError
from critscale.io.graphs import is_graph_file, read_edges
from critscale.study.energy_check import with_checked_energies
from critscale.study.screening import screen


def inspect(
    data: Data, *, columns: Columns = None, dim: int | None = None, temperatures: str | Path | None = None,
    model: str | None = None, weighted: bool = False,
) -> dict[str, Any]:  # fmt: skip
    """Describe samples as `analyze` reads them, a table as `collapse` does, or a graph as `find_tc` does."""
    if isinstance(data, str | Path) and is_run(Path(data)):
        from critscale.study.stored import status

        return {"kind": "run", **status(data)}
    if tables := as_densities(data, dim):
        sizes = [{"file": t.name, "size": t.size, "sites": t.sites, "levels": len(t.E)} for t in tables]
        warnings = [warning for table in tables for warning in table.warnings]
        return {"kind": "density of states", "dimension": tables[0].dimension, "sizes": sizes, "warnings": warnings}
    if isinstance(data, str | Path) and columns is None and dim is None and _is_graph(Path(data)):
        from critscale.systems.user_graphs import single_graph

        return {"kind": "graph", **single_graph(str(data), read_edges(Path(data)), weighted).summary()}
    try:
        return _samples(read_series(data, columns, dim, temperatures, model))
    except CritscaleError as as_samples:
        if dim is not None or temperatures is not None:
            raise
        try:
            return _table(data, columns)
        except CritscaleError as as_table:
            if str(as_table) == str(as_samples):
                raise
            raise CritscaleError(f"As samples: {as_samples} As a table of averages: {as_table}") from None


def _is_graph(path: Path) -> bool:
    """A table may start its rows with whole numbers too, but then its header names a size and a temperature."""
    if not is_graph_file(path):
        return False
    try:
        header = sniff(path).header or []
    except (CritscaleError, OSError):
        return True
    return not {"L", "T"} <= set(map(role_of, header))


def _samples(dataset: Dataset) -> dict[str, Any]:
    screened = with_checked_energies(screen(dataset))
    sizes = []
    for size in dataset.sizes:
        points = {temperature: chains for (own, temperature), chains in dataset.points.items() if own == size}
        m = np.hstack([chain.m for chains in points.values() for chain in chains])
        sizes.append({
            "size": size,
            "sites": next(iter(points.values()))[0].sites,
            "temperatures": len(points),
            "lowest": min(points),
            "highest": max(points),
            "samples": m.size,
            "mean_abs_m": round(float(np.abs(m).mean(dtype=float)), 6),
        })  # fmt: skip
    return {
        "kind": "samples",
        "dimension": dataset.dimension,
        "model": dataset.model.name,
        "reweighted": screened.reweighted,
        "files": _readings(dataset.readings),
        "sizes": sizes,
        "notes": screened.notes,
        "warnings": screened.warnings,
    }


def _table(data: Any, columns: Columns) -> dict[str, Any]:
    table = read_averages(data, columns)
    if len(np.unique(np.column_stack([table.size, table.x]), axis=0)) < len(table.x) / 4:
        raise CritscaleError(
            f"{table.name} has many rows at each size and control value, so it is no table of averages."
        )
    parts = [(size, table.x[table.size == size]) for size in np.unique(table.size)]
    return {
        "kind": "table",
        "size": table.size_role,
        "control": table.control,
        "observable": table.observable,
        "errors": table.error is not None,
        "files": _readings(table.readings),
        "sizes": [
            {
                "size": int(size) if size.is_integer() else float(size),
                "points": len(x),
                "lowest": x[0],
                "highest": x[-1],
            }
            for size, x in parts
        ],
        "notes": table.notes,
    }


def _readings(readings: dict[str, list[str]]) -> list[dict[str, Any]]:
    return [{"count": len(labels), "first": labels[0], "read_as": how} for how, labels in readings.items()]
