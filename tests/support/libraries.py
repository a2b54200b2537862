"""Runs the bundled libraries on MLIR text."""

import os
from functools import cache

from rewrite_engine import api

# Random tests are this many times as large. The default keeps the suite quick.
SCALE = int(os.environ.get("REWRITE_ENGINE_TEST_SCALE", "1"))

bundled = cache(api.load_rules)


def simplified(text, *libraries):
    return api.apply(bundled(*libraries), api.parse_graph(text), in_place=True)
