"""A table of averages: an observable, with its error, against a control parameter at several sizes."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from critscale.arrays import Floats
from critscale.data.paths import DataFile, Paths, find_files
from critscale.data.roles import MAGNETISATIONS, SKIP, Columns, parse_roles, role_of, simplified
from critscale.data.series import name_of
from critscale.data.sources import Reader, Source
from critscale.errors import CritscaleError

MOST_POINTS = 20_000
CONTROLS = ("T", "beta", "x")
ERROR_WORDS = ("d", "delta", "err", "error", "sigma", "std", "stderr", "se", "sem")
BINDER_NAMES = ("u", "u4", "ul", "g", "q", "b4")

TableData: TypeAlias = Paths | pd.DataFrame


@dataclass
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
        name = simplified(self.observable or "")
        return "binder" in name or name in BINDER_NAMES


@dataclass
class Naming:
    """Roles from a header. The names that the user gave come first, and the rest follow by elimination."""

    given: dict[str, str]
    chosen: dict[str, str] = field(default_factory=dict)

    def __call__(self, names: Sequence[str]) -> list[str]:
        plain = [simplified(name) for name in names]
        roles = {role: self._named(name, names) for role, name in self.given.items()}
        free = [n for n in range(len(names)) if n not in roles.values() and plain[n]]
        usual = {n: role_of(names[n]) for n in free}
        if "L" in roles and role_of(self.given["L"]) == "N":
            roles["N"] = roles.pop("L")
        if "x" in roles and role_of(self.given["x"]) in CONTROLS:
            roles[role_of(self.given["x"])] = roles.pop("x")
        for group in (("L", "N"), CONTROLS):
            found = [(role, n) for role in group for n in free if usual[n] == role]
            roles |= {} if set(group) & set(roles) else dict(found[:1])
        errors = [n for n in free if usual[n] == "err" or any(_is_error(plain[n], other) for other in plain)]
        rest = [n for n in free if n not in errors and usual[n] not in ("L", "N", *CONTROLS)]
        if not set(CONTROLS) & set(roles) and len(rest) == 2 - ("y" in roles):
            roles["x"] = rest.pop(0)
        if "y" not in roles:
            binder = [n for n in rest if "binder" in plain[n] or plain[n] in BINDER_NAMES]
            if len(rest) > 1 and len(binder) != 1:
                listed = ", ".join(names[n] for n in rest)
                raise CritscaleError(f"The table has several observables ({listed}); choose one with --observable.")
            roles |= {"y": (binder or rest)[0]} if rest else {}
        if "err" not in roles and "y" in roles:
            own = [n for n in errors if _is_error(plain[n], plain[roles["y"]])]
            own = own or [n for n in errors if usual[n] == "err"]
            roles |= {"err": own[0]} if own else {}
        self.chosen = {role: names[n] for role, n in roles.items()}
        role_at = {n: role for role, n in roles.items()}
        return [role_at.get(n, SKIP) for n in range(len(names))]

    def _named(self, name: str, names: Sequence[str]) -> int:
        matches = [n for n, other in enumerate(names) if other == name]
        matches = matches or [n for n, other in enumerate(names) if simplified(other) == simplified(name)]
        if len(matches) != 1:
            raise CritscaleError(f"The table has no single column {name!r}; choose from {', '.join(names)}.")
        return matches[0]


def _is_error(name: str, of: str) -> bool:
    return bool(of) and any(name in (word + of, of + word) for word in ERROR_WORDS)


def read_averages(data: TableData, columns: Columns = None, names: dict[str, str | None] | None = None) -> Averages:
    """`names` gives the column of any of the roles L, x, y and err."""
    naming = Naming({role: name for role, name in (names or {}).items() if name})
    roles = parse_roles(columns)
    roles = roles and ["y" if role in MAGNETISATIONS and "y" not in roles else role for role in roles]
    reader = Reader(roles, namer=naming, unnamed={2: ["x", "y"], 3: ["x", "y", "err"], 4: ["L", "x", "y", "err"]})
    notes: list[str] = []
    if isinstance(data, pd.DataFrame):
        sources = [reader.frame("the data frame", data)]
    elif isinstance(data, str | Path | list | tuple):
        files, notes = find_files(data)
        sources = [source for file in files for source in _sources(file, reader, naming)]
    else:
        raise CritscaleError(f"A {type(data).__name__} is not a table; give paths or a data frame.")
    parts = [_part(source) for source in sources]
    kinds = {(size_role, control, "err" in frame) for size_role, control, frame in parts}
    if len(kinds) != 1:
        raise CritscaleError(f"The files of {name_of(data)} do not all have the same columns; give tables of one kind.")
    size_role, control, _ = kinds.pop()
    table = _tidied(pd.concat([frame for *_, frame in parts]), notes)
    readings: dict[str, list[str]] = {}
    for source in sources:
        readings.setdefault(source.how, []).append(source.label)
    label = naming.chosen.get("x", "x")
    control = control if control != "x" else label if label.isalpha() and label.isascii() and len(label) < 8 else "x"
    error = table["err"].to_numpy() if "err" in table else None
    size, x, y = (table[column].to_numpy() for column in ("size", "x", "y"))
    return Averages(name_of(data), size_role, control, size, x, y, error, naming.chosen.get("y"), readings, notes)


def _sources(file: DataFile, reader: Reader, naming: Naming) -> Iterator[Source]:
    if file.path.suffix.lower() != ".json":
        yield from reader.file(file)
        return
    frame = _carlo_results(file.path)
    source = Reader(namer=naming).frame(str(file.path), frame, {role: np.array([v]) for role, v in file.fields.items()})
    source.how = f"Carlo.jl results, with {', '.join(f'{name} as {role}' for role, name in naming.chosen.items())}"
    yield source


def _carlo_results(path: Path) -> pd.DataFrame:
    """One row a task: its size, the parameters that vary, and each scalar result with its error."""
    try:
        tasks = json.loads(path.read_bytes())
        parameters = pd.DataFrame([task["parameters"] for task in tasks]).select_dtypes("number")
        results = pd.DataFrame(
            {
                name + suffix: np.ravel(entry[key])[0]
                for name, entry in task["results"].items()
                for key, suffix in (("mean", ""), ("error", "_error"))
                if np.size(entry["mean"]) == 1 and not name.startswith("_")
            }
            for task in tasks
        )
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise CritscaleError(f"{path} is not a whole Carlo.jl results file ({error!r}); merge the job again.") from None
    known = [name for name in parameters if role_of(name) in ("L", "N", *CONTROLS) and parameters[name].nunique() > 1]
    sizes = [name for name in known if role_of(name) in ("L", "N")]
    varying = parameters.groupby(sizes).nunique().max() > 1 if sizes else parameters.nunique() > 1
    return pd.concat([parameters[list(dict.fromkeys([*known, *varying.index[varying]]))], results], axis=1)


def _part(source: Source) -> tuple[str, str, pd.DataFrame]:
    size, x = source.first("L", "N"), source.first(*CONTROLS)
    for found, lack in (
        (size, "a size; add a column L or N, or {L} to the path template"),
        (x, "a control parameter; name the columns, like --columns L,T,y,err"),
        (source.first("y"), "an observable; name the columns, like --columns L,T,y,err"),
    ):
        if found is None:
            raise CritscaleError(f"{source.label} lacks {lack}.")
    assert size
    assert x
    if source.rows > MOST_POINTS:
        raise CritscaleError(f"{source.label} has over {MOST_POINTS} rows; if they are samples, use critscale analyze.")
    columns = {"size": size[1], "x": x[1]} | {
        role: source.columns[role] for role in ("y", "err") if role in source.columns
    }
    frame = pd.DataFrame({name: np.broadcast_to(values, source.rows) for name, values in columns.items()}, dtype=float)
    for wrong, problem in (
        (frame["size"] <= 0, "a size that is not positive"),
        (frame.get("err", frame["size"]) < 0, "a negative error"),
    ):
        if wrong.any():
            raise CritscaleError(
                f"{source.label}, row {wrong.argmax() + 1} has {problem}; check the order of the columns."
            )
    return size[0], x[0], frame


def _tidied(table: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    if len(table) > MOST_POINTS:
        raise CritscaleError(f"The tables have over {MOST_POINTS} rows in all; keep those near the transition.")
    if copies := int(table.duplicated().sum()):
        table = table.drop_duplicates()
        notes.append(f"{copies} row(s) repeated others exactly, and were counted once.")
    if "err" in table and (exact := int((table["err"] == 0).sum())):
        if exact == len(table):
            table = table.drop(columns="err")
        else:
            table = table[table["err"] > 0]
            notes.append(f"{exact} row(s) have an error of zero, which no fit can weigh, and were left out.")
    return table.sort_values(["size", "x"], kind="stable")
