import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from support.mlir_text import UNDECLARED

from rewrite_engine.formats.mlir import is_bytecode, read_any_mlir, tools, write_any_mlir
from rewrite_engine.ir.diagnostics import InputError, Source
from rewrite_engine.ir.graph import walk

ARITH = """\
module {
  func.func @f(%arg0: i32) -> i32 {
    %0 = arith.addi %arg0, %arg0 : i32
    %1 = "my.op"(%0) : (i32) -> i32
    return %1 : i32
  }
}
"""
HLO = ARITH.replace("i32", "tensor<i32>").replace("arith.addi", "stablehlo.add")


def read(text, opt_tool=None):
    return read_any_mlir(Source("in.mlir", text), UNDECLARED, opt_tool)


def write(graph, **options):
    return "".join(write_any_mlir(graph, UNDECLARED, **options))


@pytest.fixture(params=["mlir_opt", "jaxlib"])
def program(request):
    request.getfixturevalue(request.param)
    return ARITH if request.param == "mlir_opt" else HLO


def test_the_output_is_in_the_input_s_form(program):
    graph = read(program)
    assert write(graph) == program
    generic = write(graph, generic=True)
    assert generic.startswith('"builtin.module"')
    assert write(read(generic)) == generic


def test_locations_are_kept_only_if_there_were_some(program):
    text = write(read(program.replace("\n    return", ' loc("here")\n    return')))
    assert 'loc("here")' in text
    assert 'loc("in.mlir":3:10)' in text
    assert write(read("// loc(unknown)\n" + program)) == program


def test_modules_stay_apart(program):
    graph = read(f"{program}\n// -----\n// ------------\n{program}")
    assert len(graph.regions) == 2
    assert [part.strip() for part in write(graph).split("// -----")] == [program.strip()] * 2


@pytest.mark.parametrize("modules_above", [0, 2])
def test_the_tool_s_error_is_located_in_the_file(program, modules_above):
    with pytest.raises(InputError) as caught:
        read(f"{program}// -----\n" * modules_above + program.replace("%arg0, %arg0", "%arg0, %gone"))
    [diagnostic] = caught.value.diagnostics
    assert "could not read in.mlir: use of undeclared SSA value" in diagnostic.message
    assert diagnostic.span.line == 3 + 8 * modules_above
    assert diagnostic.span.source.text.startswith("%gone", diagnostic.span.start)


def test_a_result_that_the_tool_refuses_is_an_error(program):
    graph = read(program)
    list(walk(graph.regions))[-1].block.ops.pop(1)
    with pytest.raises(InputError, match="refused the rewritten program: use of undeclared SSA value"):
        write(graph)


def test_stablehlo_attributes_do_not_keep_a_file_from_mlir_opt(mlir_opt):
    copy = "linalg.copy ins(%arg0 : memref<2xf32>) outs(%arg0 : memref<2xf32>)"
    assert copy in write(read(f"func.func @f(%arg0: memref<2xf32> {{mhlo.x}}) {{ {copy} return }}"))


def test_jaxlib_s_reason_is_given_for_custom_stablehlo_ops(jaxlib, mlir_opt):
    wrong = '%c = "stablehlo.abs"(%x, %x) : (tensor<f32>, tensor<f32>) -> tensor<f32>'
    with pytest.raises(InputError, match=r"jaxlib could not read in\.mlir: .stablehlo\.abs. op"):
        read(f"func.func @f(%x: tensor<f32>) {{\n{wrong}\n%0 = stablehlo.abs %x : tensor<f32>\nreturn\n}}")


def test_what_jax_prints_comes_back(jaxlib):
    import jax

    lowered = jax.jit(lambda x: jax.nn.softmax(x @ x.T)).lower(jax.numpy.ones((2, 3)))
    assert write(read(lowered.as_text())) == lowered.as_text()


def test_custom_models_come_back(corpus, jaxlib):
    for name in ("control_flow.mlir", "control_flow.loc.mlir", "linalg_cg.mlir", "symbolic_block.mlir"):
        text = (corpus / "models" / name).read_text()
        assert write(read(text)).strip() == text.strip(), name


def test_the_newest_versioned_tool_is_found(tmp_path, monkeypatch):
    for name in ("mlir-opt-9", "mlir-opt-22", "mlir-opt-old"):
        (tmp_path / name).touch(mode=0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert tools.find_mlir_opt() == (str(tmp_path / "mlir-opt-22"),)


def test_a_given_tool_may_have_arguments_or_a_space_in_its_path(mlir_opt, tmp_path):
    link = tmp_path / "my opt"
    link.symlink_to(Path(mlir_opt).resolve())
    assert write(read(ARITH, str(link))) == write(read(ARITH, f"'{link}' --mlir-disable-threading")) == ARITH


@pytest.mark.parametrize(
    ("text", "message"),
    [(ARITH, "(?s)needs `mlir-opt`.*mlir-22-tools"), (HLO, r"(?s)needs jaxlib.*\[stablehlo\]")],
)
def test_without_the_tool_one_message_says_what_to_install(text, message, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setitem(sys.modules, "jaxlib", None)
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("no-such-opt --flag", "`no-such-opt --flag` was not found"),
        ("'unclosed", "is not a command"),
        (shlex.join([sys.executable, "-c", "exit('out of cheese')"]), "it says: out of cheese"),
        (shlex.join([sys.executable, "-c", "exit(3)"]), "ended with status 3"),
        (shlex.join([sys.executable, "-c", "pass"]), "gave no text"),
        (shlex.join([sys.executable, "-c", "print('module {}')"]), "did not print the generic form"),
    ],
)
def test_a_missing_or_failing_tool_has_its_own_message(command, message):
    with pytest.raises(InputError, match=message):
        read(ARITH, command)


def test_bytecode_is_recognised(mlir_opt):
    done = subprocess.run([mlir_opt, "--emit-bytecode"], input=b"module {}", capture_output=True, check=True)
    assert is_bytecode(done.stdout)
    assert not is_bytecode(b"module {}")
