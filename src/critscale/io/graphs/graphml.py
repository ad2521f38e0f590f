"""Reading GraphML. NetworkX's reader drops nested graphs, default weights and all graphs after the first."""

from xml.etree import ElementTree

from critscale.io.graphs.edges import Edges, edges_between, only_network


def read_graphml(text: str) -> Edges:
    root = ElementTree.fromstring(text.lstrip())
    graph = only_network({f"{n}: {g.get('id', 'no id')}": g for n, g in enumerate(root.findall("{*}graph"), 1)})
    if graph.find(".//{*}hyperedge") is not None:
        raise ValueError("it has hyperedges, which join more than two nodes")
    keys = {k.get("attr.name", "").lower(): k for k in root.findall("{*}key") if k.get("for", "all") in ("edge", "all")}
    key = keys.get("weight", keys.get("value", ElementTree.Element("key")))
    default, rows = key.findtext("{*}default"), []
    for edge in graph.iterfind(".//{*}edge"):
        weights = (data.text for data in edge if key.get("id", "") == data.get("key"))
        rows.append((edge.get("source"), edge.get("target"), next(weights, default)))
    nodes = [node.get("id") for node in graph.iterfind(".//{*}node")]
    declared = {*nodes, None}
    undeclared = dict.fromkeys(end for row in rows for end in row[:2] if end not in declared)
    return edges_between([*nodes, *undeclared], rows, "GraphML")
