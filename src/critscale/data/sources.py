"""Users' files, arrays and data frames, as columns with roles."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from critscale.arrays import Array, Floats
from critscale.data import arrays_on_disk
from critscale.data.arrays_on_disk import Group, LazyArray, lazy, open_arrays
from critscale.data.paths import DataFile
from critscale.data.roles import MAGNETISATIONS, OUR_MARK, SITE_COUNT, SKIP, SPINS, role_of
from critscale.data.spins import FEWEST_SPINS, Layout, SpinCounter, layout_of, look_like_spins
from critscale.data.text_table import sniff
from critscale.errors import CritscaleError
from critscale.models.catalogue import ISING, as_model
from critscale.models.model import Model

MOST_ROWS = 100_000_000
PICKLES = (".pkl", ".pickle", ".p", ".pt", ".pth", ".joblib")

Namer = Callable[[Sequence[str]], list[str]]
"""From the names in a header to their roles."""


@dataclass
class Source:
    """One table. A column has one entry for each row, or one entry for all."""

    label: str
    how: str
    """A description of how it was read."""
    columns: dict[str, Floats]
    sites: int | None = None
    dimension: int | None = None
    """These two are known where the table held configurations."""
    hints: dict[str, float] = field(default_factory=dict)
    spins: Array | None = None
    model: Model | None = None
    """Known for a file that `sample` wrote, whose m is then trusted."""
    boundary: str | None = None
    site_count: int | None = None
    """These two are known for such a file of a lattice."""

    @property
    def rows(self) -> int:
        return max(map(len, self.columns.values()), default=0)

    def first(self, *roles: str) -> tuple[str, Floats] | None:
        """The first of these roles that a column has or, failing that, the file's name suggests."""
        found = [(role, self.columns[role]) for role in roles if role in self.columns]
        found += [(role, np.array([self.hints[role]])) for role in roles if role in self.hints]
        return found[0] if found else None


def series_roles(names: Sequence[str]) -> list[str]:
    return [role_of(name) for name in names]


