"""Detecting the separator, the decimal mark, the header and the first row of a table in text."""

import itertools
import re
from collections import Counter
from collections.abc import Callable
from typing import TextIO

from critscale.errors import CritscaleError
from critscale.io.delimited import BLANKS, NUMBER, Dialect, is_word, with_remark_joined
from critscale.io.refusals import NoTableError, not_text
from critscale.io.roles import SKIP, role_of
from critscale.io.text import COMMENT, SPACE, is_binary, split_row

SEPARATORS = {";": "semicolons", "\t": "tabs", ",": "commas", "|": "bars", SPACE: "spaces"}
SNIFFED_LINES, SNIFFED_CHARACTERS = 200, 40_000
_RUN_TOGETHER = re.compile(r"[-+]?[\d.,][\d.,eE+-]*(\s*[;|]|\s+[-+.]?\d[\d.,eEdD+-]*(\s|$)|\t)")

Rows = list[list[str]]


def sniff(label: str, opener: Callable[[], TextIO]) -> tuple[Dialect, Rows]:
    """The dialect of a text, from its top, and the first rows of data."""
    lines = _top(label, opener)
    plain = {number: line for number, line in lines.items() if not COMMENT.match(line)}
    separator = _separator(list(plain.values()))
    rows = {number: with_remark_joined(split_row(line, separator), separator) for number, line in plain.items()}
    shapes = Counter((len(row), count) for row in reversed(rows.values()) if (count := _numbers(row)))
    if not shapes:
        raise NoTableError(f"{label} has no rows of numbers; check that it is a data file.")
    width, numbers = shapes.most_common(1)[0][0]
    usual = [row for row in rows.values() if len(row) == width and _numbers(row) == numbers]
    numbers_first = not is_word(usual[-1][0])

    def is_data(row: list[str]) -> bool:
        is_title = numbers_first and len(row) != width and any(map(is_word, row[:1]))
        return not is_title and (2 * _numbers(row) > numbers or _numbers(row) == len(row) > 0)

    start, *later = (number for number, row in rows.items() if is_data(row))
    if later and (_counts_columns(rows[start]) or (_labels_columns(rows[start]) and _is_number(rows[later[0]][0]))):
        start = later[0]
    head = [row for number, row in rows.items() if number >= start and _numbers(row)]
    above = [line.lstrip("#% ") for number, line in lines.items() if number < start]
    headers = {line: cells for line in above if (cells := _as_header(line, separator, width, head))}
    chosen = max(reversed(headers), key=lambda line: _known_names(headers[line]), default=None)
    header = None if chosen is None else headers[chosen]
    columns = itertools.zip_longest(*head, [""] * len(header or ()), fillvalue="")
    numeric = [2 * _numbers(cells) > sum(cell not in BLANKS for cell in cells) for cells in columns]
    numeric = numeric[: max(width, len(header or ()))]
    if not any(numeric[:width]):
        raise NoTableError(f"{label} has no column of numbers; check that it is a data file.")
    fewest = width - numeric[:width][::-1].index(True)
    titles = [line.strip() for line in above if line != chosen]
    return Dialect(label, opener, separator, _decimal(label, head), start, header, titles, numeric, fewest), head


def describe(dialect: Dialect) -> str:
    parts = [f"text separated by {SEPARATORS[dialect.separator]}", "with a header" if dialect.header else "no header"]
    parts += ["decimal commas"] if dialect.decimal == "," else []
    return ", ".join([*parts, f"{len(dialect.titles)} title line(s)"] if dialect.titles else parts)


def _top(label: str, opener: Callable[[], TextIO]) -> dict[int, str]:
    """The first lines that are not empty, by their numbers."""
    lines, budget, rows = {}, SNIFFED_CHARACTERS, 0
    with opener() as stream:
        for number, line in enumerate(stream):
            if is_binary(line):
                raise not_text(label)
            if line.strip(' \t\r\n;,|"'):
                lines[number] = line
                budget, rows = budget - len(line), rows + (not COMMENT.match(line))
            if rows >= SNIFFED_LINES or (budget < 0 and rows > 10):
                break
    return lines


def _separator(lines: list[str]) -> str:
    """The first mark that stands in most rows of numbers, and leaves no numbers together in one cell."""
    lines = [line for line in lines[len(lines) // 2 :] if re.search(r"\d", line)]
    for mark in SEPARATORS:
        rows = (split_row(line, mark) for line in lines if mark in line)
        if 2 * sum(_numbers(row) > 0 and not any(map(_RUN_TOGETHER.match, row)) for row in rows) > len(lines):
            return mark
    return SPACE


def _decimal(label: str, head: Rows) -> str:
    marked = [cell for row in head for cell in row if "," in cell and _is_number(cell)]
    if marked and all(re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", cell) for cell in marked):
        raise CritscaleError(
            f"{label} has numbers such as {marked[0]}, whose comma could mark decimals or thousands; "
            "save it with decimal points and no thousands separators."
        )
    return "," if marked else "."


def _as_header(line: str, separator: str, width: int, head: Rows) -> list[str] | None:
    """The line's names, if they fit the rows. Between spaces, a name may have a unit, or end at a wider gap."""
    own = split_row(line, separator)
    if len(own) > width and (separator != SPACE or len(own) == max(map(len, head))):
        width = len(own)  # the last columns are often empty
    row_names = [row[0] for row in head]
    words, phrases = re.findall(r"[^\s,]+(?: [(\[][^)\]]*[)\]])?", line), re.split(r"\s{2,}|\t|,\s*", line.strip())
    for cells in (own, words, phrases):
        if len(cells) == width and (not _numbers(cells) or _counts_columns(cells) or _labels_columns(cells)):
            return cells
    like_r = len(own) == width - 1 and not _numbers(own) and len(set(row_names)) == len(row_names)
    return (
        ["", *own]
        if like_r and (line.startswith('"') or "".join(row_names[:3]) in ("012", "123")) and _known_names(own)
        else None
    )


def _counts_columns(cells: list[str]) -> bool:
    """Whether this is a header that numbers its columns, as a data frame's does."""
    numbered = list(filter(_is_number, cells))
    return len(numbered) > 8 and numbered == [str(n) for n in range(len(numbered))]


def _labels_columns(cells: list[str]) -> bool:
    """Whether this is the header of a wide table, such as T,8,12,16: a name, and then numbers in order."""
    labels = [cell.replace(",", ".") for cell in cells[1:] if role_of(cell) != "err"]
    if (
        len(labels) < 2
        or not (is_word(cells[0]) or not cells[0])
        or not all(re.fullmatch(r"-?\d+\.?\d*", x) for x in labels)
    ):
        return False
    values = list(map(float, labels))
    return sorted(set(values)) in (values, values[::-1])


def _known_names(cells: list[str]) -> int:
    return sum(role_of(cell) != SKIP and not _is_number(cell) for cell in cells)


def _is_number(cell: str) -> bool:
    return NUMBER.fullmatch(cell) is not None


def _numbers(cells: list[str] | tuple[str, ...]) -> int:
    return sum(map(bool, map(NUMBER.fullmatch, cells)))
