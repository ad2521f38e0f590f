"""A table of averages: an observable, with its error, against a control parameter at several sizes."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
import pandas as pd

from critscale.arrays import Floats
from critscale.errors import CritscaleError
from critscale.io.detect import detect
from critscale.io.families import Settings, Where, parse_where
from critscale.io.observable import Choice, choose, is_binder
from critscale.io.paths import Paths, name_of
from critscale.io.read import read_tables, shortened
from critscale.io.roles import OUR_MARK, Columns, parse_roles, role_of
from critscale.io.table import Request, Table, as_numbers

MOST_POINTS = 20_000

TableData: TypeAlias = Paths | pd.DataFrame


@dataclass(frozen=True)
class Averages:
    """Sorted by size, then by the control parameter `x`. `error` is None where the table has none."""

    name: str
    size_role: str
    control: str
    size: Floats
    x: Floats
    y: Floats
    error: Floats | None
    observable: str | None
    readings: dict[str, list[str]]
    notes: list[str]

    @property
    def is_binder(self) -> bool:
        return is_binder(self.observable or "")


def read_averages(
    data: TableData, columns: Columns = None, names: dict[str, str | None] | None = None, where: Where = None
) -> Averages:
    """`names` gives the column of any of the roles L, x, y and err."""
    wanted, source = parse_where(where), name_of(data)
    roles, given = parse_roles(columns, wanted), {role: name for role, name in (names or {}).items() if name}
    if roles:
        roles = ["y" if role in ("m", "M", "abs_m") and "y" not in roles else role for role in roles]
        given = {"y": "y"} if "y" in roles else given
    request = Request(averages=True, roles=roles, where=wanted)
    notes: list[str] = []
    alike: dict[tuple[str, ...], list[Table]] = defaultdict(list)
    rows = 0
    for table in read_tables(detect(data, request, notes), request):
        if OUR_MARK in table.columns or "ln_g" in table.columns:
            raise CritscaleError(f"{table.label} holds no averages, but samples or states; use critscale analyze.")
        if (rows := rows + table.rows) > MOST_POINTS:
            raise CritscaleError(f"{source} has over {MOST_POINTS} rows; if they are samples, use critscale analyze.")
        alike[tuple(table.columns)].append(table)
        if table.spare:
            notes.append(f"{', '.join(table.spare)} in {table.label} fit(s) no column's length, and went unused.")
    settings, kinds, parts = Settings(wanted), {}, []
    readings: dict[str, list[str]] = defaultdict(list)
    for tables in alike.values():
        hints = {name for table in tables for name in table.hints if name not in table.columns}
        choice = choose(tables[0].label, _numbers(tables, hints), hints, given, tables[0].ordered)
        if roles and "err" not in roles:
            choice = replace(choice, error=None)
        if choice.passed_over:
            notes.append(f"The observable is {choice.y}, since {', '.join(choice.passed_over)} take(s) few values.")
        size_role = "N" if role_of(choice.size) == "N" else "L"
        kinds[size_role, _control_name(choice.control), choice.error is None, is_binder(choice.y)] = choice.y
        for table in tables:
            parts.append(_points(table, choice, settings))
            used = {"size": choice.size, "control": choice.control, "y": choice.y, "error": choice.error}
            how = ", ".join(f"{name} as {role}" for role, name in used.items() if name)
            readings[f"{table.how}; {how}"].append(table.label)
    if len(kinds) != 1:
        problem = "do not all have the same columns" if kinds else "hold no table"
        raise CritscaleError(f"The files of {source} {problem}; give tables of one kind.")
    points = pd.DataFrame(np.vstack(parts), columns=["size", "x", "y", "err"])
    settings.check(source, points.groupby(["size", "x"])["y"].mean())
    (((size_role, control, *_), observable),) = kinds.items()
    points = _tidied(points, notes)
    size, x, y = (points[column].to_numpy() for column in ("size", "x", "y"))
    error = points["err"].to_numpy() if "err" in points else None
    readings = {how: list(dict.fromkeys(labels)) for how, labels in readings.items()}
    return Averages(source, size_role, control, size, x, y, error, observable, readings, shortened(notes))


def _numbers(tables: list[Table], hints: set[str]) -> pd.DataFrame:
    """The columns of these tables, one below the other, that hold mostly numbers."""
    columns = {}
    for name in (*tables[0].columns, *sorted(hints)):
        parts = (t.values(name) if name in t.columns or name in t.hints else np.array([np.nan]) for t in tables)
        values = np.concatenate(
            [np.broadcast_to(part.astype(object), t.rows) for part, t in zip(parts, tables, strict=True)]
        )
        numbers = as_numbers(values)
        if 2 * np.isfinite(numbers).sum() > pd.notna(values).sum():
            columns[name] = numbers
    return pd.DataFrame(columns)


def _control_name(name: str) -> str:
    if role_of(name) in ("T", "beta"):
        return role_of(name)
    name = name.strip("$\\ ")
    return name if name.isalpha() and name.isascii() and len(name) < 8 and name != "control" else "x"


def _points(table: Table, choice: Choice, settings: Settings) -> Floats:
    """The table's size, control value, observable and error, with a row for each point."""
    if missing := [name for name in (choice.size, choice.control) if name not in table.columns | table.hints]:
        raise CritscaleError(f"Nothing gives {missing[0]} for {table.label}; put it into a column or the file's name.")
    size, x, y, error = np.broadcast_arrays(
        table.numbers(choice.size),
        table.numbers(choice.control),
        table.numbers(choice.y, blanks=table.sparse),
        table.numbers(choice.error, blanks=True) if choice.error else np.nan,
        np.empty(table.rows),
    )[:4]
    for wrong, problem in ((size <= 0, "a size that is not positive"), (error < 0, "a negative error")):
        if wrong.any():
            raise CritscaleError(
                f"{table.label}, row {wrong.argmax() + 1} has {problem}; check the order of the columns."
            )
    for name in settings.names(table, (choice.size, choice.control, choice.y, choice.error, *choice.measured)):
        values = np.broadcast_to(table.values(name), table.rows)
        settings.values[name] |= set(zip(size.tolist(), x.tolist(), values.tolist(), strict=True))
    return np.column_stack([size, x, y, error]).astype(float)


def _tidied(points: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    if empty := int(points["y"].isna().sum()):
        points = points.dropna(subset="y")
        notes.append(f"{empty} point(s) have no value, and were left out.")
    if copies := int(points.duplicated().sum()):
        points = points.drop_duplicates()
        notes.append(f"{copies} row(s) repeated others exactly, and were counted once.")
    exact, unknown = points["err"] == 0, points["err"].isna()
    if (exact | unknown).all() or unknown.mean() > 0.5:
        if (points["err"] > 0).any():
            notes.append("Most points have no error, so the errors of the others were not used.")
        points = points.drop(columns="err")
    else:
        if unknown.any():
            largest = points["err"].where(~exact).groupby(points["size"]).transform("max").fillna(points["err"].max())
            points = points.assign(err=points["err"].fillna(largest))
            notes.append(f"{unknown.sum()} point(s) have no error, and were given the largest error at their size.")
        if exact.any():
            points = points[~exact]
            notes.append(f"{exact.sum()} row(s) have an error of zero, which no fit can weigh, and were left out.")
    return points.sort_values(["size", "x"], kind="stable")
