"""Lines and cells of users' text files."""

import csv
import gzip
from pathlib import Path
from typing import TextIO

COMMENTS = ("#", "%")
SPACE = " "
"""As a separator: any run of white space."""


def open_text(path: Path) -> TextIO:
    opener = gzip.open if path.suffix == ".gz" else open
    return opener(path, "rt", encoding="utf-8-sig", errors="replace")


def split_row(line: str, separator: str) -> list[str]:
    """The cells, without a trailing comment or trailing empty cells."""
    line = line.partition("#")[0].strip("\r\n")
    if '"' in line:
        cells = next(
            csv.reader([line.strip() if separator == SPACE else line], delimiter=separator, skipinitialspace=True)
        )
    else:
        cells = line.split(None if separator == SPACE else separator)
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells
