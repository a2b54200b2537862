import shutil
from pathlib import Path

import pytest
from support.command import EXAMPLES


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The current folder, with forward.rules, graph.json and neg.rules in it."""
    for name in ("forward.rules", "graph.json"):
        shutil.copy(EXAMPLES / name, tmp_path)
    monkeypatch.chdir(tmp_path)
    Path("neg.rules").write_text(
        "# Twice is not at all.\nrule cancel: neg(neg(x)) => x\nrule unit: mul(x, 1) => x\n"
    )
    return tmp_path
