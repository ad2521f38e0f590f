"""Reading the rows of a table in text, once its dialect is known."""

import io
import itertools
import math
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TextIO

import pandas as pd

from critscale.errors import CritscaleError
from critscale.io import arrays
from critscale.io.comments import Comments
from critscale.io.text import COMMENT, SPACE, split_row

NUMBER = re.compile(
    r"[-+\N{MINUS SIGN}]?(\d+([.,]\d*)?|[.,]\d+)([ed][-+]?\d+|(?<=\d{4})[-+]\d{3})?|[-+]?(nan|inf)", re.I
)
"""Fortran writes 1.5D+00, and drops the letter before an exponent of three digits."""
BLANKS = ("", "NA", "N/A", "None", "null")
PIECE = 2**16
"""The characters that are read row by row around a line that the fast parser cannot take."""


@dataclass(frozen=True)
class Dialect:
    """How a table is written in a text."""

    label: str
    opener: Callable[[], TextIO]
    separator: str
    decimal: str
    first_line: int
    """The number of lines above the first row of data."""
    header: list[str] | None
    titles: list[str]
    """The other lines above the data."""
    numeric: list[bool]
    """For each column, whether its first rows hold numbers."""
    fewest: int
    """The number of cells that every row must have. Any further ones may be left off."""

    def chunks(self, notes: list[str]) -> Iterator[pd.DataFrame]:
        """All rows, some at a time. Numbers are floats, empty cells are NaN, and anything else stays text."""
        footer: list[tuple[int, str]] = []
        number, tail = self.first_line + 1, ""
        comments = Comments(self.label, self.header or [], self.titles)
        with self.opener() as stream:
            for _ in range(self.first_line):
                stream.readline()
            for text in _pieces(stream, arrays.CELLS_PER_CHUNK):
                whole = None if footer or len(text) <= PIECE else self._parsed(text)
                for piece in [text] if whole is not None else _pieces(io.StringIO(text), PIECE):
                    frame = whole if whole is not None or footer else self._parsed(piece)
                    if frame is None:
                        comments.examine(piece, number)
                    if len(frame := self._checked(piece, number, footer) if frame is None else frame):
                        yield frame
                    number += piece.count("\n")
                tail = (tail + text[-4000:])[-4000:]
        notes += comments.notes()
        if footer:
            notes.append(f"{len(footer)} line(s) below the rows of {self.label} were skipped: {footer[0][1]!r}.")
        else:
            self._check_ending(tail)

    def locate(self, row: int, column: int) -> str | None:
        with self.opener() as stream:
            rows = self._rows(itertools.islice(stream, self.first_line, None), self.first_line + 1)
            for number, _, cells in itertools.islice(rows, row, row + 1):
                cell = cells[column][:40] if column < len(cells) else ""
                mark = " among decimal commas" if self.decimal == "," else ""
                return f"{self.label}, line {number}, column {column + 1} has {cell!r}{mark}"
        return None

    def value(self, cell: str) -> float | str:
        if not NUMBER.fullmatch(cell) or ("." if self.decimal == "," else ",") in cell:
            return math.nan if cell in BLANKS else cell
        try:
            return float(cell)
        except ValueError:
            return float(
                re.sub(r"d|(?<=\d)(?=[-+])", "e", cell.lower().replace(",", ".").replace("\N{MINUS SIGN}", "-"))
            )

    def _parsed(self, text: str) -> pd.DataFrame | None:
        """The rows from the fast parser, or None unless it found them all in order."""
        if "#" in text or "%" in text or "\0" in text:
            return None
        try:
            frame = pd.read_csv(
                io.BytesIO((re.sub(r"D(?=[-+]\d)", "E", text) if all(self.numeric) and "D" in text else text).encode()),
                sep=r"\s+" if self.separator == SPACE else self.separator,
                decimal=self.decimal,
                header=None,
                skipinitialspace=True,
                low_memory=False,
            )
        except (ValueError, OverflowError):
            return None
        width = len(self.numeric)
        if frame.shape[1] != width:
            if frame.iloc[:, width:].notna().any(axis=None):
                return None
            frame = frame.reindex(columns=range(width))
        numbers = all(kind.kind in "if" for kind in itertools.compress(frame.dtypes, self.numeric))
        return frame if numbers and not frame[self.fewest - 1].isna().any() else None

    def _checked(self, text: str, start: int, footer: list[tuple[int, str]]) -> pd.DataFrame:
        """The rows, read one by one. Lines of prose join `footer`, and no row may follow them."""
        rows, width, lead = [], len(self.numeric), self.numeric.index(True)
        for number, line, cells in self._rows(io.StringIO(text), start):
            if is_word(cells[0]) and (len(cells) <= lead or is_word(cells[lead])):
                footer.append((number, line.strip()[:60]))
                continue
            if footer:
                raise CritscaleError(
                    f"{self.label}, line {footer[0][0]} has {footer[0][1]!r} among the rows of numbers; correct it, "
                    "remove it or start it with #."
                )
            empty_cells = self.separator != SPACE and line.count(self.separator) >= self.fewest - 1
            if len(cells) > width or (len(cells) < self.fewest and not empty_cells):
                raise CritscaleError(
                    f"{self.label}, line {number} has {len(cells)} values where the other rows have {width}; "
                    "correct the row, or remove it if the file was cut short."
                )
            rows.append([*map(self.value, cells), *[math.nan] * (width - len(cells))])
        return pd.DataFrame(rows)

    def _rows(self, lines: Iterable[str], start: int) -> Iterator[tuple[int, str, list[str]]]:
        """The lines that are neither comments, nor empty, nor the header again, as in files joined end to end."""
        for number, line in enumerate(lines, start):
            if not COMMENT.match(line) and (cells := split_row(line, self.separator)) and cells != self.header:
                yield number, line, cells if self.numeric[-1] else with_remark_joined(cells, self.separator)

    def _check_ending(self, tail: str) -> None:
        """A file cut inside its last number still parses, but that number is short and no line end follows."""
        if tail.endswith("\n") or not self.numeric[-1]:
            return
        ends = [cells[-1] for line in tail.split("\n")[1:][-12:] if (cells := split_row(line, self.separator))]
        lengths = [len(end.lstrip("+-")) for end in ends]
        if len(ends) == 12 and tail.endswith(ends[-1]) and len(set(lengths[:-1])) == 1 and lengths[-1] < lengths[0] - 1:
            raise CritscaleError(
                f"The last line of {self.label} ends in {ends[-1]!r}, and seems cut short; remove that line, "
                "or end it with a line break if it is whole."
            )


def is_word(cell: str) -> bool:
    """Whether a cell is text, and not a number, a damaged number, an empty cell or the mark of a missing value."""
    return not (cell in BLANKS or NUMBER.fullmatch(cell) or re.match(r"[-+.]?\d|#|\*+$", cell))


def with_remark_joined(cells: list[str], separator: str) -> list[str]:
    """Between spaces, the words after a row's numbers are one remark."""
    if separator != SPACE or not cells or not any(map(is_word, cells[-2:])):
        return cells
    numbers = len(list(itertools.takewhile(lambda cell: not is_word(cell), cells)))
    is_remark = 1 < numbers < len(cells) - 1 and is_word(cells[numbers + 1])
    return [*cells[:numbers], " ".join(cells[numbers:])] if is_remark else cells


def _pieces(stream: TextIO, length: int) -> Iterator[str]:
    """The text in pieces of whole lines."""
    while text := stream.read(length) + stream.readline():
        yield text
