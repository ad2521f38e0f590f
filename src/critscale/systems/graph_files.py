"""Graph files: edge lists, Matrix Market, GML, GraphML and Pajek."""

import io
import itertools
import math
import re
from collections import Counter, deque
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import numpy as np
import pandas as pd

from critscale.arrays import Array, Floats
from critscale.errors import CritscaleError
from critscale.text import COMMENTS, open_text, split_row

MOST_BYTES = 4 * 10**9
MOST_MARKUP_BYTES = 5 * 10**8
MARKUP = (".gml", ".graphml", ".net", ".paj", ".pajek")
SUFFIXES = (*MARKUP, ".mtx", ".konect", ".edges", ".edgelist", ".el")
HEADER_WORDS = re.compile(
    r"source|target|from\w*|to\w{0,6}|src|dst|node[ _]?\w{1,2}|id[ _]?[12]|vertex[ _]?\w|weight|[uvij]", re.IGNORECASE
)


@dataclass(frozen=True)
class Edges:
    """As listed, with any repeats and loops. Nodes are numbered from zero."""

    nodes: int
    first: Array
    second: Array
    weights: Floats | None
    how: str


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def is_graph_file(path: Path) -> bool:
    """By its suffix or, for plain text, by rows that begin with two whole numbers or two names, and little else."""
    if not path.is_file() or (
        suffix_of(path) not in ("", ".txt", ".csv", ".tsv", ".dat") and not path.name.startswith("out.")
    ):
        return path.is_file() and suffix_of(path) in SUFFIXES
    with open_text(path) as stream:
        lines = [
            line for line in itertools.islice(stream, 400) if line.strip(" \t\r\n;,") and not line.startswith(COMMENTS)
        ]
    rows = [line for line in lines[len(lines) // 2 :] if len(re.split(r"[\s;,]+", line.strip())) < 6]
    pair = r"""\s*"?(\d+|[^\W\d][^;,\t]*?)"?[\s;,]+"?(\d+|[^\W\d][^;,\t]*?)"?([\s;,].*)?\s*"""
    return bool(rows) and all(re.fullmatch(pair, row) for row in rows)


def read_edges(path: Path) -> Edges:
    suffix = suffix_of(path)
    try:
        limit = MOST_MARKUP_BYTES if suffix in MARKUP else MOST_BYTES
        if path.stat().st_size > limit:
            raise CritscaleError(
                f"{path} is larger than the {limit / 1e9:g} GB allowed in this format; use a smaller graph."
            )
        if suffix in MARKUP:
            return _markup(path, suffix)
        return _matrix_market(path) if suffix == ".mtx" else _edge_list(path)
    except (OSError, EOFError) as error:
        raise CritscaleError(f"Cannot read {path} ({error}); check that it is whole and readable.") from None


def edges_of_matrix(matrix: Any, how: str = "a sparse matrix") -> Edges:
    from scipy.sparse import coo_array

    entries = coo_array(matrix)
    if entries.ndim != 2 or entries.shape[0] != entries.shape[1] or entries.dtype.kind == "c":
        raise CritscaleError(
            f"A matrix of shape {entries.shape} and type {entries.dtype} is no graph; give a real, square one."
        )
    entries.eliminate_zeros()
    first, second, weights = entries.row, entries.col, entries.data.astype(float)
    if (entries != entries.T).nnz == 0:  # each edge stands twice, as it should
        first, second, weights = (values[first <= second] for values in (first, second, weights))
    return Edges(entries.shape[0], first, second, None if np.all(weights == 1) else weights, how)


def edges_of_networkx(graph: Any, how: str = "a NetworkX graph") -> Edges:
    number = {node: index for index, node in enumerate(graph)}
    rows = [(number[u], number[v], data.get("weight", data.get("value"))) for u, v, data in graph.edges(data=True)]
    ends = np.array([row[:2] for row in rows], np.int64).reshape(-1, 2)
    weights = pd.to_numeric(pd.Series([row[2] for row in rows], dtype=object), errors="coerce").to_numpy(float)
    return Edges(len(number), ends[:, 0], ends[:, 1], None if np.isnan(weights).all() else weights, how)


def _matrix_market(path: Path) -> Edges:
    from scipy.io import mmread

    try:
        with open_text(path) as stream:
            return edges_of_matrix(mmread(io.BytesIO(stream.read().lstrip().encode())), "Matrix Market")
    except (ValueError, OverflowError) as error:
        raise CritscaleError(
            f"{path} is not a whole Matrix Market file ({error}); correct it, or save an edge list."
        ) from None


def _markup(path: Path, suffix: str) -> Edges:
    import networkx

    with open_text(path) as stream:
        text = stream.read()
    try:
        if suffix == ".graphml":
            return edges_of_networkx(networkx.parse_graphml(text.lstrip(), force_multigraph=True), "GraphML")
        if suffix == ".gml":  # NetworkX refuses repeated edges unless the file declares them, and non-ASCII labels
            text = re.sub(r"\bgraph\s*\[", "graph [ multigraph 1", re.sub(r"\bmultigraph\s+\d", "", text), count=1)
            return edges_of_networkx(networkx.parse_gml(text.encode("ascii", "replace").decode(), label=None), "GML")
        return _pajek(text)
    except (networkx.NetworkXException, ParseError, ValueError, KeyError, IndexError, TypeError) as error:
        raise CritscaleError(
            f"{path} is not a whole {suffix} file ({error}); correct it, or save an edge list."
        ) from None


def _pajek(text: str) -> Edges:
    """By the nodes' numbers. NetworkX goes by their labels, which may repeat or be left out."""
    nodes, section, rows = 0, "", []
    for number, line in enumerate(text.splitlines(), 1):
        cells = line.split()
        try:
            if not cells or cells[0].startswith(COMMENTS):
                continue
            if cells[0].startswith("*"):
                section = cells[0].lower()
                nodes = nodes or (int(cells[1]) if section == "*vertices" else 0)
            elif section in ("*edges", "*arcs"):
                weighted = len(cells) > 2 and not cells[2].isalpha()
                rows.append((int(cells[0]), int(cells[1]), float(cells[2]) if weighted else math.nan))
            elif section in ("*edgeslist", "*arcslist"):
                rows += [(int(cells[0]), int(other), math.nan) for other in cells[1:]]
            elif section == "*matrix":
                raise ValueError
        except (ValueError, IndexError):
            raise ValueError(f"line {number} is no edge") from None
    table = np.array(rows).reshape(-1, 3)
    ends = table[:, :2].astype(np.int64) - 1
    if np.any((ends < 0) | (ends >= nodes)):
        raise ValueError(f"an edge names a node outside 1 to {nodes}")
    return Edges(nodes, ends[:, 0], ends[:, 1], None if np.isnan(table[:, 2]).all() else table[:, 2], "Pajek")


def _edge_list(path: Path) -> Edges:
    with open_text(path) as stream:
        top = list(itertools.islice(stream, 2000))
    if any("\0" in line or line.startswith("\ufffd") for line in top):
        raise CritscaleError(
            f"{path} is not text in UTF-8; save it as an edge list in that (a pickle is never opened)."
        )
    lines = [
        (n, line) for n, line in enumerate(top) if line.strip(" \t\r\n;,") and not line.lstrip().startswith(COMMENTS)
    ]
    later = [line for _, line in lines[len(lines) // 2 :]]
    usual = (mark for mark in ";\t, " if 2 * sum(len(split_row(line, mark)) > 1 for line in later) >= len(later) > 0)
    separator = next(usual, None)
    if separator is None:
        raise CritscaleError(f"{path} has no rows of two nodes; give an edge list with one edge a line.")
    if separator == "," and all(
        re.fullmatch(r"\S+\s+\S+\s+\S+", line.strip()) and line.count(",") == 1 and ", " not in line for line in later
    ):
        separator = " "  # the comma is a weight's decimal mark
    rows = [(n, split_row(line, separator)) for n, line in lines]
    numbered = 2 * sum(all(map(str.isdigit, cells[:2])) for _, cells in rows) > len(rows)
    width = len(rows[-1][1]) if len(rows) < 3 else len(rows[len(rows) // 2][1])

    mentions = Counter(cell for _, cells in rows for cell in cells[:2])

    def is_edge(cells: list[str]) -> bool:
        if numbered:
            return cells[0].isdigit()
        is_header = all(HEADER_WORDS.fullmatch(cell) and mentions[cell] == 1 for cell in cells[:2])
        return len(cells) == width and not is_header

    start = next((n for n, cells in rows if is_edge(cells)), len(top))
    weighted = width > 2 and not rows[-1][1][-1].endswith("}")
    with open_text(path) as stream:
        deque(itertools.islice(stream, start), maxlen=0)
        try:
            frame = pd.read_csv(
                stream, sep=r"\s+" if separator == " " else separator, header=None, usecols=range(3 if weighted else 2),
                comment="#", skipinitialspace=True, keep_default_na=False, na_values=[""], low_memory=False,
                dtype=None if numbered else str,
            ).dropna(how="all")  # fmt: skip
        except ValueError:
            raise _bad_edge(path, start, separator, numbered) from None
    if frame[0].dtype.kind not in "if":
        frame = frame[~frame[0].astype(str).str.startswith(COMMENTS)]
    ends = frame[[0, 1]].apply((lambda c: pd.to_numeric(c, errors="coerce")) if numbered else (lambda c: c.str.strip()))
    if ends.isna().any(axis=None) or (numbered and (ends % 1 != 0).any(axis=None)):
        raise _bad_edge(path, start, separator, numbered)
    if (
        not numbered
        and ends.head(100).map(lambda name: bool(re.fullmatch(r"-?\d*[.,]\d+(e[-+]?\d+)?", name))).any().any()
    ):
        raise _bad_edge(path, start, separator, numbered=True)
    codes, names = pd.factorize(ends.to_numpy().T.ravel(), sort=True)
    first, second = codes.reshape(2, -1)
    nodes = len(names)
    if any(re.match(r"%\s*bip\b", line) for line in top[:1]):  # KONECT numbers a bipartite graph's two sides apart
        first, second = (pd.factorize(side, sort=True)[0] for side in (first, second))
        second, nodes = second + first.max() + 1, first.max() + second.max() + 2
    weights = None
    if weighted:
        column = frame[2] if frame[2].dtype.kind in "if" else frame[2].astype(str).str.replace(",", ".")
        weights = pd.to_numeric(column, errors="coerce").to_numpy(float)
    titles = sum(n < start for n, _ in rows)
    return Edges(int(nodes), first, second, weights, "an edge list" + f" below {titles} line(s) of text" * (titles > 0))


def _bad_edge(path: Path, start: int, separator: str, numbered: bool) -> CritscaleError:
    with open_text(path) as stream:
        for number, line in itertools.islice(enumerate(stream, 1), start, None):
            cells = [] if line.lstrip().startswith(COMMENTS) else split_row(line, separator)
            if cells and (len(cells) < 2 or not all(cell.isdigit() if numbered else cell for cell in cells[:2])):
                return CritscaleError(
                    f"{path}, line {number} is not two nodes ({line.strip()[:40]!r}); correct or remove it."
                )
    return CritscaleError(f"{path} has no edges, or rows of different kinds; give an edge list with one edge a line.")
