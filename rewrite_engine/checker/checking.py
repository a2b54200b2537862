"""Checks a run's files in order: definitions, declarations, then rules and expectations."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from graphlib import CycleError, TopologicalSorter
from typing import NoReturn

from rewrite_engine.checker.declarations import check_declaration, check_meaning, ops_in, with_implied_effects
from rewrite_engine.checker.kinds import check_kind, map_kinds
from rewrite_engine.checker.program import Declaration, Expectation, Program, Term
from rewrite_engine.checker.rules import check_rule, check_terms
from rewrite_engine.checker.scope import Mistake, ParsedFile, Scope, descend_syntax
from rewrite_engine.ir.attributes import AttributeKind
from rewrite_engine.ir.declarations import Declarations, Dialect, Signature, dialect_of
from rewrite_engine.ir.diagnostics import Diagnostic, InputError
from rewrite_engine.ir.phrases import did_you_mean
from rewrite_engine.syntax import tree


def check_program(
    files: Sequence[ParsedFile], bundled: Declarations, syntax_errors: Sequence[Diagnostic] = ()
) -> Program:
    """Raises InputError with every mistake, those of syntax included."""
    return _ProgramChecker(files, bundled, list(syntax_errors)).check()


def check_term(term: tree.Term, declarations: Declarations, dialects: Sequence[str]) -> Term:
    scope = Scope(ParsedFile(term.span.source.name, ()), declarations, [])
    scope.dialects = list(dialects)
    try:
        return check_terms([term], scope)[0]
    except Mistake as mistake:
        raise InputError([mistake.diagnostic]) from None


def _not_compiled(name: str) -> NoReturn:
    raise AssertionError(f"the checker reads only the signature of {name}")


def _called_by(definition: tree.Def) -> list[str]:
    calls = [node for node in descend_syntax(definition) if isinstance(node, tree.Call) and not node.quoted]
    return sorted({call.callee.name for call in calls} - {name.name for name in definition.parameters})


class _ProgramChecker:
    def __init__(
        self, files: Sequence[ParsedFile], bundled: Declarations, diagnostics: list[Diagnostic]
    ) -> None:
        self.diagnostics = diagnostics
        self.program = Program([], [], {}, {}, [], [])
        self.signatures: dict[str, Signature] = {}
        self.declarations = bundled.with_user(
            Dialect(self.signatures, self.program.constant_ops, _not_compiled)
        )
        self.scopes: dict[ParsedFile, Scope] = {}
        self.statements = [pair for file in files for pair in self._in_load_order(file)]

    def _in_load_order(self, file: ParsedFile) -> Iterator[tuple[tree.Statement, Scope]]:
        if file not in self.scopes:
            scope = self.scopes[file] = Scope(file, self.declarations, self.diagnostics)
            for statement in file.statements:
                for imported in file.imports[statement.path] if isinstance(statement, tree.Import) else ():
                    yield from self._in_load_order(imported)
                yield statement, scope

    @contextmanager
    def _recording(self) -> Iterator[None]:
        try:
            yield
        except Mistake as mistake:
            self.diagnostics.append(mistake.diagnostic)

    def check(self) -> Program:
        for scope in self.scopes.values():
            self._collect_definitions(scope)
        if not self._has_recursion():
            self._declare_ops()
            self._check_rules()
        order = {scope.file.name: position for position, scope in enumerate(self.scopes.values())}
        found = sorted(
            dict.fromkeys(self.diagnostics),
            key=lambda item: (order.get(item.span.source.name, 0), item.span.start) if item.span else (-1, 0),
        )
        errors = [item for item in found if item.severity == "error"]
        if errors:
            raise InputError(errors)
        self.program.warnings = found
        return self.program

    def _collect_definitions(self, scope: Scope) -> None:
        """A file's own come before those that it imports."""
        own: set[tuple[type, str]] = set()
        for file in scope.file.with_imports():
            for statement in file.statements:
                if isinstance(statement, tree.Def):
                    scope.defs.setdefault(statement.name.name, (statement, self.scopes[file]))
                elif isinstance(statement, tree.KindDeclaration):
                    scope.kinds.setdefault(statement.name.name, (statement.kind, self.scopes[file]))
                else:
                    continue
                if file is scope.file and (type(statement), statement.name.name) in own:
                    self.diagnostics.append(
                        Diagnostic(f"`{statement.name.name}` is defined twice", statement.name.span)
                    )
                own.add((type(statement), statement.name.name))

    def _has_recursion(self) -> bool:
        """Reports it too. A name in a `def` means what it does in that `def`'s own file."""
        calls = {
            (name, scope): [
                (called, scope.defs[called][1]) for called in _called_by(found) if called in scope.defs
            ]
            for scope in self.scopes.values()
            for name, (found, home) in scope.defs.items()
            if home is scope
        }
        try:
            TopologicalSorter(calls).prepare()
        except CycleError as cycle:
            path = cycle.args[1][::-1]
            message = f"a `def` cannot call itself: {' calls '.join(name for name, _ in path)}"
            name, scope = path[0]
            self.diagnostics.append(Diagnostic(message, scope.defs[name][0].name.span))
            return True
        return False

    def _declare_ops(self) -> None:
        meanings = {}
        for statement, scope in self.statements:
            if isinstance(statement, tree.OpDeclaration):
                with self._recording():
                    declaration = check_declaration(statement, scope)
                    for name in statement.names:
                        self._add(name.name, declaration, name)
                        meanings[name.name] = (statement, scope)
        for statement, scope in self.statements:
            with self._recording():
                if isinstance(statement, tree.DialectDeclaration):
                    self._declare_dialect(statement, scope)
                elif isinstance(statement, tree.KindDeclaration):
                    check_kind(statement.kind, scope)
        self._add_meanings(
            {name: pair for name, pair in meanings.items() if "means" in self.signatures[name].traits}
        )

    def _add(self, name: str, declaration: Declaration, place: tree.Name | None) -> None:
        earlier = self.signatures.get(name)
        if earlier is not None and place is not None and earlier.text != declaration.signature.text:
            raise Mistake(
                f"`{name}` is declared twice", place.span, f"the other declaration is at {earlier.location}"
            )
        self.signatures[name] = signature = declaration.signature._replace(name=name)
        self.program.declarations[name] = declaration._replace(signature=signature)
        if "constant" in signature.traits:
            self.program.constant_ops.setdefault(dialect_of(name), name)

    def _add_meanings(self, meanings: dict[str, tuple[tree.OpDeclaration, Scope]]) -> None:
        declared = self.program.declarations
        for name, (statement, scope) in meanings.items():
            with self._recording():
                declared[name] = declared[name]._replace(
                    means=check_meaning(statement, declared[name], scope)
                )
        built = {
            name: [op.name for op in ops_in(declared[name].means) if op.name in meanings] for name in meanings
        }
        try:
            for name in TopologicalSorter(built).static_order():
                signature = with_implied_effects(declared[name], meanings[name][1])
                self._add(name, declared[name]._replace(signature=signature), None)
        except CycleError as cycle:
            path = cycle.args[1][::-1]
            message = f"an op cannot mean itself: {' means '.join(path)}"
            self.diagnostics.append(Diagnostic(message, meanings[path[0]][0].names[0].span))

    def _declare_dialect(self, node: tree.DialectDeclaration, scope: Scope) -> None:
        name = node.name.name
        if node.constant is not None:
            self.program.constant_ops["" if name == "prelude" else name] = node.constant.name
        if node.shares is None:
            return
        source = node.shares.name
        swaps = {check_kind(old, scope): check_kind(new, scope) for old, new in node.encodings}

        def encoded(kind: AttributeKind) -> AttributeKind:
            template = kind.template and kind.template.replace(f"#{source}", f"#{name}")
            return swaps.get(kind, kind._replace(template=template))

        for signature in self._ops_of(node.shares):
            full = f"{name}.{signature.name.partition('.')[2]}"
            if full not in self.signatures:
                attributes = {key: map_kinds(spec, encoded) for key, spec in signature.attributes.items()}
                shared = Declaration(
                    signature._replace(attributes=attributes), (), (), (), None, signature.name
                )
                self._add(full, shared, None)

    def _ops_of(self, dialect: tree.Name) -> list[Signature]:
        found = self.declarations.of_dialect(dialect.name)
        if not found:
            known = {*self.declarations.bundled_names, *map(dialect_of, self.signatures)} - {""}
            advice = did_you_mean(dialect.name, known) or f"the dialects are: {', '.join(sorted(known))}"
            raise Mistake(f"no op of a dialect `{dialect.name}` is declared", dialect.span, advice)
        return found

    def _check_rules(self) -> None:
        rules = [
            (statement, scope) for statement, scope in self.statements if isinstance(statement, tree.Rule)
        ]
        files_with = Counter(
            name for name, _ in {(rule.name.name, scope) for rule, scope in rules if rule.name}
        )
        named: set[tuple[str, Scope]] = set()
        for statement, scope in self.statements:
            with self._recording():
                if isinstance(statement, tree.Use):
                    for dialect in statement.dialects:
                        self.program.short_names += [signature.name for signature in self._ops_of(dialect)]
                elif isinstance(statement, tree.Expect):
                    before, *after = check_terms(
                        [term for term in (statement.before, statement.after) if term], scope
                    )
                    files = frozenset(file.name for file in scope.file.with_imports())
                    self.program.expectations.append(
                        Expectation(statement.span, before, next(iter(after), None), files)
                    )
                elif isinstance(statement, tree.Rule):
                    name = statement.name.name if statement.name else str(statement.span.line)
                    if statement.name and (name, scope) in named:
                        raise Mistake(f"this file already has a rule `{name}`", statement.name.span)
                    named.add((name, scope))
                    name = name if files_with[name] == 1 else f"{scope.file.name}:{name}"
                    self.program.rules += check_rule(statement, name, scope)
