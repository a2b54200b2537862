"""How long `verify` takes, in CPU time on one core: python tests/benchmarks/verify_speed.py [RULES...]"""

import statistics
import sys
import time
from collections import Counter

from rewrite_engine.loader.programs import LoadedProgram
from rewrite_engine.verify.verifier import Verifier


def timed(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def main(sources):
    loaded, others = timed(LoadedProgram, sources)
    verifier, results, seconds = Verifier(loaded), [], []
    for index in range(len(loaded.rules)):
        (result, samples), spent = timed(verifier.rule, index)
        together, more = timed(verifier.part_of_set, index, samples)
        results.append(result)
        seconds.append(spent)
        others += more
        for title, one in ((result.title, result), (f"the set, at {result.title}", together)):
            if one.counterexample or (one is result and one.reason):
                print(one.verdict, title, one.reason or f"\n{one.counterexample.text}", flush=True)
    others += sum(timed(verifier.expectation, n)[1] for n in range(len(loaded.program.expectations)))
    print(f"{len(results)} rules: {dict(Counter(result.verdict for result in results))}")
    print(f"{sum(r.graphs for r in results):,} graphs, {sum(r.cases for r in results):,} cases")
    print(f"a rule: median {statistics.median(seconds):.2f} s, mean {statistics.mean(seconds):.2f} s")
    for spent, result in sorted(zip(seconds, results, strict=True), key=lambda pair: -pair[0])[:5]:
        print(f"  {spent:.2f} s  {result.title}")
    print(f"loading, `expect` lines and the set as a whole: {others:.1f} s")
    print(f"{len(results) / (sum(seconds) + others):.1f} rules a second on one core, all included")


if __name__ == "__main__":
    main(sys.argv[1:] or ["@all"])
