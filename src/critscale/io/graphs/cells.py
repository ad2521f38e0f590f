"""The cells of one line of an edge list."""

import csv
import re

from critscale.io.text import SPACE

NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([ed][-+]?\d+)?", re.IGNORECASE)
_DIGITS = re.compile(r"([-+]?\d{1,400})([.,]0*)?")
_QUOTE_OR_BRACKET = re.compile(r'["(\[{]')
ROUNDED = 1e11
"""From here on, spreadsheets write a number like 1.23457E+11, which many nodes share."""


def cells_of(line: str, separator: str) -> list[str]:
    """Split a line, but not inside quotes or brackets. Unlike in a table, a # may be part of a name."""
    if not _QUOTE_OR_BRACKET.search(line):
        return line.split() if separator == SPACE else [cell.strip() for cell in line.split(separator)]
    line = " ".join(line.split()) if separator == SPACE else line
    parts = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    cells, depth = list[str](), 0
    for part in parts:
        cells.append(cells.pop() + separator + part if depth > 0 else part)
        depth = max(0, depth + sum(map(part.count, "([{")) - sum(map(part.count, ")]}")))
    return [cell.strip() for cell in (parts if depth else cells)]


def node_number(cell: str) -> int | None:
    """Return the whole number that a cell states exactly, as 7, 7.0 and 7e+00 do, or else None."""
    if digits := _DIGITS.fullmatch(cell):
        return int(digits[1])
    value = float(cell.replace(",", ".")) if NUMBER.fullmatch(cell) and "d" not in cell.lower() else ROUNDED
    return int(value) if abs(value) < ROUNDED and value.is_integer() else None
