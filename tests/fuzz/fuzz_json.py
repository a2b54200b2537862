"""Coverage-guided fuzzing of the JSON reader and of the writers that take its graphs.

    pip install atheris
    python tests/fuzz/fuzz_json.py FOLDER -max_total_time=600

Any text must give a located error, or a graph that is written as valid JSON and reads back the same.
"""

import json
import random
import sys
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["rewrite_engine.formats"]):
    from rewrite_engine.formats.drawing import draw
    from rewrite_engine.formats.json_graph import graph_to_data, read_json, streaming, write_json
    from rewrite_engine.formats.networkx_graph import from_networkx, to_networkx
    from rewrite_engine.formats.terms import describe_value, write_listing, write_term

from rewrite_engine.ir.diagnostics import InputError, Source
from rewrite_engine.ir.graph import walk
from rewrite_engine.loader.loading import bundled_declarations

DECLARATIONS = bundled_declarations()
SEEDS = [
    (Path(__file__).parents[1] / "formats/released/version_1.json").read_text("utf-8"),
    """{"inputs": ["x", "y"], "nodes": [{"id": "a", "op": "add", "inputs": ["x", "y"]},
    {"id": "b", "op": "add", "inputs": ["a", "y"]}, {"id": "c", "op": "const", "attrs": {"value": 1}},
    {"id": "d", "op": "const", "attrs": {"value": 1}}, {"id": "e", "op": "f", "inputs": ["a", "c", "d"]},
    {"id": "h", "op": "neg", "inputs": ["x"], "name": "h", "at": [1]},
    {"id": "i", "op": "neg", "inputs": ["h"], "name": "i", "at": [2]},
    {"id": "f", "op": "f", "inputs": ["b", "e", "g"]}, {"id": "g", "op": "neg", "inputs": ["x"]}]}""",
]


def outcome(text, shortest_for_runs):
    streaming.MIN_TEXT_FOR_RUNS = shortest_for_runs
    try:
        graph = read_json(Source("fuzz.json", text), DECLARATIONS)
    except InputError as error:
        assert all(found.span for found in error.diagnostics if found.severity == "error")
        return None, str(error)
    return graph, "".join(write_json(graph, DECLARATIONS))


def check(data):
    text = data.decode(errors="replace")
    graph, written = outcome(text, sys.maxsize)
    assert outcome(text, 0)[1] == written
    if graph is None:
        return
    decoded = json.loads(written.encode(), parse_constant=sys.exit)
    assert decoded == graph_to_data(graph, DECLARATIONS)
    assert json.loads(outcome(written, 0)[1]) == decoded
    assert (
        graph_to_data(from_networkx(to_networkx(graph, DECLARATIONS), DECLARATIONS), DECLARATIONS) == decoded
    )
    for op in walk(graph.regions):
        describe_value(op, DECLARATIONS).encode()
    ("".join(write_listing(graph, DECLARATIONS)) + draw(graph, DECLARATIONS)).encode()
    with suppress(InputError):
        "".join(write_term(graph, DECLARATIONS)).encode()


def places(tree):
    """Each list or object in `tree` with each of its keys."""
    keys = list(tree) if isinstance(tree, dict) else range(len(tree)) if isinstance(tree, list) else ()
    return [place for key in keys for place in [(tree, key), *places(tree[key])]]


def mutate(data, max_size, seed):
    """Bytes that change at random are seldom JSON, so half the time parts of the tree move instead."""
    rng = random.Random(seed)
    with suppress(ValueError, IndexError, RecursionError):
        if rng.random() < 0.5:
            tree = json.loads(data)
            holder, key = rng.choice(places(tree))
            donor, donor_key = rng.choice(places(json.loads(rng.choice([data, *SEEDS]))))
            action = rng.randrange(4)
            if action == 0:
                del holder[key]
            elif action == 1:
                holder[key] = donor[donor_key]
            elif isinstance(holder, list):
                holder.insert(key, donor[donor_key])
            else:
                holder[str(donor_key)] = rng.choice([donor[donor_key], donor[donor_key], None, [], {}])
            return json.dumps(tree, indent=rng.choice([None, None, 0])).encode()[:max_size]
    return atheris.Mutate(data, max_size)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    for index, seed_text in enumerate(SEEDS):
        (folder / f"seed{index}").write_text(seed_text, "utf-8")
    atheris.Setup(sys.argv, check, custom_mutator=mutate)
    atheris.Fuzz()
