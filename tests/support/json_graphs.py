"""Short ways to build JSON graphs, and random ones."""

import json

import pytest
from hypothesis import strategies as st

from rewrite_engine.formats.json_graph import read_json, write_json
from rewrite_engine.ir.diagnostics import InputError, Source
from rewrite_engine.loader.loading import bundled_declarations

DECLARATIONS = bundled_declarations()


def node(id_, op, *inputs, **more):
    return (
        ({} if id_ is None else {"id": id_}) | {"op": op} | ({"inputs": [*inputs]} if inputs else {}) | more
    )


def const(id_, value, type_=None):
    return node(id_, "const", attrs={"value": value}) | ({"type": type_} if type_ else {})


def typed(**types):
    return [{"id": id_, "type": type_} for id_, type_ in types.items()]


def read(graph, declarations=DECLARATIONS):
    return read_json(Source("g.json", graph if isinstance(graph, str) else json.dumps(graph)), declarations)


def text_of(graph, declarations=DECLARATIONS):
    return "".join(write_json(graph, declarations))


def written(graph, declarations=DECLARATIONS):
    """The graph's file, decoded as strictly as other programs would."""
    return json.loads(text_of(graph, declarations).encode(), parse_constant=pytest.fail)


def exactly(data):
    """Equal only for equal kinds and bits: not for 1 and 1.0."""
    return json.dumps(data, sort_keys=True)


def mistakes(graph):
    with pytest.raises(InputError) as caught:
        read(graph)
    return caught.value.diagnostics


_NAMES = st.text('ab1 "\\\n{}[],:é\0', min_size=1, max_size=3)
_DATA = st.recursive(
    st.sampled_from([None, True, 1, 1.0, 0.0, -0.0, 2**70]) | _NAMES,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(_NAMES, inner, max_size=2),
    max_leaves=4,
)
_TYPES = st.sampled_from(["i32", "tensor<?xf32>", '!my.type<"}">'])


@st.composite
def graphs(draw, outer=(), depth=0):
    """A graph as the writer spells it, with awkward ids and data."""
    taken = set()

    def new_id():
        id_ = draw((st.sampled_from("abcdefghijklmnop") | _NAMES | st.integers(0, 9)).filter(is_free))
        taken.add(str(id_))
        return id_

    def is_free(id_):
        return str(id_) not in taken

    inputs = [new_id() for _ in range(draw(st.integers(1, 2)))]
    ids = [new_id() for _ in range(draw(st.integers(0, 6)))]
    visible = [*inputs, *(name for name in outer if str(name).partition("#")[0] not in taken)]
    nodes = []
    for id_ in ids:
        made = node(id_, draw(st.sampled_from("fg")), *draw(st.lists(st.sampled_from(visible), max_size=3)))
        optional = {"attrs": st.dictionaries(_NAMES, _DATA, max_size=2), "note": _DATA}
        if depth < 2:
            optional["regions"] = st.lists(graphs(tuple(visible), depth + 1), min_size=1, max_size=2)
        for key in draw(st.lists(st.sampled_from(sorted(optional)), max_size=1)):
            made[key] = draw(optional[key])
        types = draw(st.lists(_TYPES, max_size=2))
        made |= {"type": types[0]} if len(types) == 1 else {"types": types}
        visible += [id_] if len(types) == 1 else [f"{id_}#{index}" for index in range(len(types))]
        nodes.append(made)
    return {"inputs": inputs, "nodes": nodes, "outputs": draw(st.lists(st.sampled_from(visible), max_size=2))}
