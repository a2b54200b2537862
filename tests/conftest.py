import importlib.util
import os
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.configuration import set_hypothesis_home_dir

_scratch = tempfile.TemporaryDirectory(prefix="rewrite-engine-tests-")
set_hypothesis_home_dir(Path(_scratch.name) / "hypothesis")
# Tests never touch the user's own cache.
os.environ["REWRITE_ENGINE_CACHE"] = str(Path(_scratch.name) / "cache")

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def needed(found, reason):
    """Users may lack a tool or the corpus; CI may not."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    return found


def mlir_tool(name):
    found = shutil.which(f"{name}-22") or shutil.which(name)
    return needed(found, f"needs {name} 22 on PATH (Debian: mlir-22-tools)")


@pytest.fixture(scope="session")
def corpus():
    folder = os.environ.get("REWRITE_ENGINE_CORPUS")
    return Path(needed(folder, "set REWRITE_ENGINE_CORPUS to a folder of real programs"))


@pytest.fixture(scope="session")
def mlir_opt():
    return mlir_tool("mlir-opt")


@pytest.fixture(scope="session")
def mlir_runner():
    return mlir_tool("mlir-runner")


@pytest.fixture(scope="session")
def jaxlib():
    needed(importlib.util.find_spec("jaxlib"), "needs jaxlib: install the `stablehlo` extra")
