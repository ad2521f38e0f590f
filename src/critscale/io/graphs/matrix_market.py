"""Reading Matrix Market files."""

import io
import re

from critscale.io.graphs.edges import Edges, edges_of_matrix

TOP = re.compile(r"%%MatrixMarket(.*)(?:\s*+%.*)*+\s*", re.IGNORECASE)
PLAIN = b"0123456789.eE+- \t\n"


def read_matrix_market(text: str) -> Edges:
    """SciPy ends a number at the first character that it does not expect, so 0,5 would be no edge."""
    from scipy.io import mmread

    top = TOP.search(text)
    if not top:
        raise ValueError("it lacks the line that starts with %%MatrixMarket")
    body = text[top.end() :].encode()
    if body.translate(None, PLAIN):
        body = re.sub(rb"%.*\n?", b"", body).translate(bytes.maketrans(b",dD", b".ee"))
    if stray := body.translate(None, PLAIN):
        entry = body.count(b"\n", 0, body.find(stray[:1]))
        raise ValueError(f"its entry {entry} is not made of numbers")
    banner = " ".join(["%%MatrixMarket", *top[1].lower().replace("integer", "real").split()])
    return edges_of_matrix(mmread(io.BytesIO(b"%s\n%s\n" % (banner.encode(), body))), "Matrix Market")
