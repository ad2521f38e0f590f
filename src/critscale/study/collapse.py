"""`collapse`: the critical point and exponents from a table of averages."""

import math
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from critscale.data.averages import Averages, TableData, read_averages
from critscale.data.roles import Columns
from critscale.errors import CritscaleError
from critscale.models.universality import Scaling
from critscale.scaling.collapse import Collapse, collapse_points
from critscale.scaling.collapse_start import Critical
from critscale.scaling.points import Points
from critscale.scaling.priors import MICROSCOPIC_SIDE, MICROSCOPIC_SITES
from critscale.stats.estimate import Estimate
from critscale.study import settings
from critscale.study.result import Result
from critscale.study.tables import Table

OMEGAS = {"L": (0.5, 1.0, 2.0), "N": (0.25, 0.5, 1.0)}
FEWEST_POINTS = 4
WORST_SCATTER = 0.15
"""As a share of the data's range: beyond it the points do not collapse, whatever their errors say."""


def collapse(
    data: TableData,
    *,
    columns: Columns = None,
    size: str | None = None,
    x: str | None = None,
    y: str | None = None,
    err: str | None = None,
    dimensionless: bool = False,
    tc: float | None = None,
    nu: float | None = None,
    beta_over_nu: float | None = None,
    omega: float | None = None,
) -> Result:
    """Fit y = size^(-beta/nu) f((x - tc) size^(1/nu)), with corrections to scaling and no starting guess.

    Args:
        data: A data frame, a file, a path template with {L} or {N}, or Carlo.jl's results JSON.
        columns: The columns' roles, such as "L,T,y,err", where no header gives them.
        size, x, y, err: The columns' names, where the header leaves a choice.
        dimensionless: Fix beta/nu at zero. An observable that is called Binder or U implies it.
        tc, nu, beta_over_nu, omega: Fix that parameter. `beta_over_nu` is whatever power of 1/size the
            observable has, so for a susceptibility it is -gamma/nu.
    """
    given = {"tc": tc, "nu": nu, "beta_over_nu": beta_over_nu, "omega": omega}
    assumed: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    for name, value in assumed.items():
        if name in ("nu", "omega"):
            settings.positive(value, name, "1")
        elif not math.isfinite(value):
            raise CritscaleError(f"{name} cannot be {value}; give a finite number, or leave it free.")
    if dimensionless and beta_over_nu:
        raise CritscaleError("A dimensionless observable has beta/nu = 0; give only one of the two.")
    table = read_averages(data, columns, {"L": size, "x": x, "y": y, "err": err})
    notes = list(table.notes)
    if dimensionless or (table.is_binder and beta_over_nu is None):
        assumed["beta_over_nu"] = 0.0
        notes += [] if dimensionless else [f"{table.observable} was taken to be dimensionless, by its name."]
    omegas = (omega,) if omega else OMEGAS[table.size_role]
    assumed["omega"] = omega or list(omegas)
    points = _points(table, notes)
    fixed = Critical(tc, nu and 1 / nu, assumed.get("beta_over_nu"))
    found = None
    if enough := len(np.unique(points.size)) > 1:
        micro = MICROSCOPIC_SIDE if table.size_role == "L" else MICROSCOPIC_SITES
        with threadpool_limits(1, "blas"):
            found = collapse_points(points, fixed, min(micro, points.size[0] / 2), omegas, table.error is not None)
    problem = _problem(found, points) if enough else f"fewer than two sizes have {FEWEST_POINTS} points. Add sizes"
    found = None if problem else found
    warnings = [f"No critical point can be quoted, because {problem}."] if problem else []
    if found:
        (warnings if table.error is not None else notes).extend(_about_errors(found.scatter, table.error is not None))
        if len(sizes := np.unique(points.size)) < 3:
            warnings.append("With two sizes, only their priors bound the corrections to scaling. Add a size.")
        if beta_over_nu is None and tc is None and fixed.kappa is None and found.kappa.deviation(0) < 2:
            warnings.append(
                "The observable's power is compatible with zero. If it is dimensionless, say so for a smaller error."
            )
    sizes, counts = np.unique(points.size, return_counts=True)
    return Result(
        source=table.name,
        verdict="continuous" if found else "undetermined",
        tc=(found.centre if tc is None else Estimate(tc, 0.0)) if found else None,
        headline="collapse" if found else None,
        exponents={
            "nu": found.power.reciprocal() if found and nu is None else None,
            "beta_over_nu": found.kappa if found and fixed.kappa is None else None,
        },
        assumed=assumed,
        warnings=warnings,
        notes=notes,
        samples=[{"size": _plain(size), "points": int(count)} for size, count in zip(sizes, counts, strict=True)],
        scaling=Scaling(1 if table.size_role == "L" else None, None),
        tables=_tables(points, found, table.error is not None),
        run={"method": "collapse", "observable": table.observable, "scatter": found and found.scatter},
        control=table.control,
    )


