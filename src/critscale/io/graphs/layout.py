"""Detecting a graph file's format, and the layout of an edge list, from the top of the file."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from critscale.io.graphs.cells import NUMBER, TUPLE, cells_of, node_number
from critscale.io.graphs.formats import EDGE_LIST, Format, format_of, neighbour_table
from critscale.io.text import COMMENT, SPACE, is_binary, open_text

SNIFFED_LINES, SNIFFED_CHARACTERS, HEADER_ROWS = 2000, 200_000, 10
MOST_COLUMNS = 8
"""Wider rows without a header are samples or lists of neighbours, not edges."""
NODE_HEADING = re.compile(
    r"(source|target|from|to|src|dst)([ _]?(node|id|name|vertex)\w*)?|from_\w+|(node|vertex|id)[ _]?[012abijuv]|[uvij]",
    re.IGNORECASE,
)
WEIGHT_HEADING = re.compile(r"(edge[ _]?)?(weights?|w|value|j|coupling)( *[(\[].*)?", re.IGNORECASE)
DECIMAL_COMMA = re.compile(r"[^\s,;]+ +[^\s,;]+ +\d+(,\d+)?([eE][-+]?\d+)?")


@dataclass(frozen=True)
class Layout:
    """A file's format. The other fields describe an edge list."""

    format: Format
    separator: str = SPACE
    start: int = 0
    """The number of lines above the first edge, of which `titles` are neither empty nor comments."""
    titles: int = 0
    columns: tuple[int, ...] = (0, 1, 2)
    """The positions of both nodes, and of the weight if there is one."""
    width: int = 3
    cells: int = 3
    """The number of columns that may hold something, and that number with the empty ones after them."""
    has_header: bool = False
    numbered: bool = False
    bipartite: bool = False


def detect(path: Path) -> Layout:
    """Find the layout. A ValueError says why the file has none."""
    if not (found := format_of(path, "")).is_text:
        return Layout(found)
    with open_text(path) as stream:
        top = stream.readlines(SNIFFED_CHARACTERS)[:SNIFFED_LINES]
    if any(map(is_binary, top)):
        raise ValueError("it is not text, and a pickle is never opened")
    if (found := format_of(path, "".join(top))) != EDGE_LIST:
        return Layout(found)
    lines = {
        n: line.strip("\r\n") for n, line in enumerate(top) if line.strip(' \t\r\n;,"') and not COMMENT.match(line)
    }
    separator = max(("\t", ";", ",", "|", SPACE), key=lambda mark: _merit(list(lines.values()), mark))
    rows = {n: cells_of(re.sub(r"(?<=\d)\s*#.*", "", line), separator) for n, line in lines.items()}
    return _edge_list(rows, separator, top)


def _merit(lines: list[str], separator: str) -> tuple[bool, bool, bool]:
    """Whether a separator yields a header, rows that start with two numbers, and rows of several cells."""
    sample = lines[len(lines) // 2 :][:40]
    rows = [cells_of(re.sub(TUPLE, "name", line), separator) for line in sample]
    splits = 2 * sum(len(cells) > 1 for cells in rows) >= len(rows)
    splits &= separator != "," or not all(DECIMAL_COMMA.fullmatch(line.strip()) for line in sample)
    has_header = any(_named_columns(cells_of(line, separator)) for line in lines[:HEADER_ROWS])
    return splits and has_header, _are_numbered([cells[:2] for cells in rows if len(cells) > 1], len(rows)), splits


def _named_columns(cells: list[str]) -> list[int]:
    """The columns of the nodes and of any weight, if these cells are a header."""
    nodes = [n for n, cell in enumerate(cells) if NODE_HEADING.fullmatch(cell) and cell != "J"]
    nodes += [cells.index("J")] if len(nodes) == 1 and "J" in cells else []
    weights = [n for n, cell in enumerate(cells) if WEIGHT_HEADING.fullmatch(cell) and n not in nodes]
    return nodes + weights[:1] if len(nodes) == 2 else []


def _are_numbered(pairs: list[list[str]], rows: int) -> bool:
    return 2 * sum(all(node_number(end) is not None and end[0] != "-" for end in pair) for pair in pairs) > rows


def _edge_list(rows: dict[int, list[str]], separator: str, top: list[str]) -> Layout:
    mentions, first_rows = Counter(cell for cells in rows.values() for cell in cells), list(rows)[:HEADER_ROWS]
    headers = (
        n
        for n in first_rows
        if (at := _named_columns(rows[n])) and mentions[rows[n][at[0]]] == mentions[rows[n][at[1]]] == 1
    )
    header = next(headers, -1)
    body = {n: cells for n, cells in rows.items() if n > header}
    sample = list(body.values())[len(body) // 2 :]
    used = sorted({column for cells in sample for column, cell in enumerate(cells) if cell})
    if len(used) > 2 and _has_row_names(rows, used, top):
        used = used[1:]
    columns = used[:3] if len(used) > 2 or not used else [*used, used[-1] + 1]
    if header >= 0:
        columns = [column + (used[:1] == [1] and bool(rows[header][0])) for column in _named_columns(rows[header])]
    ends = {n: [cells[c] if c < len(cells) else "" for c in columns[:2]] for n, cells in body.items()}
    numbered = _are_numbered(list(ends.values()), len(ends))
    recurring = Counter(end for pair in ends.values() for end in pair)

    def is_edge(n: int) -> bool:
        if numbered:
            return node_number(ends[n][0]) is not None or (recurring[ends[n][0]] > 1 and all(ends[n]))
        others = [cell for column, cell in enumerate(body[n]) if cell and column > columns[1]]
        is_plain = all(ends[n]) and (header >= 0 or not others or bool(re.match(r"[-+.\d#]", others[0])))
        return is_plain or any(recurring[cell] > 1 for cell in body[n] if cell)

    start = next(filter(is_edge, body), None)
    if header < 0 and (table := neighbour_table(list(body.values()), [body[n] for n in body if n >= (start or 0)])):
        return Layout(table, separator)
    if start is None or len(used) < 2 or (header < 0 and len(used) > MOST_COLUMNS):
        raise ValueError("it has no rows of two nodes")
    if not numbered and any(
        NUMBER.fullmatch(end) and node_number(end) is None for n in ends if n >= start for end in ends[n]
    ):
        raise ValueError("it has fractions or rounded numbers where the two nodes belong, first in each row")
    width = max(used[-1], *columns, len(rows.get(header, ())) - 1) + 1
    return Layout(
        EDGE_LIST,
        separator,
        start=start,
        titles=sum(n < start for n in rows),
        columns=tuple(columns),
        width=width,
        cells=max(width, *map(len, body.values())),
        has_header=header >= 0,
        numbered=numbered,
        bipartite=bool(re.match(r"%\s*bip\b", top[0])),
    )


def _has_row_names(rows: dict[int, list[str]], used: list[int], top: list[str]) -> bool:
    """Whether the first column labels the rows. pandas leaves its heading empty, and R leaves it out."""
    heading, *others = rows.values()
    is_distinct = len({cells[0] for cells in others}) == len(others) and used[0] == 0
    return is_distinct and (not heading[0] or (len(heading) == used[-1] and top[max(rows)].startswith('"')))
