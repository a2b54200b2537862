"""Runs the examples of README.md and docs/, each page in a folder of its own with a copy of docs/examples.

- A block whose fence says `title="NAME"`, or whose first line is a comment of just a file name, is that file.
- A `rules` block must load.
- A `console` block runs each `$ ` command in a shell, and compares all that it prints. `...` stands for any
  text, and times may differ. A command must succeed, unless its output is shown.
- The `python` blocks of a page run in turn in one process. Where a `text` block has the title `output`, it is
  what the Python block before it prints.
"""

import ast
import re
import shlex
import shutil
import subprocess
import sys
import textwrap
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import pytest
from support.command import COMMAND, EXAMPLES, TIMEOUT_SECONDS, environment

from rewrite_engine import api

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^( *)```(\w*)([^\n]*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
RUNNABLE = ("rules", "console", "python")
NEEDS = {"jaxlib": r"\bjax\b", "mlir_opt": r"mlir-opt|func\.func @"}

# Takes one block to a line, and answers with what it printed.
PYTHON_SESSION = """
import ast, contextlib, io, sys
namespace = {"__name__": "__main__"}
for line in sys.stdin:
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(ast.literal_eval(line), namespace)
    print(ascii(printed.getvalue()), flush=True)
"""


class Block(NamedTuple):
    language: str
    name: str | None
    text: str
    line: int


def blocks_of(page):
    for found in FENCE.finditer(page):
        text = textwrap.dedent(found[4])
        name = re.search(r'title="(.+?)"', found[3]) or re.match(r"(?:#|//) ([\w./-]+\.\w+)\n", text)
        yield Block(found[2], name and name[1], text, page.count("\n", 0, found.start()) + 1)


def matches(shown, printed):
    def tidy(text):
        return (
            re.sub(r"\d+\.\d+ s\b", "TIME", re.sub(r" +$", "", text, flags=re.MULTILINE)).strip("\n") + "\n"
        )

    parts = re.split(r"^ *\.\.\.\n|\.\.\.", tidy(shown), flags=re.MULTILINE)
    return re.fullmatch(".*".join(map(re.escape, parts)), tidy(printed), re.DOTALL)


def run_console(text):
    tools = {"rewrite-engine": shlex.join(COMMAND), "python": shlex.quote(sys.executable)}
    functions = "".join(f'{name}() {{ {command} "$@"; }}\n' for name, command in tools.items())
    commands = re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE)
    assert commands, "a console block has no `$ ` command"
    for command, shown in commands:
        done = subprocess.run(
            ["bash", "-c", functions + command],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            env=environment(),
            timeout=TIMEOUT_SECONDS,
        )
        assert matches(shown, done.stdout) if shown.strip() else done.returncode == 0, (
            f"$ {command}\n{done.stdout}"
        )


@contextmanager
def python_session():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", PYTHON_SESSION], env=environment(), **pipes) as process:

        def run(code):
            print(ascii(code), file=process.stdin, flush=True)
            answer = process.stdout.readline()
            assert answer, "the Python block failed"
            return ast.literal_eval(answer)

        yield run


def run_page(name, blocks):
    printed = None
    with python_session() as run_python:
        for block in blocks:
            try:
                if block.name == "output":
                    assert matches(block.text, printed), printed
                elif block.name:
                    Path(block.name).parent.mkdir(parents=True, exist_ok=True)
                    Path(block.name).write_text(block.text, "utf-8")
                if block.language == "rules":
                    api.load_rules(block.name or api.Source(name, block.text))
                elif block.language == "console":
                    run_console(block.text)
                elif block.language == "python":
                    printed = run_python(block.text)
            except (AssertionError, api.InputError) as error:
                error.add_note(f"in the block at {name}:{block.line}")
                raise


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    for place in (tmp_path, tmp_path / "docs" / "examples"):
        shutil.copytree(EXAMPLES, place, dirs_exist_ok=True)
    shutil.copytree(ROOT / "rules", tmp_path / "rules")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, request):
    blocks = list(blocks_of(page.read_text("utf-8")))
    used = "".join(block.text for block in blocks if block.language in RUNNABLE or block.name)
    for fixture, sign in NEEDS.items():
        if re.search(sign, used):
            request.getfixturevalue(fixture)
    run_page(page.name, blocks)


@pytest.mark.parametrize(
    "page",
    [
        "```rules\nneg(x) => y\n```",
        "```console\n$ echo one\ntwo\n```",
        "```console\n$ echo one; echo two\n...\none\n```",
        "```console\n$ false\n```",
        "```python\nassert False\n```",
        '```python\nprint(1)\n```\n```text title="output"\n2\n```',
    ],
)
def test_a_wrong_example_is_caught(page):
    with pytest.raises((AssertionError, api.InputError)):
        run_page("page.md", blocks_of(page))
