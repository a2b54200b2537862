"""The prelude's short names. The list is fixed, so that a new dialect never changes an old file."""

PRELUDE = {
    "const": "arith.constant",
    "constant": "arith.constant",
    "shape_of": "shape.shape_of",
    **{name: f"tensor.{name}" for name in ("extract", "insert", "from_elements", "dim")},
    **{name: f"memref.{name}" for name in ("load", "store", "alloc", "dealloc")},
    **{name: f"bufferization.{name}" for name in ("to_tensor", "to_buffer")},
    **{name: f"stablehlo.{name}" for name in ("tuple", "get_tuple_element")},
}

SHORT_NAMES = {full: short for short, full in reversed(PRELUDE.items())}
