"""Users' samples, sorted by size and temperature, whatever form they came in."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from critscale.arrays import Floats
from critscale.data.paths import DataFile, Paths, find_files
from critscale.data.roles import MAGNETISATIONS, Columns, parse_roles
from critscale.data.samples import Samples
from critscale.data.sources import MOST_ROWS, Reader, Source, as_group
from critscale.errors import CritscaleError
from critscale.models.catalogue import ISING, as_model
from critscale.models.model import Model

MOST_POINTS = 20_000

Data: TypeAlias = Paths | pd.DataFrame | Mapping[tuple[int, float], Any]
Place: TypeAlias = tuple[int, float]
"""A size and a temperature."""
Points: TypeAlias = dict[Place, list[Samples]]


@dataclass
class Dataset:
    name: str
    dimension: int | None = None
    model: Model = ISING
    boundary: str | None = None
    """Known where `sample` wrote the files."""
    configurations: bool = False
    sites_known: bool = False
    """Whether the data state their number of spins, which otherwise follows from the size and the dimension."""
    totals: bool = False
    """Whether the magnetisations were divided by that number."""
    size_role: str = "L"
    temperature_role: str = "T"
    """These two are what the data call their sizes and temperatures."""
    points: Points = field(default_factory=dict)
    """For each size and temperature, in rising order, one chain from each file."""
    readings: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """The files, by how they were read."""
    notes: list[str] = field(default_factory=list)

    @property
    def sizes(self) -> list[int]:
        return sorted({size for size, _ in self.points})

    def within(self, low: float, high: float) -> "Dataset":
        """Only the series whose temperature lies in this range."""
        if not (points := {place: chains for place, chains in self.points.items() if low <= place[1] <= high}):
            known = [temperature for _, temperature in self.points]
            raise CritscaleError(
                f"No series lies from {low:g} to {high:g}; give one within T = {min(known):g} to {max(known):g}."
            )
        return replace(self, points=points)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)


def name_of(data: Any) -> str:
    if isinstance(data, list | tuple) and data:
        return f"{data[0]} and {len(data) - 1} more" if len(data) > 1 else str(data[0])
    return str(data) if isinstance(data, str | Path) else "the given data"


def read_series(
    data: Data, columns: Columns = None, dim: int | None = None, temperatures: str | Path | None = None,
    model: str | None = None, keep_spins: bool = False,
) -> Dataset:  # fmt: skip
    """`temperatures` names files of one temperature a row, for data files that lack them.

    The model is the given one, else the one that the files of `sample` name, else Ising's.
    """
    if dim is not None and (not isinstance(dim, int) or not 1 <= dim <= 6):
        raise CritscaleError(f"The dimension cannot be {dim!r}; give a whole number from 1 to 6.")
    dataset = Dataset(name_of(data), dim)
    points: Points = defaultdict(list)
    dimensions, rows = set(), 0
    named = as_model(model) if model else None
    reader = Reader(parse_roles(columns), dim, model=named or ISING, keep_spins=keep_spins)
    for source in _sources(data, reader, temperatures, dataset):
        if named and source.model not in (None, named):
            raise CritscaleError(f"{source.label} was not sampled with {named.name}; give the samples of one model.")
        named = named or source.model
        dataset.readings[source.how].append(source.label)
        dimension, dataset.size_role, sizes = _sizes(source, dim)
        dimensions.add(dimension)
        if source.boundary and dataset.boundary not in (None, source.boundary):
            raise CritscaleError(f"The data in {dataset.name} mix open and periodic boundaries; give one kind.")
        dataset.boundary = dataset.boundary or source.boundary
        rows += source.rows
        dataset.configurations |= source.sites is not None
        dataset.sites_known |= bool(source.sites or source.model)
        for samples in _split(source, dimension, sizes, dataset):
            points[samples.size, samples.temperature].append(samples)
        if rows > MOST_ROWS or len(points) > MOST_POINTS:
            raise CritscaleError(
                f"The data have over {MOST_ROWS:.0e} rows or {MOST_POINTS} pairs of size and temperature; use fewer."
            )
    if len(dimensions) != 1:
        problem = "mix systems of different dimensions" if dimensions else "are empty"
        raise CritscaleError(f"The data in {dataset.name} {problem}; give the samples of one system.")
    dataset.model = named or ISING
    dataset.dimension, dataset.points = dimensions.pop(), dict(sorted(points.items()))
    return dataset


def _sources(data: Data, reader: Reader, temperatures: str | Path | None, dataset: Dataset) -> Iterator[Source]:
    if isinstance(data, pd.DataFrame):
        yield reader.frame("the data frame", data)
    elif isinstance(data, Mapping):
        for key, value in data.items():
            if not (
                isinstance(key, tuple) and len(key) == 2 and all(isinstance(x, int | float | np.number) for x in key)
            ):
                raise CritscaleError(f"The key {key!r} is not a pair of numbers; use keys like (size, temperature).")
            known = {"L" if reader.dimension else "N": np.array([key[0]]), "T": np.array([key[1]])}
            if isinstance(value, pd.DataFrame):
                yield reader.frame(f"the entry {key}", value, known)
                continue
            group = as_group(value, reader.keep_spins)
            as_nodes = (key[0],), (key[0], *reader.model.spin_shape)
            if "N" in known and ("dimension" in group or ("" in group and group[""].shape[1:] not in as_nodes)):
                known["L"] = known.pop("N")  # the entry shows that the size is a side
            yield from reader.arrays(f"the entry {key}", group, known, {})
    elif isinstance(data, str | Path | list | tuple):
        files, dataset.notes = find_files(data)
        lists = find_files(temperatures)[0] if temperatures else []
        for file in files:
            if all(file.path.resolve() != other.path.resolve() for other in lists):
                yield from reader.file(file, _listed_temperatures(file, lists) if lists else None)
    else:
        raise CritscaleError(f"A {type(data).__name__} is not data; give paths, a data frame or {{(size, T): array}}.")


def _listed_temperatures(file: DataFile, lists: list[DataFile]) -> dict[str, Floats]:
    known = file.hints | file.fields
    partners = [other for other in lists if other.fields.items() <= known.items()]
    if len(partners) != 1:
        raise CritscaleError(
            f"{len(partners)} temperature files match {file.path}; use the same fields in both templates."
        )
    return {"T": next(Reader(["T"]).file(partners[0])).columns["T"]}


def _sizes(source: Source, dim: int | None) -> tuple[int | None, str, Floats]:
    found = source.first("L", "N")
    if found is None:
        raise CritscaleError(
            f"Nothing gives the size of {source.label}; add a column L or N, or {{L}} to the path template."
        )
    role, sizes = found
    dimension = source.dimension or dim
    if role == "L" and dimension is None:
        raise CritscaleError(f"The side L of {source.label} needs the lattice's dimension; give it, like --dim 2.")
    if role == "N" and dimension:
        counts, sizes = sizes, np.round(np.abs(sizes) ** (1 / dimension), 6) * np.sign(sizes)
        if dimension > 1 and np.any(uneven := sizes != np.round(sizes)):
            raise CritscaleError(
                f"{source.label} has N = {counts[np.argmax(uneven)]:g} spins, which is no whole side to the power "
                f"{dimension}; check --dim, and if the size is a side, call it L in the header, --columns or template."
            )
    if np.any(sizes < 2) or np.any(sizes != np.round(sizes)) or np.any(sizes > 2**32):
        wrong = sizes[np.argmax((sizes < 2) | (sizes != np.round(sizes)) | (sizes > 2**32))]
        raise CritscaleError(
            f"{source.label} has the size {wrong:g}, which is no whole side or count; check the columns."
        )
    return dimension, role, sizes


def _temperatures(source: Source) -> tuple[str, Floats]:
    found = source.first("T", "beta")
    if found is None:
        raise CritscaleError(
            f"Nothing gives the temperature of {source.label}; add a column T or beta, {{T}} to the path template, "
            "or --temperatures."
        )
    role, values = found
    if np.any(values <= 0):
        raise CritscaleError(f"{source.label} has {role} = {values.min():g}; remove those rows, or check the columns.")
    if values.dtype == np.float32:  # 2.1 stored as 2.0999999 is still 2.1
        distinct, which = np.unique(values, return_inverse=True)
        values = np.array([float(str(value)) for value in distinct])[which]
    return role, values.astype(float) if role == "T" else 1 / values


def _are_totals(label: str, m: Floats, sizes: pd.Series, sites_at: Callable[[float], int]) -> bool:
    """Whether a column of m per spin holds totals instead. Values beyond 1 that are no totals are refused.

    Totals are whole numbers, or at every size often near the square root of the number of spins or above it.
    """
    if not len(beyond := np.flatnonzero(np.abs(m) > 1 + 1e-6)):
        return False
    quartiles = pd.Series(np.abs(m), dtype=float).groupby(sizes).quantile(0.75)
    if np.all(m == np.round(m)) or all(q >= max(2, sites_at(size) ** 0.5 / 4) for size, q in quartiles.items()):
        return True
    raise CritscaleError(
        f"{label} has m = {m[beyond[0]]:.7g} in data row {beyond[0] + 1}. A magnetisation per spin lies between -1 "
        f"and 1, but {len(beyond)} of {len(m)} do not, and the column is too small for totals; correct those rows, or "
        "give the plain sum of the spins, whole or divided by their number."
    )


def _split(source: Source, dimension: int | None, sizes: Floats, dataset: Dataset) -> Iterator[Samples]:
    found = source.first(*MAGNETISATIONS)
    if found is None:
        raise CritscaleError(
            f"{source.label} has no spins and no magnetisation; name its column, like --columns _,m,e."
        )
    role, magnetisation = found
    energy = source.first("e", "E")
    dataset.temperature_role, temperatures = _temperatures(source)
    keys = pd.DataFrame({"size": np.broadcast_to(sizes, source.rows), "T": np.broadcast_to(temperatures, source.rows)})
    if len(magnetisation) != source.rows:
        raise CritscaleError(f"{source.label} has one magnetisation for {source.rows} rows; give one a row.")

    def sites_at(size: float) -> int:
        return source.site_count or source.sites or int(size) ** (dimension or 1)

    totals = role == "M" or _are_totals(source.label, magnetisation, keys["size"], sites_at)
    dataset.totals |= totals
    if totals != (role == "M"):
        dataset.note("The magnetisations exceed 1, so they were read as totals and divided by the number of spins.")
    for (size, temperature), rows in keys.groupby(["size", "T"]).indices.items():
        sites = sites_at(size)
        m = magnetisation[rows] / (sites if totals else 1)
        e = None
        if energy and len(energy[1]) == source.rows:
            e = energy[1][rows].astype(float)
            if energy[0] == "E" or np.abs(e).mean() > max(12, sites / 4):
                e /= sites
                if energy[0] == "e":
                    dataset.note("The energies are of the order of the number of spins, so they were read as totals.")
        yield Samples(
            int(size),
            sites,
            float(f"{temperature:.12g}"),
            m[None].astype(np.float32),
            None if e is None else e[None],
            spins=None if source.spins is None else source.spins[rows],
        )
