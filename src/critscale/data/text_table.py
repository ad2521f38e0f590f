"""Tables of numbers in text files, as people and spreadsheets save them."""

import itertools
import math
import re
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from critscale.arrays import Floats
from critscale.data.arrays_on_disk import CELLS_PER_CHUNK
from critscale.data.roles import SKIP, role_of
from critscale.errors import CritscaleError
from critscale.io.text import COMMENT, SPACE, is_binary, open_text, split_row

SEPARATORS = {";": "semicolons", "\t": "tabs", ",": "commas", "|": "bars", SPACE: "spaces"}
SNIFFED_LINES, SNIFFED_CHARACTERS = 200, 2_000_000
_NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?|[-+]?(nan|inf)", re.IGNORECASE)


@dataclass(frozen=True)
class TextTable:
    path: Path
    separator: str
    decimal: str
    first_line: int
    """The number of lines above the first row of data."""
    header: list[str] | None
    sample: list[list[str]]
    """The first rows, which all have the table's width."""
    titles: int
    """Lines of text above the header."""

    @property
    def width(self) -> int:
        return len(self.sample[0])

    def describe(self) -> str:
        parts = [f"text separated by {SEPARATORS[self.separator]}", "with a header" if self.header else "no header"]
        parts += ["decimal commas"] * (self.decimal == ",") + [f"{self.titles} title line(s)"] * (self.titles > 0)
        return ", ".join(parts)

    def sample_column(self, column: int) -> Floats:
        return np.array([_value(row[column], self.decimal) for row in self.sample])

    def estimated_rows(self) -> int:
        return self.path.stat().st_size * len(self.sample) // sum(len(" ".join(row)) + 1 for row in self.sample)

    def chunks(self, columns: Sequence[int]) -> Iterator[Floats]:
        """These columns, some rows at a time. A row that is not all finite numbers is an error."""
        count = 0
        try:
            for chunk in self._fast_chunks(columns):
                yield chunk
                count += len(chunk)
        except ValueError:  # read the rest row by row, which names the line, or gets past mere untidiness
            rows = self._checked_rows(columns, count)
            while block := list(itertools.islice(rows, 1 + CELLS_PER_CHUNK // 10 // self.width)):
                yield np.array(block)
        self._check_ending()

    def _fast_chunks(self, columns: Sequence[int]) -> Iterator[Floats]:
        with open_text(self.path) as stream:
            deque(itertools.islice(stream, self.first_line), maxlen=0)
            with pd.read_csv(
                stream, sep=r"\s+" if self.separator == SPACE else self.separator, decimal=self.decimal,
                header=None, skipinitialspace=True, low_memory=False,
                chunksize=1 + CELLS_PER_CHUNK // self.width,
            ) as reader:  # fmt: skip
                for frame in reader:
                    wanted = frame.iloc[:, list(columns)]
                    if frame.iloc[:, self.width :].notna().any(axis=None) or frame.iloc[:, self.width - 1].isna().any():
                        raise ValueError
                    if frame[0].dtype.kind not in "if" and frame[0].astype(str).str.contains("[#%]").any():
                        raise ValueError
                    if any(kind.kind not in "if" for kind in set(wanted.dtypes)):
                        raise ValueError
                    if not np.isfinite(values := wanted.to_numpy(float)).all():
                        raise ValueError
                    yield values

    def _checked_rows(self, columns: Sequence[int], done: int) -> Iterator[list[float]]:
        with open_text(self.path) as stream:
            lines = itertools.islice(enumerate(stream, 1), self.first_line, None)
            for number, line in itertools.islice((entry for entry in lines if entry[1].strip()), done, None):
                if COMMENT.match(line) or not (cells := split_row(line, self.separator)):
                    continue
                if self.header and cells == self.header:  # files joined end to end
                    continue
                place = f"{self.path}, line {number}"
                if len(cells) != self.width and not (self.header and max(columns) < len(cells) <= len(self.header)):
                    raise CritscaleError(
                        f"{place} has {len(cells)} values where the other rows have {self.width}; "
                        "complete the row, or remove it if the file was cut short."
                    )
                values = [_value(cells[column], self.decimal) for column in columns]
                for column, value in zip(columns, values, strict=True):
                    if not math.isfinite(value):
                        raise CritscaleError(
                            f"{place}, column {column + 1} has {cells[column][:40]!r} where a finite number with a "
                            f"decimal {'comma' if self.decimal == ',' else 'point'} belongs; correct or remove it."
                        )
                yield values

    def _check_ending(self) -> None:
        """A file cut inside its last number still parses, but that number is short and no line end follows."""
        if self.path.suffix == ".gz":
            return
        with self.path.open("rb") as stream:
            stream.seek(max(0, self.path.stat().st_size - 4000))
            tail = stream.read().decode(errors="replace")
        ends = [cells[-1] for line in tail.splitlines()[1:] if (cells := split_row(line, self.separator))][-12:]
        lengths = [len(end.lstrip("+-")) for end in ends]
        if len(ends) == 12 and tail.endswith(ends[-1]) and len(set(lengths[:-1])) == 1 and lengths[-1] < lengths[0] - 1:
            raise CritscaleError(
                f"The last line of {self.path} ends in {ends[-1]!r}, and seems cut short; remove that line, "
                "or end it with a line break if it is whole."
            )


def sniff(path: Path) -> TextTable:
    """Find the separator, the header and the first row, from the top of the file."""
    lines: list[tuple[int, str]] = []
    with open_text(path) as stream:
        budget, rows = SNIFFED_CHARACTERS, 0
        for number, line in enumerate(stream):
            if is_binary(line):
                raise CritscaleError(
                    f"{path} is not text in UTF-8; save it as that, or as npy, npz or HDF5 (a pickle is never opened)."
                )
            if line.strip(' \t\r\n;,|"'):
                lines.append((number, line))
                budget, rows = budget - len(line), rows + (not COMMENT.match(line))
            if rows >= SNIFFED_LINES or (budget < 0 and rows > 10):
                break
    plain = [(number, line) for number, line in lines if not COMMENT.match(line)]
    splits = {separator: [split_row(line, separator) for _, line in plain] for separator in SEPARATORS}
    separator = max(splits, key=lambda key: _separator_score(splits[key]))
    cells = splits[separator]
    shapes = [(len(row), _numbers(row)) for row in cells if _numbers(row)]
    if not shapes:
        raise CritscaleError(f"{path} has no rows of numbers; check that it is a data file.")
    width, numbers = max(reversed(shapes), key=shapes.count)
    start = next(n for n, row in enumerate(cells) if 2 * _numbers(row) > numbers or _numbers(row) == len(row) > 0)
    if _counts_columns(cells[start]) and start + 1 < len(cells):
        start += 1
    above = [(number, line.lstrip("#% ")) for number, line in lines if number < plain[start][0]]
    named = [row for _, line in above if (row := _as_header(line, separator, width))]
    sample = [row for row in cells[start:] if len(row) == width and _numbers(row)]
    commas = any("," in cell and _NUMBER.fullmatch(cell) for row in sample for cell in row)
    header = max(reversed(named), key=_known_names, default=None)
    table = TextTable(
        path, separator, "," if commas else ".", plain[start][0], header, sample, len(above) - bool(header)
    )
    _refuse_thousands(table)
    return table


def _separator_score(rows: list[list[str]]) -> tuple[bool, int]:
    """Commas inside numbers fall apart into more numbers, so a separator must first leave no other in a cell."""
    data = [row for row in rows[len(rows) // 2 :] if _numbers(row)]
    clean = bool(data) and not any(
        re.search(r"\d\s*[;\t|]|\d\s+[-+.]?\d+([.,]\d+)?$", cell) for row in data for cell in row
    )
    return clean, sum(map(_numbers, data))


def _as_header(line: str, separator: str, width: int) -> list[str] | None:
    for cells in (split_row(line, separator), line.replace(",", " ").split()):
        fits = len(cells) == width or (len(cells) > width and separator != SPACE and separator in line)
        if fits and (not _numbers(cells) or _counts_columns(cells)):
            return cells
    return None


def _known_names(cells: list[str]) -> int:
    return sum(role_of(cell) != SKIP for cell in cells)


def _counts_columns(cells: list[str]) -> bool:
    """Whether this is a header that numbers its columns, as a data frame's does."""
    numbered = [cell for cell in cells if _NUMBER.fullmatch(cell)]
    return len(numbered) > 8 and numbered == [str(n) for n in range(len(numbered))]


def _refuse_thousands(table: TextTable) -> None:
    if table.decimal != ",":
        return
    marked = [cell for row in table.sample for cell in row if "," in cell and _NUMBER.fullmatch(cell)]
    if all(re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", cell) for cell in marked):
        raise CritscaleError(
            f"{table.path} has numbers such as {marked[0]}, whose comma could mark decimals or thousands; "
            "save it with decimal points and no thousands separators."
        )


def _numbers(cells: list[str]) -> int:
    return sum(_NUMBER.fullmatch(cell) is not None for cell in cells)


def _value(cell: str, decimal: str) -> float:
    """NaN for what is not a number with this decimal mark."""
    cell = cell.replace("\N{MINUS SIGN}", "-")
    if not _NUMBER.fullmatch(cell) or (".,".replace(decimal, "") in cell):
        return math.nan
    return float(cell.replace(",", "."))
