import json
import shutil
from pathlib import Path

import pytest
from support.command import chain, refusal, run


def test_dot_goes_to_standard_output():
    dot = run("draw", "graph.json").stdout
    assert dot.startswith("digraph") and "to_tensor" in dot and "Before" not in dot


def test_rules_give_before_and_after():
    dot = run("draw", "forward.rules", "graph.json").stdout
    assert "2 removed" in dot and "1 new" in dot


def test_a_neighbourhood_leaves_out_the_rest():
    graph = chain(50)
    graph["nodes"][9]["op"], graph["nodes"][12]["op"] = "near", "far"
    dot = run("draw", "-", "--around", "9", "--radius", "1", stdin=json.dumps(graph)).stdout
    assert "near" in dot and "far" not in dot
    assert "absent" in refusal("draw", "graph.json", "--around", "absent")


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
@pytest.mark.parametrize(("name", "start"), [("g.png", b"\x89PNG"), ("g.svg", b"<?xml")])
def test_the_suffix_picks_the_image_format(name, start):
    run("draw", "graph.json", "-o", name)
    assert Path(name).read_bytes().startswith(start)


def test_an_image_without_graphviz_says_what_to_install():
    assert "install Graphviz" in refusal("draw", "graph.json", "-o", "g.svg", env={"PATH": ""})
    assert not Path("g.svg").exists()


def test_a_picture_never_replaces_the_graph():
    assert "not that of a picture" in refusal("draw", "graph.json", "-o", "graph.json")
    assert "would overwrite" in refusal("draw", "graph.json", "-o", "graph.json", "--to", "dot")
