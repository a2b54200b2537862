"""Each bundled rule and `expect` line is a test. CI gives the rules all their graphs."""

import os

from rewrite_engine.verify.pytest_support import rule_tests

test_bundled = rule_tests("@all", "@fast_math", cases=None if os.environ.get("CI") else 20)
