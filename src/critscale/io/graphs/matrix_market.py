"""Reading Matrix Market files."""

import io
import re

from critscale.io.graphs.edges import Edges, edges_of_matrix


def read_matrix_market(text: str) -> Edges:
    """SciPy ends a number at the first character that it does not expect, so 0,5 would be no edge."""
    from scipy.io import mmread

    banner, _, rest = text[max(0, text[: 10**5].lower().find("%%matrixmarket")) :].partition("\n")
    body = re.sub(rb"%.*\n?", b"", rest.encode()).translate(bytes.maketrans(b",dD", b".ee")).strip()
    if stray := body.translate(None, b"0123456789.eE+- \t\n"):
        line = body.count(b"\n", 0, body.find(stray[:1]))
        raise ValueError(f"its entry {line} is not made of numbers")
    words = banner.lower().replace("integer", "real").replace("%%matrixmarket", "%%MatrixMarket")
    return edges_of_matrix(mmread(io.BytesIO(b"%s\n%s\n" % (words.encode(), body))), "Matrix Market")
