import subprocess
import sys

import pytest
from benchmarks import mutation

from rewrite_engine.ir.diagnostics import Source
from rewrite_engine.loader.programs import LoadedProgram
from rewrite_engine.verify.running import verify_rules

RULES = """use arith
f(x, unit) => x for f, unit in [(addi, 0), (muli, 1), (ori, 0), (xori, 0), (subi, 0), (shli, 0)]"""


def verify(text=RULES, **options):
    return verify_rules([Source("my.rules", text)], cases=20, **options)


@pytest.mark.parametrize("text", [RULES, RULES + "\nandi(x, 1) => x"])
def test_results_depend_on_the_seed_and_not_on_the_workers(text):
    alone = verify(text, jobs=1)
    assert verify(text, jobs=2) == alone
    assert verify(text, jobs=1, seed=1) != alone


def test_progress_counts_to_its_total():
    told = []
    verify(jobs=1, on_progress=lambda *progress: told.append(progress))
    assert [(done, total) for done, total, _ in told] == [(n, 12) for n in range(1, 13)]


def test_an_interrupt_ends_the_workers(monkeypatch):
    started, start = [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda *a, **k: started.append(start(*a, **k)) or started[-1])

    def interrupt(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        verify(jobs=2, on_progress=interrupt)
    assert [worker.returncode is not None for worker in started] == [True, True]


def test_a_script_without_a_main_guard_is_silent_and_leaves_no_files(tmp_path):
    (tmp_path / "my.rules").write_text(RULES + "\nandi(x, 1) => x")
    (tmp_path / "script.py").write_text(
        "from rewrite_engine.verify.running import verify_rules\n"
        "print([verify_rules(['my.rules'], cases=20, jobs=jobs).verdict for jobs in (1, 2)])"
    )
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("['refuted', 'refuted']\n", "")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["my.rules", "script.py"]


def test_the_pytest_recipe_makes_a_test_of_each_rule_and_expect_line(tmp_path):
    (tmp_path / "my.rules").write_text(
        "rule right: neg(neg(x)) => x\nrule wrong: add(x, 0) => x\nrule unknown: f(f(x)) => x\n"
        "expect neg(neg(x: i8)) => x"
    )
    (tmp_path / "test_mine.py").write_text(
        "from rewrite_engine.verify.pytest_support import rule_tests\n"
        "test_rules = rule_tests('my.rules', cases=40)"
    )
    done = subprocess.run([sys.executable, "-m", "pytest"], cwd=tmp_path, capture_output=True, text=True)
    assert "2 failed, 2 passed" in done.stdout
    assert "wrong is refuted" in done.stdout
    assert "unknown is inconclusive" in done.stdout


def test_mutants_of_bundled_rules_are_refuted():
    loaded = LoadedProgram(["@arith"])
    outcomes = [mutation.outcome(loaded, mutant) for mutant in mutation.sample(loaded, 12, seed=0)]
    assert "missed" not in outcomes
    assert outcomes.count("refuted") >= 6