@dataclass(frozen=True)
class Reader:
    roles: list[str] | None = None
    dimension: int | None = None
    namer: Namer = series_roles
    unnamed: Mapping[int, list[str]] = field(default_factory=dict)
    """The roles of a table that has no header, by its width."""
    model: Model = ISING
    keep_spins: bool = False

    def file(self, file: DataFile, extra: Mapping[str, Floats] | None = None) -> Iterator[Source]:
        """`extra` holds columns that were kept elsewhere."""
        path, suffix = file.path, file.path.suffix.lower()
        known = {role: np.array([value]) for role, value in file.fields.items()} | dict(extra or {})
        if suffix in PICKLES:
            raise CritscaleError(f"{path} is a pickle, which is never opened; save the data as npz, HDF5 or CSV.")
        if suffix in arrays_on_disk.SUFFIXES:
            with open_arrays(path) as groups:
                for name, group in groups.items():
                    label = f"{path}:{name}" if len(groups) > 1 else str(path)
                    yield from self.arrays(label, group, known, file.hints | DataFile(Path(name), {}).hints)
            return
        try:
            table = sniff(path)
            _check_length(str(path), table.estimated_rows())
            sample = np.array([table.sample_column(column) for column in range(table.width)]).T
            names = table.header[: table.width] if table.header else None
            yield self._table(Source(str(path), table.describe(), known, hints=file.hints), names, sample, table.chunks)
        except (OSError, EOFError) as error:
            raise CritscaleError(f"Cannot read {path} ({error}); check that it is whole and readable.") from None

    def frame(self, label: str, frame: pd.DataFrame, known: Mapping[str, Floats] | None = None) -> Source:
        numbers = frame.apply(pd.to_numeric, errors="coerce").to_numpy(float)
        source = Source(label, "a data frame", dict(known or {}))
        return self._table(source, list(map(str, frame.columns)), numbers[:200], lambda columns: [numbers[:, columns]])

    def arrays(
        self, label: str, group: Group, known: Mapping[str, Floats], hints: dict[str, float]
    ) -> Iterator[Source]:
        """Named arrays: columns side by side, one table, or one array for each size and temperature."""
        for array in group.values():
            if array.dtype.hasobject and len(group) == 1:
                array.whole()
        group = {name: array for name, array in group.items() if math.prod(array.shape)}
        big = {name: array for name, array in group.items() if math.prod(array.shape) > 1}
        spelled = {name: DataFile(Path(name), {}).hints for name in big}
        if len(big) > 1 and all(spelled.values()):
            for name, array in big.items():
                rest = {key: value for key, value in group.items() if key not in big}
                yield from self.arrays(f"{label}:{name}", rest | {"": array}, known, hints | spelled[name])
            return
        stated = next((int(group[n].whole()[0]) for n in ("dimension", "dim") if n in group and n not in big), None)
        source = Source(label, "arrays", dict(known), dimension=self.dimension or stated, hints=hints)
        if OUR_MARK in group:
            if self.dimension not in (None, stated):
                kind = f"a lattice of dimension {stated}" if stated else "a graph"
                raise CritscaleError(f"{label} was sampled on {kind}; leave out --dim.")
            source.model = as_model(group["model"].whole()[0]) if "model" in group else ISING
            source.boundary = str(group["boundary"].whole()[0]) if "boundary" in group else None
            source.site_count = int(group[SITE_COUNT].whole()[0]) if SITE_COUNT in group else None
        reader = replace(self, model=source.model or self.model)
        yield reader._with_block(source, reader._read_columns(source, group, several=len(big) > 1))

    def _read_columns(self, source: Source, group: Group, several: bool) -> LazyArray | None:
        """Fill in the arrays that are single columns, and return the table or the configurations beside them."""
        label, blocks = source.label, []
        flat: Group = {}
        for name, array in group.items():
            if array.dtype.names:
                records = array.whole()
                flat |= {key: lazy(records[key]) for key in array.dtype.names}
            elif max(array.shape) == math.prod(array.shape) and (name or several) and role_of(name) != SPINS:
                flat[name] = array
            else:
                blocks.append((name, array))
        for (name, array), role in zip(flat.items(), self.namer(list(flat)), strict=True):
            if role not in (SKIP, SPINS) and role not in source.columns:
                _check_length(label, array.shape[0])
                source.columns[role] = _finite(f"{label}, array {name!r}", array.whole().ravel())
                source.how += f", {name} as {role}"
        if len(blocks) > 1:  # beside configurations there may be one-hot labels, and the like
            blocks = [b for b in blocks if role_of(b[0]) in (SPINS, "x")] or [b for b in blocks if b[1].shape[-1] > 2]
        if len(blocks) > 1:
            raise CritscaleError(f"{label} has several tables ({', '.join(n for n, _ in blocks)}); call one 'spins'.")
        if not blocks or (
            any(role in source.columns for role in MAGNETISATIONS)
            and not self.roles
            and blocks[0][1].shape[-1] < FEWEST_SPINS
        ):
            return None
        return blocks[0][1]

    def _with_block(self, source: Source, block: LazyArray | None) -> Source:
        if block is None:
            return self._finished(source)
        _check_length(source.label, block.shape[0])
        head = next(block.chunks())[:200]
        if len(block.shape) > 2 or (not self.roles and look_like_spins(head, self.model)):
            counter = SpinCounter(source.label, self.model, self.keep_spins)
            for chunk in block.chunks():
                counter.add(chunk)
            return self._finished(source, counter)

        def chunks(columns: Sequence[int]) -> Iterator[Floats]:
            return (chunk.reshape(len(chunk), -1)[:, columns] for chunk in block.chunks())

        return self._table(source, None, head.reshape(len(head), -1), chunks)

    def _table(
        self,
        source: Source,
        names: list[str] | None,
        sample: Floats,
        chunks: Callable[[Sequence[int]], Iterable[Floats]],
    ) -> Source:
        roles = self._table_roles(source.label, names, sample)
        plain = {role: column for column, role in reversed(list(enumerate(roles))) if role not in (SKIP, SPINS)}
        spins = [column for column, role in enumerate(roles) if role == SPINS]
        counter, parts = SpinCounter(source.label, self.model, self.keep_spins), []
        for chunk in chunks([*plain.values(), *spins]):
            parts.append(chunk[:, : len(plain)].copy())
            if spins:
                counter.add(chunk[:, len(plain) :])
        for index, role in enumerate(plain):
            column = np.concatenate([part[:, index] for part in parts])
            source.columns[role] = _finite(f"{source.label}, column {plain[role] + 1}", column)
        shown = [role for role in roles if role != SPINS] + [f"{len(spins)} spins"] * bool(spins)
        source.how += f"; columns {', '.join(shown)}"
        return self._finished(source, counter if spins else None)

    def _table_roles(self, label: str, names: list[str] | None, sample: Floats) -> list[str]:
        width = sample.shape[1]
        if not len(sample):
            raise CritscaleError(f"{label} has no rows; check that it is the right one.")
        if self.roles:
            if len(self.roles) > width:
                raise CritscaleError(
                    f"{label} has {width} columns, but {len(self.roles)} roles were given; give fewer."
                )
            return self.roles + [SPINS if self.roles[-1] == SPINS else SKIP] * (width - len(self.roles))
        roles = self.namer(names) if names else []
        if roles.count(SPINS) < FEWEST_SPINS:
            roles = [SKIP if role == SPINS else role for role in roles]
        if twice := [role for role in roles if role not in (SKIP, SPINS) and roles.count(role) > 1]:
            raise CritscaleError(f"{label} has two columns that could be {twice[0]}; choose with --columns.")
        if set(roles) - {SKIP}:
            return roles
        if width >= FEWEST_SPINS and look_like_spins(sample, self.model):
            return [SPINS] * width
        if width in self.unnamed:
            return self.unnamed[width]
        example = "T,spins" if width > FEWEST_SPINS and look_like_spins(sample[:, 1:], self.model) else "_,m,e"
        raise CritscaleError(
            f"Nothing says what the {width} column(s) of {label} hold; give their roles, like --columns {example}"
            + (", or their --model if they are spins." if width >= FEWEST_SPINS else ".")
        )

    def _finished(self, source: Source, counter: SpinCounter | None = None) -> Source:
        if counter and source.site_count:
            layout = Layout(False, source.site_count, None, source.dimension)
            source.sites, source.spins = layout.sites, counter.spins(layout) if self.keep_spins else None
            source.how += f"; configurations of {layout.sites} spins"
        elif counter:
            shape, size = counter.shape, source.first("L", "N")
            given = {size[0]: float(size[1][0])} if size else {}
            if "N" in given and "N" not in source.columns and given["N"] not in (shape[-1], math.prod(shape[1:])):
                given = {}  # a name's n was something else, such as the number of samples
            rows = source.rows if source.rows > 1 else None
            layout = layout_of(
                source.label, shape, given.get("L"), given.get("N"), source.dimension or self.dimension, rows
            )
            if source.model is None:
                source.columns = {role: values for role, values in source.columns.items() if role not in MAGNETISATIONS}
                source.columns["m"] = counter.magnetisations(layout)
            source.spins = counter.spins(layout) if self.keep_spins else None
            source.columns.setdefault(
                *(("L", np.array([layout.side])) if layout.side else ("N", np.array([layout.sites])))
            )
            source.sites, source.dimension = layout.sites, layout.dimension
            source.how += f"; {'one configuration' if layout.single else 'configurations'} of {layout.sites} spins"
        if len({len(column) for column in source.columns.values()} - {1}) > 1:
            lengths = ", ".join(
                f"{len(column)} of {role}" for role, column in source.columns.items() if len(column) > 1
            )
            raise CritscaleError(f"The columns of {source.label} differ in length ({lengths}); give one value a row.")
        return source


