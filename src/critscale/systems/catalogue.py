"""From what a user types to a system."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from critscale.errors import CritscaleError
from critscale.names import parameters, split_name, unknown
from critscale.systems.cell_file import read_cell
from critscale.systems.ensembles import Complete, ErdosRenyi, Regular, ScaleFree
from critscale.systems.lattice import Bond, Lattice
from critscale.systems.named_lattices import ALIASES, CELLS, hypercubic, named_lattice
from critscale.systems.system import System

SystemLike = str | Path | System

FAMILIES: dict[str, tuple[Callable[..., System], dict[str, float]]] = {
    "hypercubic": (hypercubic, {"d": 4}),
    "scale-free": (ScaleFree, {"gamma": 6.5, "kmin": 4}),
    "regular": (Regular, {"k": 4}),
    "erdos-renyi": (ErdosRenyi, {"c": 4.0}),
    "complete": (Complete, {}),
}


def as_system(source: SystemLike) -> System:
    if isinstance(source, System):
        return source
    if not isinstance(source, str | Path):
        raise CritscaleError(f"A {type(source).__name__} is not a system; give a name or a .toml unit cell.")
    if str(source).lower().endswith(".toml"):
        return read_cell(Path(source))
    name, rest = split_name(str(source))
    if name in FAMILIES:
        build, defaults = FAMILIES[name]
        return build(**parameters(name, rest, defaults))
    full_name = f"{name}:{rest}" if rest else name
    if full_name in CELLS or full_name in ALIASES:
        return named_lattice(full_name)
    raise unknown("system", str(source), [*CELLS, *FAMILIES, "FILE.toml"])


def from_identity(name: str, identity: dict[str, Any]) -> System:
    """The system that a stored run or a result describes."""
    if "bonds" not in identity:
        return as_system(identity["name"])
    bonds = tuple(Bond(source, target, tuple(offset), j) for source, target, offset, j in identity["bonds"])
    return Lattice(name, identity["sites"], bonds)
