import copy
import gc
import json
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import pytest
from support.command import EXAMPLES, chain

from rewrite_engine import api

CANCEL = "rule cancel: neg(neg(x)) => x\nrule unit: mul(x, 1) => x"
LOOP = "rule first: neg(neg(x)) => x\nrule there: a(x) => b(x)\nrule back: b(x) => a(x)"


@pytest.fixture(autouse=True)
def nothing_is_printed(capfd):
    yield
    assert capfd.readouterr() == ("", "")


def test_files_go_in_and_out(tmp_path):
    result = api.apply(api.load_rules(EXAMPLES / "forward.rules"), api.read_graph(EXAMPLES / "graph.json"))
    assert (result.rewrites, result.rules, result.ops_before, result.ops_after) == (1, {"forward": 1}, 2, 1)
    result.graph.write(tmp_path / "out.mlir")
    again = api.read_graph(tmp_path / "out.mlir")
    assert again.format == "mlir" and '"memref.load"' in again.to_text()


def test_sources_of_every_kind_mix():
    rules = api.load_rules([EXAMPLES / "forward.rules", "@tuples"], api.Source("mine", CANCEL), skip="unit")
    assert rules.names == ("forward", "forward_tuple_element", "cancel")


def test_apply_leaves_the_graph_as_it_was():
    graph = api.from_data(chain(5))
    before = graph.to_text()
    assert api.apply(api.parse_rules(CANCEL), graph).graph.op_count == 1
    assert graph.to_text() == before


def test_a_failure_leaves_the_graph_as_it_was():
    graph = api.parse_term("a(neg(neg(x)))")
    with pytest.raises(api.NoFixpointError) as caught:
        api.apply(api.parse_rules(LOOP), graph)
    assert (caught.value.reason, set(caught.value.rules)) == ("cycle", {"there", "back"})
    assert graph.to_text() == "a(neg(neg(x)))\n"


def test_in_place_changes_the_graph_again_and_again():
    graph = api.parse_term("mul(neg(neg(x)), 1)")
    for rule, term in [("cancel", "mul(x, 1)\n"), ("unit", "x\n")]:
        assert (
            api.apply(api.load_rules(api.Source("r", CANCEL), only=rule), graph, in_place=True).graph is graph
        )
        assert graph.to_text() == term


def test_a_half_rewritten_graph_cannot_be_written():
    graph = api.parse_term("a(x)")
    with pytest.raises(api.NoFixpointError):
        api.apply(api.parse_rules(LOOP), graph, in_place=True)
    with pytest.raises(api.InputError, match="in place"):
        graph.to_text()


def test_a_graph_that_was_read_without_the_rules_takes_their_meaning_of_a_short_name():
    rules = api.parse_rules("op load(x: T) -> T pure\nload(load(x)) => load(x)")
    result = api.apply(rules, api.from_data(chain(3, "load")))
    assert [node["op"] for node in result.graph.to_data()["nodes"]] == ["load"]


def test_steps_are_plain_data():
    steps = []
    api.apply(api.parse_rules(CANCEL, "mine"), api.from_data(chain(2)), on_step=steps.append)
    assert steps == [api.Step(1, "cancel", "mine:1", "%2", "neg(neg(%0))", "%0")]


def test_threads_share_rules_and_a_graph():
    rules, graph = api.parse_rules(CANCEL), api.from_data(chain(2001))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(6) as pool:
            texts = set(pool.map(lambda _: api.apply(rules, graph).graph.to_text(), range(18)))
    finally:
        sys.setswitchinterval(interval)
    assert [len(json.loads(text)["nodes"]) for text in texts] == [1]
    assert graph.op_count == 2001 and gc.isenabled()


@pytest.mark.parametrize("enabled", [True, False])
def test_the_collector_is_paused_and_then_as_it_was(enabled):
    rules, during = api.parse_rules(LOOP), set()
    (gc.enable if enabled else gc.disable)()
    try:
        with pytest.raises(api.NoFixpointError):
            api.apply(rules, api.parse_term("a(x)"), on_step=lambda _: during.add(gc.isenabled()))
        assert (during, gc.isenabled()) == ({False}, enabled)
    finally:
        gc.enable()


