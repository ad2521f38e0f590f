"""Reading an edge list, as SNAP, KONECT, NetworkX, R and spreadsheets write it."""

import io
import re
import unicodedata

import numpy as np
import pandas as pd

from critscale.arrays import Array, Floats
from critscale.io.graphs.cells import NUMBER, ROUNDED, cells_of, node_number
from critscale.io.graphs.edges import Edges, as_weights
from critscale.io.graphs.layout import Layout
from critscale.io.text import COMMENT, SPACE

PADDED = re.compile(r"0(?<![\d.e+-]0)\d")
WEIGHT_ATTRIBUTE = re.compile(r"""[{,]\s*['"]?(?:weight|value)['"]?:\s*(?:np\.\w+\()?([^,})]+)""")
"""The weight in NetworkX's dictionary of attributes."""


def read_edge_list(text: str, layout: Layout) -> Edges:
    body = text.split("\n", layout.start)[-1]
    ends, weights = _plain_numbers(body, layout) or _line_by_line(body, layout)
    codes, names = pd.factorize(ends.T.ravel(), sort=True)
    (first, second), nodes = codes.reshape(2, -1), len(names)
    if layout.bipartite:  # KONECT numbers the two sides apart
        first, second = (pd.factorize(side, sort=True)[0] for side in (first, second))
        second, nodes = second + first.max() + 1, first.max() + second.max() + 2
    elif not layout.has_header and len(first) > 3:
        is_apart = np.isin(codes, [first[0], second[0]]).sum() == 2 and nodes < len(codes)
        if (list(ends[0]) == [nodes, len(first) - 1]) if layout.numbered else is_apart:
            raise ValueError(
                f"line {layout.start + 1} may be a header or an edge; remove it, or put the header "
                f"{layout.separator.join(['source', 'target', 'weight'][: 2 + (weights is not None)])!r} above it"
            )
    how = f"an edge list below {layout.titles} line(s) of text" if layout.titles else "an edge list"
    how += f", less {layout.width - 3} further column(s)" if layout.width > 3 and layout.columns == (0, 1, 2) else ""
    return Edges(int(nodes), first, second, weights, how)


def _plain_numbers(body: str, layout: Layout) -> tuple[Array, Floats | None] | None:
    """Read a list of nothing but numbers at once. At the least doubt, leave it to `_line_by_line`."""
    if not layout.numbered or "\0" in body or PADDED.search(body):
        return None
    try:
        frame = pd.read_csv(
            io.BytesIO(body.encode()),
            sep=r"\s+" if layout.separator == SPACE else layout.separator,
            decimal="," if layout.separator != "," and "," in body else ".",
            header=None,
            keep_default_na=False,
            na_values=["", "{}"],
            low_memory=False,
        )
    except (ValueError, OverflowError):
        return None
    if frame.shape[1] > layout.width or (layout.separator == SPACE and '"' in body):
        return None
    table = frame.dropna(how="all").reindex(columns=layout.columns)
    if any(dtype.kind not in "if" for dtype in table.dtypes):
        return None
    ends, weights = table.iloc[:, :2].to_numpy(), table.iloc[:, 2:].to_numpy(float).ravel()
    if ends.dtype.kind == "f" and not np.all((np.abs(ends) < ROUNDED) & (ends == np.round(ends))):
        return None
    return ends.astype(np.int64, copy=False), None if np.isnan(weights).all() else weights


def _line_by_line(body: str, layout: Layout) -> tuple[Array, Floats | None]:
    """Return the nodes of each edge, as numbers or names, and the weights. A line that is no edge is an error."""
    (left, right, third), separator = (*layout.columns, layout.width)[:3], layout.separator
    padding, ends, weights, comments = [""] * (layout.width + 1), [], [], set()
    nodes: dict[str, int | str] = {}
    may_split_names = separator == SPACE and not (layout.numbered or layout.has_header)
    for number, line in enumerate(body.split("\n"), layout.start + 1):
        if "#" in line or "%" in line:
            if COMMENT.match(line):
                comments.add(cells_of(line, separator)[0])
                continue
            line = re.sub(r"(?<=\d)\s*#.*" if layout.numbered else r"\s#\s.*", "", line)
        if not any(cells := cells_of(line, separator)):
            continue
        if len(cells) > layout.width and any(cells[layout.width :]):
            raise ValueError(f"line {number} has more cells than the others: {line.strip()[:40]!r}")
        cells += padding
        weight = cells[third]
        if weight.startswith("{"):
            weight = found[1] if (found := WEIGHT_ATTRIBUTE.search(weight)) else ""
        elif may_split_names and weight and (not NUMBER.fullmatch(weight) or cells[third + 1].startswith("{")):
            raise ValueError(
                f"line {number} has over two names: {line.strip()[:40]!r}; put names with spaces in quotes"
            )
        for end in (cells[left], cells[right]):
            if end not in nodes:
                nodes[end] = _node(end, layout.numbered, f"line {number} is not two nodes: {line.strip()[:40]!r}")
            ends.append(nodes[end])
        weights.append(weight)
    _check_names(nodes, comments)
    return np.array(ends, object).reshape(-1, 2), as_weights(weights) if any(weights) else None


def _node(cell: str, numbered: bool, complaint: str) -> int | str:
    node = node_number(cell) if numbered else unicodedata.normalize("NFC", cell)
    if node is None or not cell or (cell[0] == "#" and not COMMENT.match(cell)):  # a spreadsheet's #N/A
        raise ValueError(complaint)
    return node


def _check_names(nodes: dict[str, int | str], comments: set[str]) -> None:
    for cell, node in nodes.items():
        if cell[0] in "#%" and any(len(first) > 1 and first[0] == cell[0] for first in comments):
            raise ValueError(f"lines that start like the name {cell!r} count as comments; put such names in quotes")
        if cell[0] == "0" and isinstance(node, int) and PADDED.match(cell) and str(node) in nodes:
            raise ValueError(f"{cell} and {node} may be one node or two; write them alike, or put a letter before each")
