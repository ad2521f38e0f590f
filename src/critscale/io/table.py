"""The long table that every layout is read into, and the description of a layout that precedes it."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from critscale.arrays import Array, Floats
from critscale.errors import CritscaleError
from critscale.io.arrays import LazyArray
from critscale.io.roles import OUR_MARK, role_of
from critscale.models.catalogue import ISING, as_model
from critscale.models.model import Model


@dataclass(frozen=True)
class Request:
    """What a command wants from the data, and what the user said about them."""

    averages: bool = False
    """Whether the rows are averages, as for `collapse`, and not samples."""
    roles: list[str] | None = None
    dimension: int | None = None
    model: Model = ISING
    keep_spins: bool = False
    where: Mapping[str, list[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Table:
    """The rows of one file, sheet or group. A column has one entry for each row, or one entry for all."""

    label: str
    how: str
    """A description of how it was read."""
    columns: dict[str, Array]
    hints: dict[str, float] = field(default_factory=dict)
    """What names such as L32 suggest. A hint counts only where no column gives the value."""
    locate: Callable[[int, str], str | None] = lambda row, name: None
    """For text: from a row and a column's name to the line and what stands there."""
    ordered: bool = True
    """Whether the order of the columns means something, so that an error follows its observable."""
    sparse: bool = False
    """Whether the layout has a cell for every size and control value, so that an empty one is no fault."""
    sites: int | None = None
    dimension: int | None = None
    """These two are known where the table held configurations."""
    spins: Array | None = None
    kept: Array | None = None
    """The rows' original numbers, if some were left out."""
    spare: Sequence[str] = ()
    """The arrays beside the columns that have another length or shape."""
    guessed: bool = False
    """Whether nothing but their number gave the columns their names."""

    @cached_property
    def rows(self) -> int:
        return max(map(len, self.columns.values()), default=0)

    @property
    def model(self) -> Model | None:
        """Known for a file that `sample` wrote, whose m is then trusted."""
        return as_model(str(self.single("model") or ISING.name)) if OUR_MARK in self.columns else None

    def values(self, name: str) -> Array:
        if name in self.columns:
            return self.columns[name]
        if math.isnan(self.hints[name]):
            raise CritscaleError(
                f"In the name {self.label}, the digits that follow {name}'s whole number may be its decimals. If so, "
                f"rename it with a point, like {name}2.1; if not, give a template with the sign that follows, like "
                f"'*{name}{{{name}}}_*'."
            )
        return np.array([self.hints[name]])

    def single(self, name: str) -> Any:
        """The one value of a column that must be constant, or None without that column."""
        if name in self.columns and len(self.columns[name]) > 1 and len(pd.unique(self.columns[name])) > 1:
            raise CritscaleError(f"{self.label} has several values of {name}; give the samples of one system.")
        return self.columns[name][0] if name in self.columns else None

    def name_of(self, *roles: str) -> str | None:
        """The column with the first of these roles or, failing that, the hint."""
        for names in (self.columns, self.hints):
            for role in roles:
                if found := [name for name in names if role_of(name) == role]:
                    return found[0] if len(found) == 1 else self._best(found, role)
        return None

    def _best(self, names: list[str], role: str) -> str:
        """A whole column counts before a single value, and the role's own name before another."""
        first, *others = sorted(names, key=lambda name: (len(self.values(name)) == 1, name != role))
        rivals = (values for values in map(self.values, others) if len(values) > 1)
        is_clear = first == role and f"{role}.1" not in others
        if not is_clear and not all(np.array_equal(values, self.values(first)) for values in rivals):
            raise CritscaleError(f"{self.label} has two columns that could be {role}; choose with --columns.")
        return first

    def numbers(self, name: str, blanks: bool = False) -> Floats:
        """The column, which must hold finite numbers, or with `blanks` also empty cells."""
        values = self.values(name)
        numbers = as_numbers(values)
        if not (good := np.isfinite(numbers) | pd.isna(values) if blanks else np.isfinite(numbers)).all():
            first = int(np.argmin(good))
            row = first if self.kept is None or len(values) < len(self.kept) else int(self.kept[first])
            place = self.locate(row, name) or f"{self.label}, {name}, row {row + 1} is {str(values[first])[:40]}"
            raise CritscaleError(f"{place}, where a finite number belongs; correct it or remove the row.")
        return numbers

    def part(self, rows: Array) -> "Table":
        """Only the rows with these numbers."""
        return replace(
            self,
            columns={name: values[rows] if len(values) > 1 else values for name, values in self.columns.items()},
            spins=None if self.spins is None else self.spins[rows],
            kept=rows if self.kept is None else self.kept[rows],
        )


@dataclass(frozen=True)
class ReadSpec:
    """A detected layout: what is known already, and a block of rows that is still to be read."""

    known: Table
    block: LazyArray | None = None
    names: list[str] | None = None
    """For each column of the block its name, SKIP or SPINS. None means that the whole block is configurations."""
    outline: list[str] | None = None
    """Where the user's roles go by position, the block's own name for each column, or an empty one."""


def as_numbers(values: Array) -> Floats:
    """The values as numbers, with NaN for any that is none."""
    if values.dtype.kind in "iuf":
        return values
    if values.dtype.kind == "b":
        return values.view(np.int8)
    if values.dtype.kind in "OU":
        with suppress(OverflowError):  # a whole number too large for a float
            numbers = np.asarray(pd.to_numeric(values.astype(object).ravel(), errors="coerce"))
            if numbers.dtype.kind != "c":
                return numbers.astype(float).reshape(values.shape)
    return np.full(values.shape, np.nan)


def constants(values: Mapping[str, Any]) -> dict[str, Array]:
    """Columns that have one entry for all rows."""
    return {name: np.array([value]) for name, value in values.items()}


def distinct(names: Iterable[str]) -> list[str]:
    """The names, with repeats numbered as pandas does: err, err.1, err.2."""
    seen: dict[str, int] = {}
    numbered = []
    for name in names:
        numbered.append(f"{name}.{seen[name]}" if name in seen else name)
        seen[name] = seen.get(name, 0) + 1
    return numbered
