import gzip

import networkx as nx
import pytest

import critscale
from critscale import CritscaleError
from critscale.systems.catalogue import as_system

# A triangle with a tail and a separate edge, with one repeat and one loop.
EDGES = [(1, 2), (2, 3), (3, 1), (3, 4), (5, 6), (2, 1), (4, 4)]


def lines(pattern):
    return "".join(pattern.format(u, v) + "\n" for u, v in EDGES)


FILES = {
    "snap.txt": "https://example.org/graph\r\n# From\tTo\r\n" + lines("{}\t{}\r"),
    "out.konect": "% sym posweighted\n% 7 6 6\n" + lines("{} {}  0.5"),
    "sheet.csv": "\ufeffMy graph;;\nSource;Target;Weight\n;;\n" + lines("{};{};0,5") + ";;\n",
    "names.csv": "source,target\n" + lines("node {},node {}"),
    "reordered.csv": "weight,source,target\n" + lines("9,{}.0,{}.0"),
    "python.edgelist": lines("{} {} {{'weight': 2}}"),
    "packed.txt.gz": lines("{} {}"),
    "general.mtx": "%%MatrixMarket matrix coordinate pattern general\n6 6 7\n" + lines("{} {}"),
    "unlabelled.gml": "graph [\n"
    + "".join(f"node [ id {n} ]\n" for n in range(1, 7))
    + lines("edge [ source {} target {} ]")
    + "]",
    "bare.net": "*Vertices 6\n*Edges\n" + lines("{} {}"),
    "multi.graphml": "\n".join(nx.generate_graphml(nx.MultiGraph(EDGES))),
}


def written(tmp_path, name, text):
    path = tmp_path / name
    path.write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
    return path


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_graph(tmp_path, name):
    found = critscale.inspect(written(tmp_path, name, FILES[name]))
    assert [found[key] for key in ("nodes", "edges", "components", "repeats_merged", "loops_dropped")] == [
        6,
        5,
        2,
        1,
        1,
    ]


def test_weights_become_couplings_only_on_request(tmp_path):
    path = written(tmp_path, "w.txt", "1 2 0.5\n2 3 2\n")
    assert list(as_system(path).simple.edges()[2]) == [1, 1]
    assert any("ignored" in note for note in as_system(path).notes())
    assert list(as_system(path, weighted=True).simple.edges()[2]) == [0.5, 2]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("cut.txt", "1 2 1\n2 3 1\n3 4 1\n4\n", "line 4"),
        ("word.txt", "1 2 1\n2 3 1\nfour 5 1\n3 4 1\n", "line 3"),
        ("negative.txt", "1 2 1\n2 3 -1\n", "negative weight"),
        ("twice.txt", "1 2 1\n2 1 3\n", "different weights"),
        ("empty.txt", "", "no rows"),
        ("cut.mtx", FILES["general.mtx"][:-8], "as Matrix Market: Truncated"),
        ("cut.gml", FILES["unlabelled.gml"][:-8], "as GML: 'targ' is not a key with a value"),
    ],
)
def test_a_bad_graph_is_refused_with_its_cause(tmp_path, name, text, message):
    with pytest.raises(CritscaleError, match=message):
        as_system(written(tmp_path, name, text), weighted=True)


def test_python_graphs_agree_and_tree_formulas_are_exact_on_a_regular_graph():
    graph = nx.random_regular_graph(4, 60, seed=1)
    system = as_system(graph)
    assert system.identity() == as_system(nx.to_scipy_sparse_array(graph)).identity()
    assert system.tree_estimates() == pytest.approx({"degree_formula": 2.8853901, "non_backtracking": 2.8853901})
