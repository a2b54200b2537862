"""XLA and MHLO's simplifier, through jaxlib. Import this only in a test that has the `jaxlib` fixture."""

import jax
import jax.extend
import numpy as np
from jax.interpreters.mlir import make_ir_context
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import mhlo, stablehlo
from jaxlib.mlir.passmanager import PassManager
from jaxlib.xla_client import CompileOptions

mhlo.register_mhlo_passes()
stablehlo.register_stablehlo_passes()

MHLO_PIPELINE = "stablehlo-legalize-to-hlo,canonicalize,cse,canonicalize,cse,hlo-legalize-to-stablehlo"
CONTEXT = make_ir_context()
CONTEXT.allow_unregistered_dialects = True


def generic_form(text, passes=None):
    """The verified module, after the passes if there are any."""
    with CONTEXT:
        module = ir.Module.parse(text)
        if passes:
            PassManager.parse(f"builtin.module({passes})").run(module.operation)
        return module.operation.get_asm(print_generic_op_form=True)


def is_accepted(text):
    try:
        generic_form(text)
    except ir.MLIRError:
        return False
    return True


def with_static_shapes(text, arguments):
    """A module exported with symbolic sizes, made fit for these `f32` arguments."""
    types = ",".join(f"tensor<{''.join(f'{n}x' for n in argument.shape)}f32>" for argument in arguments)
    refine = f"stablehlo-refine-arguments{{types='{types}'}},stablehlo-refine-shapes"
    return generic_form(
        text, f"{refine},func.func(stablehlo-canonicalize-dynamism,stablehlo-check-shape-assertions)"
    )


def run_xla(text, *arguments):
    backend = jax.extend.backend.get_backend("cpu")
    program = backend.compile_and_load(text, backend.devices()[:1], CompileOptions())
    return [np.asarray(result) for result in program.execute([jax.device_put(item) for item in arguments])]
