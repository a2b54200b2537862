"""Holds the language reference to the code."""

import re
from pathlib import Path

from rewrite_engine.ir.diagnostics import Source
from rewrite_engine.runtime.functions import FUNCTIONS
from rewrite_engine.syntax.parser import parse_file

REFERENCE = (Path(__file__).parents[2] / "docs" / "language.md").read_text(encoding="utf-8")


def test_the_tables_list_exactly_the_built_in_functions():
    section = REFERENCE.partition("\n## Functions")[2].partition("\n## ")[0]
    first_cells = " ".join(re.findall(r"^\| (`.*?) \|", section, re.MULTILINE))
    assert set(re.findall(r"(?:^| )`(\w+)", first_cells)) == set(FUNCTIONS)


def test_the_message_shown_is_the_real_one():
    _, (diagnostic,) = parse_file(Source("mine.rules", "use arith\naddi(x, 0) -> x"))
    assert f"```text\n{diagnostic}\n```" in REFERENCE