def as_group(value: Any, with_spins: bool) -> Group:
    """An array, a mapping of arrays, a pair (m, e), what `sample` returns, or another object with m and e."""
    if isinstance(value, tuple) and len(value) == 2:
        value = {"m": value[0], "e": value[1]}
    elif hasattr(value, "m") and hasattr(value, "e"):
        named = {name: getattr(value, name, None) for name in ("m", "e", SPINS)}
        named = value.arrays() if hasattr(value, "arrays") else named
        value = {name: array for name, array in named.items() if array is not None and (with_spins or name != SPINS)}
    elif not isinstance(value, Mapping):
        array = value if hasattr(value, "dtype") else np.asarray(value)
        value = {"m" if len(array.shape) == 1 else "": array}
    return {str(name): lazy(np.asarray(array)) for name, array in value.items()}


def _finite(label: str, values: Array) -> Floats:
    if values.dtype.kind not in "biuf":
        raise CritscaleError(f"{label} does not hold plain numbers; save it as numbers.")
    if not (good := np.isfinite(values)).all():
        row = int(np.argmin(good))
        raise CritscaleError(f"{label}, row {row + 1} is {values[row]}; correct it or remove the row.")
    return values


def _check_length(label: str, rows: int) -> None:
    if rows > MOST_ROWS:
        raise CritscaleError(
            f"{label} has about {rows:.1e} rows, and the limit is {MOST_ROWS:.0e}; keep every n-th row."
        )