def _points(table: Averages, notes: list[str]) -> Points:
    # Without errors, equal weights on the scale of each size's own values; the scatter then sets their size.
    typical = np.array([np.abs(table.y[table.size == size]).max() for size in np.unique(table.size)])
    placeholder = 0.01 * (typical[np.unique(table.size, return_inverse=True)[1]] + 1e-100)
    points = Points(table.size, table.x, table.y, placeholder if table.error is None else table.error)
    thin = [size for size in np.unique(table.size) if len(np.unique(table.x[table.size == size])) < FEWEST_POINTS]
    if thin:
        listed = ", ".join(f"{size:g}" for size in thin[:8])
        notes.append(f"Size(s) {listed} have fewer than {FEWEST_POINTS} points, and were left out.")
    return points[~np.isin(table.size, thin)]


def _problem(found: Collapse | None, points: Points) -> str | None:
    if found is None:
        return "no collapse converges. Check the columns, and cover the transition with every size"
    largest = points[points.size == points.size[-1]]
    if not largest.x[0] <= found.centre.value <= largest.x[-1] or 3 * found.centre.error > np.ptp(largest.x):
        side = "lower" if found.centre.value < largest.x.mean() else "higher"
        return f"the largest size's range does not enclose one. Add points at {side} values of the control parameter"
    if found.power.value < max(4 * found.power.error, 0.1):
        return "the curves do not clearly sharpen with size. Add larger sizes, or make the errors smaller"
    if found.scatter > 1 and found.scatter * np.median(largest.error) > WORST_SCATTER * np.ptp(largest.y):
        return "the points scatter too far around any collapse. Check the columns, and the data's equilibration"
    return None


def _about_errors(scatter: float, weighed: bool) -> list[str]:
    if not weighed:
        return ["The table has no errors, so the points' scatter stood in for them. That assumes independent points."]
    if scatter > 1:
        return [
            f"The errors are too small: the points scatter {scatter:.2g} times as far, and the errors were enlarged to "
            "match. Check them for autocorrelation, or add larger sizes if corrections to scaling are the cause."
        ]
    if scatter < 1:
        return [
            f"The errors are too large for the scatter, which is {scatter:.2g} of them, so neighbours were taken "
            "to be correlated, as after reweighting. If they are independent, skip the error column."
        ]
    return []


def _tables(points: Points, found: Collapse | None, weighed: bool) -> dict[str, Table]:
    errors = points.error * (1 if weighed else found.scatter if found else 0)
    rows = [
        {"size": _plain(size), "control": x, "y": y, "error": error}
        for size, x, y, error in zip(points.size, points.x, points.y, errors, strict=True)
    ]
    if found is None:
        return {"observable": rows} if rows else {}
    scaled = [
        {
            "size": row["size"],
            "x": (row["control"] - found.centre.value) * row["size"] ** found.power.value,
            "scaled_y" if found.kappa.value else "y": row["y"] * row["size"] ** found.kappa.value,
            "error": row["error"] * row["size"] ** found.kappa.value,
        }
        for row in (rows[index] for index in found.used)
    ]
    return {"observable": rows, "collapse": scaled}


def _plain(size: float) -> float:
    return int(size) if size == int(size) else float(size)
