"""Lines and cells of users' text files."""

import csv
import gzip
import re
from pathlib import Path
from typing import TextIO

from charset_normalizer import from_bytes

from critscale.errors import CritscaleError

_HASH = r"#(?!N/A|NV|DIV/0!|VALUE!|REF!|NUM!|NULL!|NAME\?)"
"""A spreadsheet's error starts with # too, but is a bad value and no comment."""
COMMENT = re.compile(rf"\s*(%|{_HASH})")
SPACE = " "
"""As a separator: any run of white space."""
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]
"""The last two give each byte a letter of its own, so names in any other code page still stay apart."""
JUDGED_BYTES = 2**16
_BEFORE_COMMENT = re.compile(rf'(?:[^"#]+|"[^"]*"|"|(?!{_HASH})#)*+')


def open_text(path: Path) -> TextIO:
    """Open a text file, which may be gzipped, in the encoding that its start shows.

    A later byte that does not fit that encoding is spelled out, as in \\xfc, so two names never become one.
    """
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    with opener(path, "rb") as stream:
        start = stream.read(JUDGED_BYTES)
    if len(start) == JUDGED_BYTES:
        start = start.rstrip(bytes(range(128, 256)))  # the cut may have split a letter
    matches = from_bytes(start, cp_isolation=ENCODINGS, threshold=100, preemptive_behaviour=False)
    if not matches:
        raise CritscaleError(f"{path} is not text; save it as text in UTF-8.")
    encoding = min((name for match in matches for name in match.could_be_from_charset), key=ENCODINGS.index)
    return opener(path, "rt", encoding=encoding.replace("utf_8", "utf_8_sig"), errors="backslashreplace")


def is_binary(line: str) -> bool:
    """Whether a line from `open_text` shows that its file is not text."""
    return "\0" in line


def split_row(line: str, separator: str) -> list[str]:
    """The cells, without a trailing comment or trailing empty cells."""
    if "#" in line and (kept := _BEFORE_COMMENT.match(line)):
        line = kept[0]
    line = line.strip("\r\n")
    cells = line.split(None if separator == SPACE else separator)
    if '"' in line and len(line) < csv.field_size_limit():
        quoted = line.replace("\t", SPACE).strip() if separator == SPACE else line
        cells = next(csv.reader([quoted], delimiter=separator, skipinitialspace=True))
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells
