"""StableHLO's own interpreter tests, and whole programs with the outputs that JAX gave."""

import math
import re
from collections import Counter

import numpy as np
import pytest
from support.interpreting import bound

from rewrite_engine.ir.attributes import AttributeKind
from rewrite_engine.ir.data import LargeElements, constant_payload, flatten
from rewrite_engine.ir.graph import walk
from rewrite_engine.semantics.errors import NoSemantics
from rewrite_engine.semantics.interpreter import PROGRAM_STEPS, Program
from rewrite_engine.semantics.values import Tensor, has_values

CHECK_TOLERANCE = 1e-4


def expected_elements(check):
    data = check.form.attributes["value"].decode(AttributeKind("elements"))
    type_ = check.operands[0].type
    payload = constant_payload(data.load() if isinstance(data, LargeElements) else data, type_)
    return flatten(payload) if type(payload) is tuple else [payload] * math.prod(type_.shape)


def matches(check, ours, theirs):
    if ours != ours or theirs != theirs:
        return ours != ours and theirs != theirs
    if "almost" not in check.form.name:
        return ours == theirs and math.copysign(1, ours) == math.copysign(1, theirs)
    return ours == theirs or abs(ours - theirs) <= check.form.data.get("tolerance", CHECK_TOLERANCE)


def verdict(text):
    """Runs the function that holds the checks, with the checked values as its outputs."""
    if "interpreter.run_parallel" in text:
        return "several processes"
    if "complex<" in text:
        return "complex numbers"
    graph, binder = bound(text)
    types = {value.type for op in walk(graph.regions) for value in op.values}
    if not all(map(has_values, types)):
        return "another type"
    functions = [op for op in walk(graph.regions) if op.form.name == "func.func"]
    checked = [f for f in functions if any(op.form.name.startswith("check.") for op in walk(f.regions))]
    if not checked:
        return "nothing is checked"
    for function in checked:
        block = function.regions[0].blocks[0]
        checks = [op for op in block.ops if op.form.name.startswith("check.")]
        block.ops = [op for op in block.ops[:-1] if op not in checks]
        block.add_outputs(operand for check in checks for operand in check.operands)
        try:
            outcome = Program(graph, binder, function.form.data["sym_name"]).run([])
        except NoSemantics as error:
            return f"wrong: {error}" if error.detail else "another op"
        if outcome.undefined:
            return f"wrong: {outcome.undefined}"
        outputs = iter(outcome.outputs)
        for check in checks:
            ours = list(next(outputs).elements)
            theirs = list(next(outputs).elements) if len(check.operands) == 2 else expected_elements(check)
            if not all(matches(check, *pair) for pair in zip(ours, theirs, strict=True)):
                return f"wrong: {ours} for {theirs}"
    return "agrees"


def test_the_interpreter_cases_of_stablehlo(corpus):
    verdicts = {
        f"{path.stem}: {re.search('// case: (.*)', text)[1]}": verdict(text)
        for path in sorted((corpus / "stablehlo_interpret").glob("*.mlir"))
        for text in path.read_text().split("// -----")
    }
    assert {name: found for name, found in verdicts.items() if found.startswith("wrong")} == {}
    assert Counter(verdicts.values()) == {
        "agrees": 335,
        "complex numbers": 68,
        "another op": 39,
        "several processes": 34,
        "another type": 11,
        "nothing is checked": 3,
    }


@pytest.mark.parametrize(
    "model", ["linalg_cg", "mlp_train_step", "symbolic_block", "transformer_block", "transformer12_grad"]
)
def test_a_model_gives_the_outputs_that_jax_gave(corpus, model):
    saved = np.load(corpus / "models" / f"{model}.io.npz")
    text = (corpus / "models" / f"{model}.generic.mlir").read_text()
    text = re.sub('.*"shape_assertion".*', "", text)  # these only check the inputs
    prepared = Program(*bound(text), steps=PROGRAM_STEPS)
    arrays = [saved[f"in{index}"] for index in range(len(prepared.input_types))]
    outcome = prepared.run([Tensor(array.shape, array.ravel().tolist()) for array in arrays])
    assert outcome.undefined is None
    assert len(outcome.outputs) == len(saved.files) - len(arrays)
    for index, output in enumerate(outcome.outputs):
        ours = np.array(list(output.elements)).reshape(output.shape)
        np.testing.assert_allclose(ours, saved[f"out{index}"], rtol=1e-3, atol=1e-4)
