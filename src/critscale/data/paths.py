"""From a path template to files, and the size and temperature that their paths spell."""

import glob
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from critscale.data import arrays_on_disk
from critscale.errors import CritscaleError

NUMBER = r"\d+(?:[.,p]\d+)?(?:[eE][-+]?\d+)?"
FIELDS = {"l": "L", "n": "N", "t": "T", "beta": "beta"}
SUFFIXES = (".txt", ".dat", ".csv", ".tsv", ".json", ".gz", *arrays_on_disk.SUFFIXES)
MOST_FILES = 1_000_000
_TOKEN = re.compile(r"(\{[^{}]*\}|\*\*/|\*|\?)")
_LABELLED = re.compile(rf"(?<![A-Za-z])(L|N|T|beta|temp)[_=]?({NUMBER})", re.IGNORECASE)

Paths = str | Path | Iterable[str | Path]


@dataclass(frozen=True)
class DataFile:
    path: Path
    fields: dict[str, float]
    """From a template."""

    @property
    def hints(self) -> dict[str, float]:
        """What a name such as L32/T2.25.txt suggests. It counts only where nothing else gives the value."""
        found = _LABELLED.findall("/".join(self.path.parts[-3:]))
        return {FIELDS.get(label.lower(), "T"): _number(text) for label, text in found}


def find_files(paths: Paths) -> tuple[list[DataFile], list[str]]:
    """The files, in natural order, and notes on any that were passed over."""
    files: dict[Path, DataFile] = {}
    notes = []
    for entry in [paths] if isinstance(paths, str | Path) else paths:
        path = Path(entry).expanduser()
        if path.is_file():
            found, others = [DataFile(path, {})], []
        elif path.is_dir():
            inside = [item for item in path.rglob("*") if item.is_file() and not item.name.startswith(".")]
            found = [DataFile(item, {}) for item in inside if item.suffix.lower() in SUFFIXES]
            others = [item for item in inside if item.suffix.lower() not in SUFFIXES]
        else:
            found, others = _expand(path.as_posix())
        if not found:
            raise CritscaleError(f"No data file matches {entry}; check the path, and put a template in quotes.")
        if others:
            notes.append(f"{len(others)} other file(s) under {entry} were passed over, such as {min(others)}.")
        files |= {file.path.resolve(): file for file in found}
    if len(files) > MOST_FILES:
        raise CritscaleError(f"{len(files)} files are more than the {MOST_FILES} allowed; join them into fewer.")
    return sorted(files.values(), key=lambda file: _natural(str(file.path))), notes


def _expand(template: str) -> tuple[list[DataFile], list[Path]]:
    wildcard, pattern, seen = "", "", set()
    for token in _TOKEN.split(template):
        if token.startswith("{"):
            name = FIELDS.get(token[1:-1].strip().lower())
            if name is None:
                raise CritscaleError(f"{token} is not a template field; use {{L}}, {{N}}, {{T}} or {{beta}}.")
            pattern += f"(?P={name})" if name in seen else f"(?P<{name}>{NUMBER})"
            seen.add(name)
        else:
            pattern += {"**/": "(?:.*/)?", "*": "[^/]*?", "?": "[^/]"}.get(token, re.escape(token))
        wildcard += "?*" if token.startswith("{") else token if _TOKEN.fullmatch(token) else glob.escape(token)
    candidates = [Path(name) for name in glob.glob(wildcard, recursive=True) if Path(name).is_file()]  # noqa: PTH207
    matches = [(path, re.fullmatch(pattern, path.as_posix())) for path in candidates]
    found = [DataFile(path, {key: _number(text) for key, text in m.groupdict().items()}) for path, m in matches if m]
    return found, [path for path, match in matches if not match]


def _number(text: str) -> float:
    return float(re.sub("[,p]", ".", text, flags=re.IGNORECASE))


def _natural(text: str) -> list[str | int]:
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", text))]
