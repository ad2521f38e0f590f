"""From a path template to files, and the parameters that their paths spell."""

import glob
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from critscale.errors import CritscaleError
from critscale.io.refusals import reading
from critscale.io.reports import without_reports
from critscale.io.roles import AXES, SKIP, role_of

NUMBER = r"\d+(?:[.,p]\d+)?(?:[eE][-+]?\d+)?"
SUFFIXES = (
    ".txt",
    ".dat",
    ".csv",
    ".tsv",
    ".json",
    ".jsonl",
    ".gz",
    ".npy",
    ".npz",
    ".h5",
    ".hdf5",
    ".hdf",
    ".xlsx",
    ".xls",
    ".ods",
)
"""The files of a folder that are read."""
MOST_FILES = 1_000_000
LABELLED = re.compile(rf"(?<![A-Za-z])([A-Za-z]+)(?:(?:_| ?= ?)(-?)| ?)({NUMBER})")
_TOKEN = re.compile(r"(\{[^{}]*\}|\*\*/|\*|\?)")
_LABELS = ("l", "lx", "size", "n", "t", "temp", "temperature", "beta", "x", "p")
_PLACE = ("L", "N", "T", "beta")

Paths = str | Path | Iterable[str | Path]


@dataclass(frozen=True)
class DataFile:
    label: str
    """The path as the user knows it."""
    fields: dict[str, float]
    """The values of a template's fields."""
    named: bool = True
    """False for a file that merely lay in a folder or an archive."""
    copy: Path | None = None
    """Where a file that was taken out of an archive lies now."""

    @property
    def path(self) -> Path:
        return self.copy or Path(self.label)

    @property
    def hints(self) -> dict[str, float]:
        return labels_in("/".join(self.label.split(os.sep)[-3:]))  # noqa: PTH206


def labels_in(text: str) -> dict[str, float]:
    """What a name such as L32/T2.25_h0.1 suggests. The later label counts, but T counts before t."""
    found = sorted(LABELLED.findall(text), key=lambda parts: parts[0] not in ("l", "n", "t"))
    plain = (
        (label, sign + number) for label, sign, number in found if role_of(label) == SKIP or label.lower() in _LABELS
    )
    return {_field_name(label): as_number(number) for label, number in plain}


def axes_in(name: str) -> dict[str, float]:
    """The size and control parameter that the name of an array, a group or a column spells."""
    return {label: value for label, value in labels_in(name).items() if role_of(label) in AXES or label == "d"}


def as_number(text: str) -> float:
    return float(text.replace(",", ".").replace("p", "."))


def find_files(paths: Paths) -> tuple[list[DataFile], list[str]]:
    """The files, in natural order, and notes on any that were passed over."""
    files: dict[str, DataFile] = {}
    notes: list[str] = []
    for entry in [paths] if isinstance(paths, str | Path) else paths:
        if not isinstance(entry, str | Path):
            raise CritscaleError(f"A list of data holds paths, not a {type(entry).__name__}; give one kind of data.")
        with reading(str(entry)):
            path = Path(os.path.expanduser(entry))  # noqa: PTH111, since Path raises for an unknown user
            if path.is_file():
                found = [DataFile(str(path), {})]
            else:
                matching, others = _in_folder(path) if path.is_dir() else _expand(path.as_posix())
                found = [matching[name] for name in without_reports(list(matching), notes)]
                if others:
                    notes.append(f"{len(others)} other file(s) under {entry} were passed over, such as {min(others)}.")
        if not found:
            raise CritscaleError(f"No data file matches {entry}; check the path, and put a template in quotes.")
        files |= {os.path.abspath(file.label): file for file in found}  # noqa: PTH100
    if len(files) > MOST_FILES:
        raise CritscaleError(f"{len(files)} files are more than the {MOST_FILES} allowed; join them into fewer.")
    return sorted(files.values(), key=natural_order), notes


def name_of(data: Any) -> str:
    if isinstance(data, list | tuple) and data:
        return f"{data[0]} and {len(data) - 1} more" if len(data) > 1 else str(data[0])
    return str(data) if isinstance(data, str | Path) else "the given data"


def natural_order(file: DataFile) -> list[str | float]:
    return [float(part) if index % 2 else part for index, part in enumerate(re.split(r"([0-9]+)", file.label))]


def is_data_name(name: str) -> bool:
    return name.lower().endswith(SUFFIXES)


def _in_folder(folder: Path) -> tuple[dict[str, DataFile], list[str]]:
    def refuse(error: OSError) -> None:
        raise error

    paths = []  # as strings, since a Path for each of many small files costs as much as reading it
    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if not name.startswith(".")]
        links = [name for name in folders if Path(parent, name).is_symlink()]  # not followed, so they get a note
        paths += [parent + os.sep + name for name in (*names, *links) if not name.startswith(".")]
    found = {path: DataFile(path, {}, named=False) for path in filter(os.path.isfile, paths) if is_data_name(path)}
    return found, [path for path in paths if path not in found]


def _expand(template: str) -> tuple[dict[str, DataFile], list[str]]:
    wildcard, pattern, seen = "", "", set()
    for token in _TOKEN.split(template):
        is_field = token.startswith("{") and token.endswith("}")
        if is_field:
            if not (name := _field_name(token[1:-1].strip())).isidentifier():
                raise CritscaleError(f"{token} is not a template field; use a name, like {{L}}, {{T}} or {{x}}.")
            pattern += f"(?P={name})" if name in seen else f"(?P<{name}>{'' if name in _PLACE else '-?'}{NUMBER})"
            seen.add(name)
        else:
            pattern += {"**/": "(?:.*/)?", "*": "[^/]*?", "?": "[^/]"}.get(token, re.escape(token))
        wildcard += "?*" if is_field else token if _TOKEN.fullmatch(token) else glob.escape(token)
    candidates = [Path(name) for name in glob.glob(wildcard, recursive=True) if Path(name).is_file()]  # noqa: PTH207
    matches = {path: re.fullmatch(pattern, path.as_posix()) for path in candidates}
    fields = {path: {key: as_number(text) for key, text in m.groupdict().items()} for path, m in matches.items() if m}
    found = {str(path): DataFile(str(path), values) for path, values in fields.items()}
    return found, [str(path) for path in matches if path not in fields]


def _field_name(label: str) -> str:
    return role_of(label) if role_of(label) in _PLACE else label
