"""Compiles the scheduler's inner loop with mypyc when a wheel is built.

The source is the same either way. Without a working C compiler, in an editable install, or with
REWRITE_ENGINE_PURE set, the wheel is pure Python.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# Compiled code checks its annotations when it runs, so nothing that handles a user's raw input is here.
MODULES = [
    "ir/graph",
    "ir/copying",
    "runtime/staged",
    "engine/editor",
    "engine/limits",
    "engine/merging",
    "engine/survey",
    "engine/sweep",
]

SETUP = f"""
from mypyc.build import mypycify
from setuptools import setup

files = [f"rewrite_engine/{{module}}.py" for module in {MODULES}]
extensions = mypycify(["--follow-imports=silent", "--ignore-missing-imports", *files], debug_level="0",
                      group_name="rewrite_engine.native")
setup(name="native", packages=[], ext_modules=extensions, script_args=["build_ext", "--build-lib", "native"])
"""


class CompileInnerLoop(BuildHookInterface):
    def initialize(self, version, build_data):
        if version == "editable" or os.environ.get("REWRITE_ENGINE_PURE"):
            return
        self.scratch = tempfile.TemporaryDirectory()
        folder = Path(self.scratch.name)
        shutil.copytree(Path(self.root, "rewrite_engine"), folder / "rewrite_engine")
        done = subprocess.run([sys.executable, "-c", SETUP], cwd=folder, capture_output=True, text=True)
        if done.returncode:
            self.app.display_warning(
                f"mypyc failed, so this wheel is pure Python:\n{done.stdout}{done.stderr}"
            )
            return
        build_data.update(pure_python=False, infer_tag=True)
        for path in (folder / "native").rglob("*.*"):
            build_data["force_include"][str(path)] = path.relative_to(folder / "native").as_posix()
