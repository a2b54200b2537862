"""The `rewrite-engine` command. All printing happens in this package."""

import gc
import sys
from typing import NoReturn

INTERRUPTED = 130  # as a shell reports SIGINT


def main() -> NoReturn:
    gc.disable()  # imports make no garbage, and neither does `apply`; other commands turn it on again
    try:
        from rewrite_engine.cli.dispatch import run

        status = run(sys.argv[1:])
    except KeyboardInterrupt:
        status = INTERRUPTED
    # A graph is full of cycles, so only the collector could take it apart on the way out.
    gc.freeze()
    sys.exit(status)
