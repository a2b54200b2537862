import json

import pytest
from support.command import run

from rewrite_engine.ir.diagnostics import Source
from rewrite_engine.verify.running import verify_rules


def counterexample(text):
    return verify_rules([Source("my.rules", text)]).rules[0].counterexample


def test_it_is_shrunk_to_the_simplest_type_constant_and_input():
    text = counterexample("use arith\ndivsi(x, const(c)) => shrsi(x, log2(c)) where is_pow2(c)").text
    assert [" ".join(line.split()) for line in text.splitlines()] == [
        "before divsi(x: i8, 2)",
        "after shrsi(x: i8, 1)",
        "inputs x = -1",
        "old result 0",
        "new result -1",
        "reason output 0 differs",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "add(x, 0) => x",
        "extract(to_tensor(m), _: index) => load(m, 0)",
        "add(x: tensor<300xi8>, y) => x",
        "stablehlo.divide(x: int, 0) => -1",
        'arith.mulf(x, 1.0) => arith.mulf(x, 1.0, fastmath=["nsz"])',
    ],
)
def test_its_files_replay(text, tmp_path):
    files = counterexample(text).files
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    assert json.loads(files["inputs.json"])
    before, after = (
        run("run", str(tmp_path / name), "--inputs", str(tmp_path / "inputs.json")).stdout
        for name in ("before.json", "after.json")
    )
    assert before != after
