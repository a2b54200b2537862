import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support.json_graphs import DECLARATIONS, const, node, read, typed, written

from rewrite_engine.engine.scheduler import apply_rules
from rewrite_engine.formats.drawing import MAX_RENDERED_NODES, draw, draw_change, render
from rewrite_engine.ir.diagnostics import InputError, Source
from rewrite_engine.loader.loading import load_rules

needs_dot = pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz's dot on PATH")
SVG = "{http://www.w3.org/2000/svg}"
RED, GREEN = "#ffebe9", "#dafbe1"


def groups(dot, kind):
    picture = ElementTree.fromstring(render(dot, "svg"))
    return [group for group in picture.iter(f"{SVG}g") if group.get("class") == kind]


def words(group):
    return [text.text.replace("\xa0", " ").strip() for text in group.iter(f"{SVG}text") if text.text.strip()]


def filled(dot, colour):
    return [
        words(box) for box in groups(dot, "node") if any(part.get("fill") == colour for part in box.iter())
    ]


def chain(length):
    return {"inputs": ["v0"], "nodes": [node(f"v{k + 1}", "neg", f"v{k}") for k in range(length)]}


@needs_dot
def test_a_picture_shows_names_types_constants_and_operand_order():
    nodes = [const("c", 3, "i8"), node("r", "arith.cmpi", "c", "x", attrs={"predicate": "slt"}, type="i1")]
    dot = draw(read({"inputs": typed(x="i8"), "nodes": nodes}), DECLARATIONS)
    assert list(map(words, groups(dot, "node"))) == [
        ["x", "i8"],
        ["0", "1", "r =", "arith.cmpi", 'predicate="slt"', "i1"],
        ["3", "i8"],
        ["output"],
    ]
    assert "n1 -> n2:p0:n" in dot and "n0 -> n2:p1:n" in dot


def test_the_order_of_memory_accesses_is_drawn():
    nodes = [
        node("a", "load", "m"),
        node("b", "load", "m"),
        node("s", "store", "x", "m"),
        node("c", "load", "m"),
    ]
    lines = draw(read({"inputs": ["x", "m"], "nodes": nodes}), DECLARATIONS).splitlines()
    assert [line[:8] for line in lines if "then" in line] == ["n2 -> n4", "n3 -> n4", "n4 -> n5"]


@needs_dot
def test_regions_and_blocks_are_clusters():
    graph = read((Path(__file__).parent / "released/version_1.json").read_text("utf-8"))
    titles = list(map(words, groups(draw(graph, DECLARATIONS), "cluster")))
    assert titles == [["my.repeat"], ["my.jumps"], ["^bb0"], ["^bb1"]]


@needs_dot
@pytest.mark.parametrize(
    "name",
    [
        'a"b',
        "a\\",
        "\\N\\G\\n",
        "{a|b}",
        "</B><B>",
        "&amp;&#60;",
        "]]>",
        "a\nb\0\x1b",
        "\ud800\uffff",
        "大小",
    ],
)
def test_hostile_names_stay_text(name):
    body = {"nodes": [node(name, "g", attrs={name: name}, type=f"!my.t<{json.dumps(name)}>")]}
    dot = draw(read({"nodes": [node("a", name, regions=[body])]}), DECLARATIONS)
    shown = "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in name)
    assert [words(cluster) for cluster in groups(dot, "cluster")] == [[shown]]
    assert ["a =", shown] in map(words, groups(dot, "node"))


@needs_dot
def test_a_change_is_coloured_and_leaves_the_graph_alone():
    rules = load_rules([Source("test.rules", "extract(to_tensor(m), i) => load(m, i)")])
    nodes = [node("t", "to_tensor", "m"), node("v", "extract", "t", "i"), node("n", "neg", "v")]
    graph = read({"inputs": ["m", "i"], "nodes": nodes})
    dot = draw_change(graph, lambda copy: apply_rules(copy, rules), DECLARATIONS)
    assert [box[-1] for box in filled(dot, RED)] == ["to_tensor", "extract"]
    assert [box[-1] for box in filled(dot, GREEN)] == ["load"]
    assert written(graph)["nodes"] == nodes


@needs_dot
def test_a_neighbourhood_shows_where_the_graph_goes_on():
    dot = draw(read(chain(100)), DECLARATIONS, around="v50", radius=1)
    assert sorted(map(words, groups(dot, "node"))) == [
        ["v48"],
        ["v49 =", "neg"],
        ["v50 =", "neg"],
        ["v51 =", "neg", "1 more use"],
    ]


@needs_dot
def test_the_neighbourhood_of_a_replaced_op_shows_its_replacement():
    rules = load_rules([Source("test.rules", "f(x) => g(h(x))")])
    graph = chain(100)
    graph["nodes"][49]["op"] = "f"
    dot = draw_change(read(graph), lambda copy: apply_rules(copy, rules), DECLARATIONS, "v50", 1)
    assert (filled(dot, RED), filled(dot, GREEN)) == ([["v50 =", "f"]], [["h"], ["v50 =", "g"]])
    assert len(groups(dot, "node")) == 9


def test_an_unknown_id_is_refused():
    with pytest.raises(InputError, match="nothing in the graph has the id `ghost`"):
        draw(read(chain(1)), DECLARATIONS, around="ghost")


def test_a_huge_picture_is_not_rendered():
    with pytest.raises(InputError, match="neighbourhood"):
        render(draw(read(chain(MAX_RENDERED_NODES)), DECLARATIONS), "svg")


@needs_dot
def test_png():
    assert render(draw(read(chain(1)), DECLARATIONS), "png").startswith(b"\x89PNG")


def test_a_missing_dot_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match="install Graphviz"):
        render(draw(read(chain(1)), DECLARATIONS), "svg")
