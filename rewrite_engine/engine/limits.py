"""No hang: the watch for plain cycles, and the budget of work."""

from collections import Counter
from collections.abc import Iterable, Sequence

from rewrite_engine.engine.editor import current
from rewrite_engine.ir.diagnostics import Diagnostic, NoFixpointError
from rewrite_engine.ir.graph import Op, producer
from rewrite_engine.runtime.rule_set import RuleInfo

BASE_REWRITES = 500_000
REWRITES_PER_OP = 20
# A visit, a new operand or a loop step costs a small part of a rewrite.
WORK_PER_REWRITE = 10
# Enough for any run whose rewrites stay within a small `--max-rewrites`.
BASE_WORK, WORK_PER_OP = 100_000, 20
# The rules that a spent budget names are those of this many last rewrites.
_RECENT = 1000
# The watch compares this many rewrites after each anchor, and this many ops of each.
_WINDOW, _COMPARED_OPS = 64, 32
# Nearly all chains of rewrites are shorter than this, and need no watch.
WATCHED_DEPTH = 4


class Budget:
    def __init__(self, rules: Sequence[RuleInfo], ops: int, max_rewrites: int | None) -> None:
        self.rules = rules
        self.rewrites = BASE_REWRITES + REWRITES_PER_OP * ops if max_rewrites is None else max_rewrites
        self.work = BASE_WORK + WORK_PER_OP * ops + WORK_PER_REWRITE * self.rewrites
        self.fired: list[int] = []  # the rule of each rewrite
        self._anchors: dict[int, tuple[Op, int]] = {}

    def spent(self, next_rule: int | None) -> NoFixpointError:
        recent = [*self.fired[-_RECENT:], *([] if next_rule is None else [next_rule])]
        return self._failure(
            "budget",
            f"no fixpoint: the budget of work is spent, after {len(self.fired):,} rewrites",
            "the rules that were still firing are:",
            recent,
            "if they do end, raise `--max-rewrites`; `--trace --stop-after 20` shows what they do",
        )

    def watch(self, op: Op, depth: int) -> None:
        """`op` is about to be rewritten, and was itself made by a chain of `depth` rewrites.

        Brent's method: each op is compared with the one that stood at the last power of two.
        """
        anchor_depth = 1 << (depth - 1).bit_length() >> 1
        if depth - anchor_depth <= _WINDOW and anchor_depth in self._anchors:
            anchor, since = self._anchors[anchor_depth]
            if _alike(anchor, op) and current(anchor) is op:
                raise self._failure(
                    "cycle",
                    f"no fixpoint: the rules go round a cycle, back to the same {op.form.name}",
                    "the rules of the cycle are:",
                    self.fired[since:],
                    "guard or remove one of them; `rewrite-engine check` shows a term that loops",
                )
        if not depth & (depth - 1):
            self._anchors[depth] = (op, len(self.fired))

    def _failure(
        self, reason: str, message: str, heading: str, fired: Iterable[int], remedy: str
    ) -> NoFixpointError:
        rules = [self.rules[index] for index in Counter(fired)]
        lines = dict.fromkeys(
            f"  {rule.title}" + ("" if rule.name == rule.location else f", at {rule.location}")
            for rule in rules
        )
        names = tuple(dict.fromkeys(rule.name for rule in rules))
        return NoFixpointError(reason, names, Diagnostic(message, help="\n".join([heading, *lines, remedy])))


def _alike(first: Op, second: Op) -> bool:
    pairs = [(first, second)]
    for old, new in pairs:
        if old.form.meaning != new.form.meaning or old.form.result_types != new.form.result_types:
            return False
        if len(old.operands) != len(new.operands) or len(pairs) > _COMPARED_OPS:
            return False
        for before, after in zip(old.operands, new.operands, strict=True):
            if before is not after:
                gone, made = producer(before), producer(after)
                if gone is None or made is None or gone.block is not None:
                    return False
                pairs.append((gone, made))
    return True
