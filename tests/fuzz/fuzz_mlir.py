"""Coverage-guided fuzzing of the MLIR reader, the attribute decoder and the writer.

pip install atheris
python tests/fuzz/fuzz_mlir.py FOLDER_OF_SMALL_MLIR_FILES -max_total_time=600 -max_len=1500
"""

import sys
from pathlib import Path

import atheris

sys.path.insert(0, str(Path(__file__).parents[1]))

with atheris.instrument_imports(include=["rewrite_engine"]):
    from support.mlir_text import check_any_text


def check(data):
    text = data.decode(errors="replace")
    # Most mutations break an op, so a text that is no program gets a second try as an attribute.
    check_any_text(text) or check_any_text(f'"my.op"() {{a = {text}}} : () -> ()')


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
