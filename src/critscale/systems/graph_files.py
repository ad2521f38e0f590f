"""Graph files: edge lists, Matrix Market, GML, GraphML and Pajek."""

import io
import math
import re
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import numpy as np
import pandas as pd

from critscale.errors import CritscaleError
from critscale.io.text import COMMENT, open_text
from critscale.systems.edge_lists import Edges, looks_like_edges, read_edge_list

MOST_BYTES = 4 * 10**9
MOST_MARKUP_BYTES = 5 * 10**8
MARKUP = (".gml", ".graphml", ".net", ".paj", ".pajek")
SUFFIXES = (*MARKUP, ".mtx", ".konect", ".edges", ".edgelist", ".el")


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def is_graph_file(path: Path) -> bool:
    plain = suffix_of(path) in ("", ".txt", ".csv", ".tsv", ".dat") or path.name.startswith("out.")
    return path.is_file() and (suffix_of(path) in SUFFIXES or (plain and looks_like_edges(path)))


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
        return _matrix_market(path) if suffix == ".mtx" else read_edge_list(path)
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
            if not cells or COMMENT.match(line):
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
