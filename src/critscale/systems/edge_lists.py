"""Edge lists in text, as SNAP, KONECT, NetworkX and spreadsheets write them."""

import itertools
import re
from collections import Counter, deque
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from critscale.arrays import Array, Floats
from critscale.errors import CritscaleError
from critscale.io.text import COMMENT, SPACE, is_binary, open_text, split_row

SNIFFED_LINES = 2000
NODE_HEADING = re.compile(r"source|target|from\w*|to(node\w*)?|src|dst|(node|vertex|id)[ _]?\w|[uvij]", re.IGNORECASE)
WHOLE = re.compile(r"\d+([.,]0*)?")
FRACTION = re.compile(r"-?\d*[.,]\d+(e[-+]?\d+)?", re.IGNORECASE)


@dataclass(frozen=True)
class Edges:
    """As listed, with any repeats and loops. Nodes are numbered from zero."""

    nodes: int
    first: Array
    second: Array
    weights: Floats | None
    how: str


@dataclass(frozen=True)
class Layout:
    separator: str
    start: int
    """The number of lines above the first edge."""
    titles: int
    columns: list[int]
    """Of both ends, and of the weight if there is one."""
    numbered: bool
    """Whether the nodes are numbers, not names."""
    bipartite: bool


def looks_like_edges(path: Path) -> bool:
    try:
        _layout(path)
    except CritscaleError:
        return False
    return True


def read_edge_list(path: Path) -> Edges:
    layout = _layout(path)
    with open_text(path) as stream:
        deque(itertools.islice(stream, layout.start), maxlen=0)
        try:
            frame = pd.read_csv(
                stream, sep=r"\s+" if layout.separator == SPACE else layout.separator, header=None,
                usecols=range(max(layout.columns) + 1), skipinitialspace=True, keep_default_na=False, na_values=[""],
                low_memory=False, dtype=None if layout.numbered else str,
            ).dropna(how="all")  # fmt: skip
        except ValueError:
            raise _bad_edge(path, layout) from None
    if frame[0].dtype.kind not in "if":
        frame = frame[~frame[0].astype(str).str.match(COMMENT)]
    ends = frame[layout.columns[:2]].apply(_numbers if layout.numbered else lambda names: names.str.strip())
    if ends.isna().any(axis=None) or (layout.numbered and (ends % 1 != 0).any(axis=None)):
        raise _bad_edge(path, layout)
    codes, names = pd.factorize(ends.to_numpy().T.ravel(), sort=True)
    first, second = codes.reshape(2, -1)
    nodes = len(names)
    if layout.bipartite:  # KONECT numbers the two sides apart
        first, second = (pd.factorize(side, sort=True)[0] for side in (first, second))
        second, nodes = second + first.max() + 1, first.max() + second.max() + 2
    weights = _numbers(frame[layout.columns[2]]).to_numpy(float) if len(layout.columns) > 2 else None
    how = "an edge list" + f" below {layout.titles} line(s) of text" * (layout.titles > 0)
    return Edges(int(nodes), first, second, weights, how)


def _numbers(column: pd.Series) -> pd.Series:
    if column.dtype.kind in "if":
        return column
    return pd.to_numeric(column.astype(str).str.replace(",", "."), errors="coerce")


def _layout(path: Path) -> Layout:
    with open_text(path) as stream:
        top = list(itertools.islice(stream, SNIFFED_LINES))
    if any(map(is_binary, top)):
        raise CritscaleError(
            f"{path} is not text in UTF-8; save it as an edge list in that (a pickle is never opened)."
        )
    lines = {n: line for n, line in enumerate(top) if line.strip(" \t\r\n;,") and not COMMENT.match(line)}
    separator = _separator(list(lines.values())[len(lines) // 2 :])
    rows = {n: split_row(line, separator) for n, line in lines.items()}
    width = Counter(map(len, reversed(rows.values()))).most_common(1)[0][0] if rows else 0
    if not 2 <= width <= 8:
        raise CritscaleError(f"{path} has no rows of two nodes; give an edge list with one edge a line.")
    mentions = Counter(cell for cells in rows.values() for cell in cells)
    columns, below = list(range(min(width, 3))), -1
    for number, cells in itertools.islice(rows.items(), 10):
        named = [n for n, cell in enumerate(cells[:width]) if NODE_HEADING.fullmatch(cell) and mentions[cell] == 1]
        if len(named) == 2:
            weights = [
                n for n, cell in enumerate(cells[:width]) if cell.lower() in ("weight", "w", "value", "j", "coupling")
            ]
            columns, below = named + [n for n in weights if n not in named][:1], number
            break
    ends = {n: [cells[c] for c in columns[:2] if c < len(cells)] for n, cells in rows.items() if n > below}
    numbered = 2 * sum(all(map(WHOLE.fullmatch, pair)) for pair in ends.values()) > len(ends)
    if not numbered and any(FRACTION.fullmatch(cell) for pair in ends.values() for cell in pair):
        raise CritscaleError(f"{path} has fractions where the nodes belong; put the two nodes first in each row.")
    is_edge = (any(map(WHOLE.fullmatch, pair[:1])) if numbered else len(rows[n]) == width for n, pair in ends.items())
    start = next(itertools.compress(ends, is_edge), None)
    if start is None:
        raise CritscaleError(f"{path} has no rows of two nodes; give an edge list with one edge a line.")
    if rows[start][-1].endswith("}"):  # NetworkX's dictionary of attributes
        columns = columns[:2]
    return Layout(
        separator, start, sum(n < start for n in rows), columns, numbered, bool(re.match(r"%\s*bip\b", top[0]))
    )


def _separator(lines: list[str]) -> str:
    if all(re.fullmatch(r"[^\s,;]+ +[^\s,;]+ +\d+,\d+", line.strip()) for line in lines):
        return SPACE  # the comma is a weight's decimal mark
    usual = (
        mark
        for mark in ";\t,"
        if 2 * sum(len(split_row(line.partition("{")[0], mark)) > 1 for line in lines) >= len(lines)
    )
    return next(usual, SPACE)


def _bad_edge(path: Path, layout: Layout) -> CritscaleError:
    with open_text(path) as stream:
        for number, line in itertools.islice(enumerate(stream, 1), layout.start, None):
            cells = [] if COMMENT.match(line) else split_row(line, layout.separator)
            ends = [cells[column] if column < len(cells) else "" for column in layout.columns[:2]]
            if cells and not all(map(WHOLE.fullmatch, ends) if layout.numbered else ends):
                return CritscaleError(
                    f"{path}, line {number} is not two nodes ({line.strip()[:40]!r}); correct or remove it."
                )
    return CritscaleError(f"{path} has rows of different kinds; give an edge list with one edge a line.")
