"""Reading an edge list, as SNAP, KONECT, NetworkX, R and spreadsheets write it."""

import io
import re
import unicodedata

import numpy as np
import pandas as pd

from critscale.arrays import Array
from critscale.io.graphs.cells import ROUNDED, node_number, without_python
from critscale.io.graphs.edges import Edges, as_weights
from critscale.io.graphs.layout import Layout
from critscale.io.text import COMMENT, SPACE

PADDED = re.compile("0[0-9]")
COMMENT_LINE = re.compile(rf"^(?=[ \t]*[#%]){COMMENT.pattern}.*", re.MULTILINE)


def read_edge_list(text: str, layout: Layout) -> Edges:
    """Every line below the start must be an edge, a comment or empty."""

    def refuse(rows: Array | pd.Series, complaint: str) -> None:
        if rows.any():
            line = layout.start + table.index[np.argmax(rows)]
            raise ValueError(f"line {line} " + complaint.format(text.split("\n", line)[line - 1].strip()[:40]))

    body = _tidied(without_python(text.split("\n", layout.start)[-1], layout.separator), layout)
    marks = (mark for mark in {"\n", " ", "\t", '"', layout.separator} if mark in body)
    is_padded = PADDED.match(body) or any(re.search(re.escape(mark) + PADDED.pattern, body) for mark in marks)
    table = _table(body, layout, as_text=not layout.numbered or bool(is_padded))
    ends = table[list(layout.columns[:2])].to_numpy().T.ravel()
    if ends.dtype.kind == "O":
        codes, cells = pd.factorize(ends)
        ends = np.array([*_nodes([str(cell).strip() for cell in cells], layout, text), None], object)
        ranks, names = pd.factorize(ends, sort=True)
        codes = ranks[codes]
    else:
        codes, names = pd.factorize(ends, sort=True)
    (first, second), nodes = codes.reshape(2, -1), len(names)
    refuse(np.minimum(first, second) < 0, "is not two nodes ({!r})")
    third = table[layout.columns[2]] if len(layout.columns) > 2 else pd.Series()
    weights = as_weights(third.to_numpy() if third.dtype.kind in "if" else third.tolist())
    if layout.separator == SPACE and not (layout.numbered or layout.has_header):
        is_word = third.notna() & (weights is None or np.isnan(weights))
        refuse(is_word, "has over two names ({!r}); put names with spaces in quotes, or add the header 'source target'")
    if layout.bipartite:  # KONECT numbers the two sides apart
        first, second = (pd.factorize(side, sort=True)[0] for side in (first, second))
        second, nodes = second + first.max() + 1, first.max() + second.max() + 2
    elif not layout.has_header and len(first) > 3:
        are_counts = [names[first[0]], names[second[0]]] == [nodes, len(first) - 1]
        is_apart = not layout.numbered and np.isin(codes, [first[0], second[0]]).sum() == 2 and nodes < len(codes)
        header = layout.separator.join(["source", "target", "weight"][: 2 if weights is None else 3]).replace(
            "\t", "<tab>"
        )
        refuse(
            np.array([are_counts or is_apart]),
            f"may be a header or an edge ({{!r}}); remove it, or put '{header}' above it",
        )
    how = f"an edge list below {layout.titles} line(s) of text" if layout.titles else "an edge list"
    how += f", less {layout.width - 3} further column(s)" if layout.width > 3 and not layout.has_header else ""
    if not layout.numbered and len({name.casefold() for name in names}) < len(names):
        how += ", whose names that differ only in letter case are different nodes"
    return Edges(int(nodes), first, second, weights, how)


def _tidied(body: str, layout: Layout) -> str:
    """Remove comments, and empty cells at the ends of lines. Between separators, a # may be part of a name."""
    separator, body = re.escape(layout.separator), body.rstrip() + "\n"
    if "#" in body or "%" in body:
        body = COMMENT_LINE.sub("", body)
        if layout.numbered or layout.separator == SPACE:
            body = re.sub(r"#(?<![^\s,;|]#).*" if layout.numbered else r"#(?<=\s#) .*", "", body)
    if layout.separator != SPACE and any(f"{layout.separator}{rest}\n" in body for rest in ("", " ", '""')):
        body = re.sub(rf'{separator}(?<!{separator}{separator})(?:[ {separator}]|"")*+\n', "\n", body)
    return body


def _table(body: str, layout: Layout, as_text: bool) -> pd.DataFrame:
    """Return the rows that are not empty, indexed by their line. Nodes are text unless numbers hold them exactly."""
    ends, content = list(layout.columns[:2]), body.rstrip().encode()
    if b"\0" in content:  # pandas would end a name there
        raise ValueError("it is not text throughout")
    try:
        table = pd.read_csv(
            io.BytesIO(layout.separator.join("0" * layout.width).encode() + b"\n" + content),  # a row of full width
            sep=r"\s+" if layout.separator == SPACE else layout.separator,
            decimal="," if layout.separator != "," and b"," in content else ".",
            dtype=dict.fromkeys(ends, object) if as_text else None,
            header=None,
            keep_default_na=False,
            na_values=[""],
            skipinitialspace=True,
            skip_blank_lines=False,
            low_memory=False,
        )
    except pd.errors.ParserError as error:
        if wide := re.search(r"in line (\d+), saw", str(error)):
            raise ValueError(f"line {layout.start + int(wide[1]) - 1} has more cells than the others") from None
        raise ValueError("a quotation mark is never closed") from None
    if b'"' in content and len(table) != content.count(b"\n") + 2:
        raise ValueError("a cell in quotation marks runs over several lines")
    table = table.iloc[1:].dropna(how="all")
    values = table[ends].to_numpy()
    is_exact = values.dtype.kind == "i" or (
        values.dtype.kind == "f" and np.all(np.abs(values) < ROUNDED) and not np.any(values % 1)
    )
    return table if as_text or is_exact else _table(body, layout, as_text=True)


def _nodes(cells: list[str], layout: Layout, text: str) -> list[int | None] | list[str | None]:
    """Return the node that each distinct cell names, or None. Two cells that may or may not be one node are refused."""
    known = set(cells)
    for cell in cells:
        if layout.numbered and PADDED.match(cell) and (plain := str(node_number(cell))) in known:
            raise ValueError(
                f"{cell} and {plain} may be one node or two; write them alike, or put a letter before each"
            )
        if " # " in cell and cell.partition(" # ")[0].strip() in known:
            raise ValueError(f"{cell!r} may be a name or end in a comment; remove the #")
    for mark in {cell[:1] for cell in cells if COMMENT.match(cell)}:
        if re.search(rf"^{mark}\w", text, re.MULTILINE):
            raise ValueError(f"some names start with {mark}, and so do comments; put such names in quotes")
    if layout.numbered:
        return list(map(node_number, cells))
    is_name = (cell and (cell[0] != "#" or COMMENT.match(cell)) for cell in cells)  # not a spreadsheet's #N/A
    return [unicodedata.normalize("NFC", cell) if good else None for cell, good in zip(cells, is_name, strict=True)]
