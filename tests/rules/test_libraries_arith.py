"""`@arith` against MLIR's own simplifier."""

import random

import pytest
from support.libraries import SCALE, simplified
from support.mlir_text import normal_forms
from support.random_arith import ExpressionFunction

PEER = ["--canonicalize", "--cse", "--canonicalize"]


def arith_ops(text):
    return text.count('"arith.')


def check_against_peer(text, mlir_opt):
    [generic] = normal_forms(mlir_opt, [text])
    [ours] = normal_forms(mlir_opt, [simplified(generic, "@arith").graph.to_text()])
    [theirs] = normal_forms(mlir_opt, [text], *PEER)
    print(f"input {arith_ops(generic)}, mlir-opt {arith_ops(theirs)}, @arith {arith_ops(ours)}")
    assert arith_ops(ours) <= 0.95 * arith_ops(theirs)


def test_the_corpus_keeps_5_percent_fewer_ops_than_under_mlir_opt(corpus, mlir_opt):
    check_against_peer((corpus / "arith" / "expressions.mlir").read_text(encoding="utf-8"), mlir_opt)


@pytest.mark.parametrize("seed", [1, 2])
def test_fresh_functions_keep_5_percent_fewer_ops_than_under_mlir_opt(seed, mlir_opt):
    rng = random.Random(seed)
    functions = [ExpressionFunction(rng, f"f{number}").text for number in range(600 * SCALE)]
    check_against_peer("\n".join(functions), mlir_opt)
