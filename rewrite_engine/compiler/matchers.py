"""Compiles the rules of one root op into one module, whose function `match` tries them all."""

from collections.abc import Callable, Iterable, Sequence

from rewrite_engine.checker.program import Apply, Build, Literal, OpPattern, Rule, descend
from rewrite_engine.compiler.bodies import Body
from rewrite_engine.compiler.conditions import Condition, Way, ways_to_match
from rewrite_engine.compiler.decision_tree import Branch, DecisionTree
from rewrite_engine.compiler.module import Module, comment, indented
from rewrite_engine.compiler.places import Places
from rewrite_engine.ir.declarations import Declarations
from rewrite_engine.runtime.rule_set import Maker

Render = Callable[[str], str]


def by_root(rules: Sequence[Rule]) -> dict[str, list[tuple[int, Rule]]]:
    """Each root's rules with their indices, in the order to try them: by priority, then as loaded."""
    roots: dict[str, list[tuple[int, Rule]]] = {}
    for index, rule in sorted(enumerate(rules), key=lambda numbered: -numbered[1].priority):
        roots.setdefault(rule.root.name, []).append((index, rule))
    return roots


def named_ops(rules: Iterable[Rule]) -> frozenset[str]:
    """Every op that a rule matches, builds or asks about."""
    names = set()
    for part in descend(tuple((rule.pattern, rule.clauses, rule.result) for rule in rules)):
        if isinstance(part, OpPattern | Build):
            names.add(part.name)
        elif isinstance(part, Apply) and part.function == "is" and isinstance(part.arguments[1], Literal):
            names.add(part.arguments[1].value)
    return frozenset(names)


def matcher_source(rules: Sequence[tuple[int, Rule]], declarations: Declarations) -> str:
    module, places = Module(), Places()
    branches: list[Branch] = []
    for index, rule in rules:
        ways = ways_to_match(rule.pattern, places, module, declarations)
        body = Body(rule, index, ways[0], module, declarations)
        if body.forwarded is not None:
            branches += [Branch(way.conditions, _forwarding(body, way)) for way in ways]
            continue
        module.define(body.lines())
        vetoed = body.may_rebuild and len(ways) > 1
        if vetoed:
            module.define(_veto(body, ways, places))
        branches += [
            Branch(way.conditions, _calling(body, way, number if vetoed else None))
            for number, way in enumerate(ways)
            if not body.restates_root(way, places)
        ]
    tests = DecisionTree(places).lines(branches, set())
    module.define(["def match(op, run):", *indented([*tests, "return None"])])
    module.define(
        [f"OPERANDS = {module.literal(_operand_makers(rules[0][1], branches, places, declarations))}"]
    )
    return module.source()


def _operand_makers(
    rule: Rule, branches: Sequence[Branch], places: Places, declarations: Declarations
) -> tuple[tuple[Maker, ...], ...] | None:
    """For a root with two operands, what must make them if they are different values: one pair for each way.

    Most ops fit no pair, and the scheduler can tell that in much less time than a call of `match` takes.
    """
    signature = declarations.get(rule.root.name)
    if signature is None or [slot.count_ for slot in signature.operands] != ["one", "one"]:
        return None
    operands = [places.operand(0), places.operand(1)]

    def maker(condition: Condition | None) -> Maker:
        return None if condition is None else condition.case if isinstance(condition.case, str) else True

    needs_one_value = " is ".join(sorted(operands))
    pairs = [
        tuple(maker(branch.on(operand)) for operand in operands)
        for branch in branches
        if all(condition.source != needs_one_value for condition in branch.conditions)
    ]
    return tuple(dict.fromkeys(pairs))


def call_source(body: Body, way: Way, render: Render) -> str:
    arguments = [render(way.bindings[name][0]) for name in body.parameters]
    return f"{body.name}({', '.join(['op', 'run', *arguments])})"


def _calling(body: Body, way: Way, number: int | None) -> Callable[[Render], tuple[str, str]]:
    veto = "" if number is None else f" and not another_way_rebuilds_{body.index}(op, run, {number})"
    return lambda render: (f"(found := {call_source(body, way, render)}){veto}", "return found")


def _forwarding(body: Body, way: Way) -> Callable[[Render], tuple[str, str]]:
    def leaf(render: Render) -> tuple[str, str]:
        source = way.bindings[body.forwarded or ""][0]
        first, value = render(source), render(source)
        test = f"({first}.type is op.type or {value}.type is None or op.type is None)"
        return test, f"return {body.index}, ({value},), ()  {comment(body.rule.title)}"

    return leaf


def _veto(body: Body, ways: Sequence[Way], places: Places) -> list[str]:
    """If any way of matching would rebuild the op that is there, the rule does not apply to it."""
    lines = []
    for number, way in enumerate(ways):
        defined: set[str] = set()
        tests = [places.render(condition.source, defined) for condition in way.conditions]
        call = call_source(body, way, lambda source: places.render(source, defined))  # noqa: B023
        lines += [
            f"if {' and '.join([f'way != {number}', *tests])} and {call} is UNCHANGED:",
            "    return True",
        ]
    return [f"def another_way_rebuilds_{body.index}(op, run, way):", *indented([*lines, "return False"])]
