import json
from pathlib import Path

import networkx as nx
import pytest
from hypothesis import given, settings
from support.json_graphs import DECLARATIONS, const, exactly, graphs, node, read, written

from rewrite_engine.formats.networkx_graph import from_networkx, to_networkx
from rewrite_engine.ir.diagnostics import InputError


def there_and_back(graph):
    return written(from_networkx(to_networkx(read(graph), DECLARATIONS).copy(), DECLARATIONS))


def test_edges_carry_operands_results_and_captures():
    body = {"nodes": [node("b", "g", "p#0")]}
    nodes = [node("p", "pair", "x", "x", types=["i1", "i8"]), node("r", "loop", "p#1", regions=[body])]
    network = to_networkx(read({"inputs": ["x"], "nodes": nodes}), DECLARATIONS)
    assert list(network.edges(data=True)) == [
        ("x", "p", {"operand": 0}),
        ("x", "p", {"operand": 1}),
        ("p", "r", {"operand": 0, "result": 1}),
        ("p", "r", {"captured": True, "result": 0}),
    ]
    assert network.graph == {"version": 1, "inputs": ["x"], "outputs": ["r"]}
    assert list(network.nodes["r"]["regions"][0].edges()) == [("p#0", "b")]


def test_every_feature_survives():
    text = (Path(__file__).parent / "released/version_1.json").read_text("utf-8")
    assert exactly(there_and_back(text)) == exactly(json.loads(text))


@settings(max_examples=30)
@given(graphs())
def test_random_graphs_survive(graph):
    assert exactly(there_and_back(graph)) == exactly({"version": 1, **graph})


def test_a_graph_built_by_hand():
    network = nx.DiGraph()
    network.add_node("difference", op="sub", colour="red")
    network.add_node(("sum", 1), op="add")
    network.add_node("three", op="const", value=3)
    network.add_edges_from([("x", ("sum", 1)), ("three", ("sum", 1))])
    network.add_edge("x", "difference", operand=1)
    network.add_edge(("sum", 1), "difference", operand=0)
    assert written(from_networkx(network, DECLARATIONS)) == {
        "version": 1,
        "inputs": ["x"],
        "nodes": [
            const("three", 3),
            node("('sum', 1)", "add", "x", "three"),
            node("difference", "sub", "('sum', 1)", "x", colour="red"),
        ],
        "outputs": ["difference"],
    }


def test_a_key_that_would_be_misread_is_refused():
    with pytest.raises(InputError, match="has a key"):
        to_networkx(read({"nodes": [], "$outer": []}), DECLARATIONS)


def network_of(edges, kind=nx.MultiDiGraph, **nodes):
    network = kind(edges)
    network.add_nodes_from(nodes.items())
    return network


@pytest.mark.parametrize(
    ("network", "says"),
    [
        (network_of([("x", "a"), ("y", "a")], a={"op": "sub"}), "do not give the order"),
        (network_of([("x", "a", {"operand": 1})], a={"op": "neg"}), "number them from 0 to 0"),
        (network_of([("x", "a")]), "'a' has edges into it, but no `op`"),
        (network_of([("x", "a")], nx.Graph, a={"op": "neg"}), "directed"),
        (network_of([("x", "a")], a={"op": "neg", "inputs": ["y"]}), "both `inputs` and edges"),
        (network_of([("a", "b"), ("b", "a")], a={"op": "neg"}, b={"op": "neg"}), "cycle: a -> b -> a"),
    ],
)
def test_an_unclear_graph_is_refused(network, says):
    with pytest.raises(InputError, match=says):
        from_networkx(network, DECLARATIONS)
