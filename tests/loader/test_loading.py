import subprocess
import sys
from pathlib import Path

import pytest

from rewrite_engine.engine.scheduler import apply_rules
from rewrite_engine.ir.diagnostics import InputError
from rewrite_engine.loader import building, cache
from rewrite_engine.loader.loading import load_rules
from rewrite_engine.loader.programs import LoadedProgram
from rewrite_engine.loader.terms import build_term


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("REWRITE_ENGINE_CACHE", str(tmp_path / "cache"))
    Path("lib").mkdir()
    Path("main.rules").write_text('rule first: f(x) => x\nimport "lib/b.rules"\nrule last: h(x) => x')
    Path("lib/a.rules").write_text("rule from_a: g(x) => x")
    Path("lib/b.rules").write_text('import "a.rules"\nrule from_b: g(x, x) => x')


def names(*sources, **selection):
    return [rule.name for rule in load_rules(sources, **selection).rules]


def forbid_compiling(monkeypatch):
    monkeypatch.setattr(building, "check_files", lambda *_, **__: pytest.fail("the cache was not used"))


def test_an_import_loads_in_its_place_and_only_once():
    assert names("main.rules", "lib/a.rules", "./main.rules") == ["first", "from_a", "from_b", "last"]


@pytest.mark.parametrize("source", ["lib", "lib/*.rules", "**/[ab].rules", Path("lib")])
def test_folders_and_globs(source):
    assert names(source) == ["from_a", "from_b"]


def test_a_name_that_two_files_use_gets_its_file():
    Path("other.rules").write_text("rule from_a: k(x) => x\nk(x, x) => x")
    assert names("lib/a.rules", "other.rules") == [
        "lib/a.rules:from_a",
        "other.rules:from_a",
        "other.rules:2",
    ]


def test_only_and_skip():
    assert names("main.rules", only=["f*"], skip=["*_a"]) == ["first", "from_b"]
    with pytest.raises(InputError, match="no rule is named `frist`"):
        names("main.rules", only=["frist"])


def test_every_missing_source_is_reported():
    with pytest.raises(InputError) as raised:
        names("absent.rules", "@absent", "absent/*.rules")
    assert [found.message for found in raised.value.diagnostics] == [
        "cannot read absent.rules: No such file or directory",
        "there are no bundled rules `@absent`",
        "there are no rule files in absent/*.rules",
    ]


def test_a_second_load_comes_from_the_cache(monkeypatch):
    first = names("main.rules")
    forbid_compiling(monkeypatch)
    assert names("main.rules") == first


def test_editing_an_imported_file_is_noticed():
    names("main.rules")
    Path("lib/a.rules").write_text("rule from_z: g(x) => x")
    assert "from_z" in names("main.rules")


def test_another_engine_does_not_use_the_entries(monkeypatch):
    cache.Entry(["key"]).write("value")
    assert cache.Entry(["key"]).read() == "value"
    monkeypatch.setattr(cache, "_engine_digest", lambda: b"another")
    assert cache.Entry(["key"]).read() is None


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-9], lambda data: data[:-9] + bytes(9), lambda data: data * 2],
)
def test_a_damaged_cache_only_costs_time(damage):
    first = names("main.rules")
    for path in Path("cache").iterdir():
        path.write_bytes(damage(path.read_bytes()))
    assert names("main.rules") == first


def test_a_cache_that_cannot_be_written_only_costs_time(monkeypatch):
    monkeypatch.setenv("REWRITE_ENGINE_CACHE", "main.rules/not a folder")
    assert names("main.rules") == names("main.rules") == ["first", "from_a", "from_b", "last"]


def test_apply_and_verify_load_the_same_bundled_rules():
    loaded = LoadedProgram(["@all", "@fast_math"])
    assert load_rules(["@all", "@fast_math"]).rules == loaded.compile(loaded.rules).rules


@pytest.mark.parametrize(("source", "op"), [("@stablehlo", "stablehlo.add"), ("@all", "add")])
def test_short_names_in_a_term_never_hide_a_prelude_op_that_has_rules(source, op):
    assert build_term("add(x, y)", load_rules([source])).entry.ops[0].form.name == op


def test_a_roots_code_follows_an_edit_of_an_import():
    for text, wanted in [("g(x) => first()", "first"), ("g(x) => second()", "second")]:
        Path("lib/a.rules").write_text(text)
        rules = load_rules(["main.rules"])
        graph = build_term("g(x)", rules)
        apply_rules(graph, rules)
        assert graph.entry.ops[0].form.name == wanted


def load_in_a_new_process(statement):
    script = "import sys; from rewrite_engine.loader.loading import load_rules; load_rules(['own.rules']);"
    return subprocess.Popen([sys.executable, "-c", script + statement], stdout=subprocess.PIPE, text=True)


def test_a_warm_load_imports_no_large_library():
    Path("own.rules").write_text("arith.addi(x, 0) => x")
    large = "{'pyparsing', 'networkx', 'hypothesis', 'numpy', 'rich'}"
    seen = [
        load_in_a_new_process(f"print(sorted({large} & set(sys.modules)))").communicate()[0] for _ in range(2)
    ]
    assert seen[1] == "[]\n" != seen[0]


def test_editing_ones_own_file_leaves_the_bundled_dialects_compiled():
    written = []
    for rule in ("arith.addi(x, 0) => x", "arith.muli(x, 1) => x"):
        Path("own.rules").write_text(rule)
        assert load_in_a_new_process("print('loaded')").communicate()[0] == "loaded\n"
        written.append({path: path.stat().st_mtime_ns for path in Path("cache").iterdir()})
    assert written[0].items() <= written[1].items()
    assert len(written[1]) - len(written[0]) == 2  # the file's syntax tree, and its compiled rules


def test_runs_may_share_a_cold_cache():
    Path("own.rules").write_text("arith.addi(x, 0) => x")
    runs = [load_in_a_new_process("print('loaded')") for _ in range(3)]
    assert [run.communicate()[0] for run in runs] == ["loaded\n"] * 3


def test_a_def_that_hides_an_imported_one_is_not_recursive(tmp_path):
    (tmp_path / "base.rules").write_text("def inner(x) = neg(x)\ndef outer(x) = inner(x)")
    (tmp_path / "main.rules").write_text('import "base.rules"\ndef inner(x) = outer(x)\nf(x) => inner(x)')
    assert load_rules([tmp_path / "main.rules"]).named == {"f", "neg"}
