"""Coverage-guided fuzzing of the rule parser. It needs `pip install atheris`.

    python tests/fuzz/fuzz_rules.py -max_total_time=600 -max_len=400

Any text must give syntax trees or located errors. The paragraphs of the project's rule files are the seeds.
"""

import sys
import tempfile
from pathlib import Path

import atheris

ROOT = Path(__file__).parents[2]
sys.path.insert(0, str(ROOT / "tests"))

with atheris.instrument_imports(include=["rewrite_engine"]):
    from support.syntax_trees import PIECES, check_any_text


def parse_bytes(data):
    check_any_text(data.decode(errors="replace"))


def write_seeds(folder):
    files = [*ROOT.glob("rules/**/*.rules"), *ROOT.glob("rewrite_engine/**/*.rules")]
    paragraphs = [paragraph for file in files for paragraph in file.read_bytes().split(b"\n\n")]
    for number, paragraph in enumerate(paragraphs):
        (folder / str(number)).write_bytes(paragraph)


def write_dictionary(file):
    entries = ("".join(f"\\x{byte:02x}" for byte in piece.encode()) for piece in PIECES)
    file.write_text("".join(f'"{entry}"\n' for entry in entries))


def main():
    with tempfile.TemporaryDirectory() as scratch:
        seeds, dictionary = Path(scratch, "seeds"), Path(scratch, "dictionary")
        seeds.mkdir()
        write_seeds(seeds)
        write_dictionary(dictionary)
        atheris.Setup([*sys.argv, f"-dict={dictionary}", str(seeds)], parse_bytes)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