def test_networkx_goes_both_ways_without_loss():
    graph = api.read_graph(EXAMPLES / "graph.json")
    network = graph.to_networkx()
    assert list(nx.shortest_path(network, "m", "v")) == ["m", "t", "v"]
    assert api.from_networkx(network).to_data() == graph.to_data()


def test_verify_takes_loaded_rules_or_their_sources(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = api.Source("mine", "rule right: arith.addi(x, 0) => x\nrule wrong: arith.muli(x, 0) => x")
    assert api.verify(api.load_rules(source, only="right"), cases=40).verdict == "passed"
    found = api.verify(source, cases=40)
    assert [(rule.name, rule.verdict) for rule in found.rules] == [("right", "passed"), ("wrong", "refuted")]
    assert not list(tmp_path.iterdir())


def test_an_error_holds_every_mistake_and_survives_pickling():
    with pytest.raises(api.InputError) as caught:
        api.parse_rules("neg(x) => y\nneg(x) => z", "mine")
    error = pickle.loads(pickle.dumps(caught.value))
    assert [repr(found.span) for found in error.diagnostics] == ["mine:1:11", "mine:2:11"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda rules, graph: api.apply(graph, rules), "`rules` must be what `load_rules` gives, not Graph"),
        (lambda rules, graph: api.apply(rules, chain(1)), "`graph` must be"),
        (lambda rules, graph: api.apply(rules, graph, stop_after=-1), "`stop_after` must be"),
        (lambda rules, graph: api.apply(rules, graph, hints=[1]), "`hints` must be"),
        (lambda rules, graph: api.apply(rules, graph, on_step=[]), "`on_step` must be a function"),
        (lambda rules, graph: api.verify(rules, on_progress=True), "`on_progress` must be a function"),
        (lambda rules, graph: api.verify(graph), "`rules` must be"),
        (lambda rules, graph: api.verify(rules, jobs=0), "`jobs` must be"),
        (lambda rules, graph: api.load_rules(None), "`rules` must be a path"),
        (lambda rules, graph: api.load_rules("absent.rules"), "cannot read absent.rules"),
        (lambda rules, graph: api.load_rules(CANCEL), "`parse_rules` takes the text"),
        (lambda rules, graph: api.read_graph("absent\0.json"), "cannot read"),
        (lambda rules, graph: api.read_graph(3), "`path` must be a path"),
        (lambda rules, graph: api.parse_graph(b"{}"), "`text` must be a string"),
        (lambda rules, graph: api.parse_term("x", "@all"), "`rules` must be"),
        (lambda rules, graph: api.from_data([]), "a graph is an object"),
        (lambda rules, graph: api.from_networkx({}), "must be a networkx graph"),
        (lambda rules, graph: graph.to_text("yaml"), "one of json, mlir, generic, term"),
        (lambda rules, graph: graph.write("absent/out.json"), "cannot write absent/out.json"),
    ],
)
def test_misuse_raises_the_packages_own_error(call, message):
    with pytest.raises(api.InputError, match=message):
        call(api.parse_rules(CANCEL), api.parse_term("x"))


@pytest.mark.parametrize("copier", [copy.copy, copy.deepcopy])
def test_a_copy_of_a_deep_graph_is_rewritten_by_itself(copier):
    graph = api.from_data(chain(5000))
    twin = copier(graph)
    api.apply(api.parse_rules(CANCEL), twin, in_place=True)
    assert (graph.op_count, twin.op_count) == (5000, 0)


@pytest.mark.parametrize(("flag", "left"), [(0, 1), (None, 1), (1, 0)])
def test_flags_go_by_their_truth_in_the_compiled_build_too(flag, left):
    graph = api.from_data({"inputs": ["x"], "nodes": [{"op": "neg", "inputs": ["x"]}], "outputs": ["x"]})
    assert api.apply(api.load_rules(), graph, dce=flag, cse=flag).ops_after == left
