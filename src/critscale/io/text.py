"""Lines and cells of users' text files."""

import csv
import gzip
import re
from pathlib import Path
from typing import TextIO

_HASH = r"#(?!N/A|NV|DIV/0!|VALUE!|REF!|NUM!|NULL!|NAME\?)"
"""A spreadsheet's error starts with # too, but is a bad value and no comment."""
COMMENT = re.compile(rf"\s*(%|{_HASH})")
SPACE = " "
"""As a separator: any run of white space."""


def open_text(path: Path) -> TextIO:
    opener = gzip.open if path.suffix == ".gz" else open
    return opener(path, "rt", encoding="utf-8-sig", errors="replace")


def is_binary(line: str) -> bool:
    """Whether a line from `open_text` shows that its file is not text in UTF-8."""
    return "\0" in line or line.startswith("\ufffd")


def split_row(line: str, separator: str) -> list[str]:
    """The cells, without a trailing comment or trailing empty cells."""
    line = (re.split(_HASH, line)[0] if "#" in line else line).strip("\r\n")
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
