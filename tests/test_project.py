"""The layout, the packaging and the claims of the documentation that a program can check."""

import ast
import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from rewrite_engine.checker import expressions, patterns, rules, stamping
from rewrite_engine.ir import data, types
from rewrite_engine.runtime import operators
from rewrite_engine.syntax import limits

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "rewrite_engine"

# A package imports only from the rows below its own.
ROWS = [
    ["__main__"],
    ["cli"],
    ["api"],
    ["_api"],
    ["analysis"],
    ["verify"],
    ["loader"],
    ["compiler"],
    ["checker"],
    ["syntax"],
    ["engine", "semantics", "formats"],
    ["runtime"],
    ["ir"],
    ["__init__"],
]
ROW_OF = {name: number for number, row in enumerate(ROWS) for name in row}


def imported_packages(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            modules = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            modules = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        yield from (module.split(".")[1] for module in modules if module.startswith("rewrite_engine."))


def test_a_package_imports_only_from_the_rows_below_it():
    upward = [
        f"{path.relative_to(PACKAGE)} imports {imported}"
        for path in PACKAGE.rglob("*.py")
        for own in [path.relative_to(PACKAGE).parts[0].removesuffix(".py")]
        for imported in imported_packages(path)
        if imported != own and ROW_OF.get(imported, len(ROWS)) <= ROW_OF[own]
    ]
    assert upward == []


@pytest.mark.parametrize("package", ["engine", "runtime", "compiler"])
def test_the_core_names_no_particular_op(package):
    dialects = "|".join(path.stem for path in (PACKAGE / "dialects").glob("[!_]*.rules"))
    named = [
        node.value
        for path in (PACKAGE / package).glob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Constant) and re.fullmatch(rf"({dialects})\.\w+", str(node.value))
    ]
    assert named == []


def test_the_documented_limits_are_the_real_ones():
    table = (ROOT / "docs/language.md").read_text("utf-8").partition("## Limits")[2]
    documented = {int(number.replace(",", "")) for number in re.findall(r"\d[\d,]*\d", table)}
    assert documented >= {
        limits.MAX_NESTING,
        rules.MAX_RULE_DEPTH,
        expressions.MAX_EXPRESSION_DEPTH,
        expressions.MAX_RULE_SIZE,
        patterns.MAX_COMMUTATIVE_OPS,
        stamping.MAX_COPIES,
        types.MAX_TYPE_NESTING,
        data.MAX_DATA_NESTING,
        operators.MAX_INTEGER_BITS,
        operators.MAX_LIST_LENGTH,
        operators.MAX_STEPS,
    }


def test_ci_runs_the_test_command_of_the_readme():
    (command,) = re.findall(
        r"^.*pytest.*$", (ROOT / "README.md").read_text("utf-8").partition("## ")[0], re.M
    )
    assert command in (ROOT / ".ci/run").read_text("utf-8").splitlines()


def test_links_between_pages_lead_somewhere():
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    links = [
        (page, link) for page in pages for link in re.findall(r"\]\(([\w./-]+)[#)]", page.read_text("utf-8"))
    ]
    assert links
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []


def test_a_wheel_built_without_a_compiler_works_away_from_the_checkout(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path]
    subprocess.run(
        build, cwd=ROOT, check=True, capture_output=True, env=os.environ | {"CC": "no-such-compiler"}
    )
    assert [path.name.endswith("py3-none-any.whl") for path in tmp_path.glob("*.whl")] == [True]
    shutil.unpack_archive(next(tmp_path.glob("*.whl")), tmp_path / "site", "zip")
    # Without `site`, the checkout of an editable install is not on the path, but the dependencies can be.
    path = [str(tmp_path / "site"), sysconfig.get_path("purelib")]
    script = f"import sys; sys.path[:0] = {path!r}; from rewrite_engine.cli import main; main()"
    arguments = ["apply", "@all", ROOT / "docs/examples/graph.json"]
    done = subprocess.run([sys.executable, "-S", "-c", script, *arguments], cwd=tmp_path, capture_output=True)
    assert [node["op"] for node in json.loads(done.stdout)["nodes"]] == ["load"], done.stderr
