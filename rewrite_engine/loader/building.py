"""From rule files to code: parse, check, compile. Only a miss in the cache imports this module."""

import marshal
import pickle
import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from types import CodeType

from rewrite_engine.checker.checking import check_program
from rewrite_engine.checker.program import Program, Rule
from rewrite_engine.checker.scope import ParsedFile
from rewrite_engine.compiler.declarations import declaration_source
from rewrite_engine.compiler.matchers import by_root, matcher_source, named_ops
from rewrite_engine.compiler.module import compile_source
from rewrite_engine.ir.declarations import Declarations, dialect_of
from rewrite_engine.ir.diagnostics import Diagnostic, InputError, Source, input_error
from rewrite_engine.ir.phrases import did_you_mean
from rewrite_engine.loader.cache import Entry
from rewrite_engine.loader.compiled import CompiledDialect, Import, RuleSummary
from rewrite_engine.loader.sources import RuleFile, find_import
from rewrite_engine.runtime.rule_set import RuleInfo
from rewrite_engine.syntax import tree
from rewrite_engine.syntax.limits import room_to_recurse

# A statement `expect`, as the bundled files lay it out.
_EXPECT = re.compile(r"^expect .*(?:\n(?: |=>).*)*", re.MULTILINE)


def check_files(
    files: Sequence[RuleFile], bundled: Declarations, is_for_apply: bool = False
) -> tuple[Program, list[Import]]:
    """The program, and what each import found."""
    parsed: dict[object, ParsedFile] = {}
    errors: list[Diagnostic] = []
    imports: list[Import] = []

    def visit(file: RuleFile) -> ParsedFile:
        identity = file.path or file.source
        if identity not in parsed:
            source = _without_tests(file.source) if is_for_apply and file.is_bundled else file.source
            parsed[identity] = ParsedFile(source.name, _parse(source, errors))
            for statement in parsed[identity].statements:
                if isinstance(statement, tree.Import):
                    parsed[identity].imports[statement.path] = list(map(visit, follow(statement, file)))
        return parsed[identity]

    def follow(statement: tree.Import, importer: RuleFile) -> list[RuleFile]:
        try:
            found = find_import(statement.path, importer, statement.span)
        except InputError as error:
            errors.extend(error.diagnostics)
            return []
        imports.append(Import.of(statement.path, importer, found))
        return found

    with room_to_recurse():
        return check_program(list(map(visit, files)), bundled, errors), imports


def _without_tests(source: Source) -> Source:
    """`expect` lines are a third of the cost of loading a bundled file, and have no mistakes to report."""
    return source._replace(text=_EXPECT.sub(lambda found: "\n" * found[0].count("\n"), source.text))


def _parse(source: Source, errors: list[Diagnostic]) -> tuple[tree.Statement, ...]:
    entry = Entry(("tree", *source))
    statements: tuple[tree.Statement, ...] | None = entry.read()
    if statements is None:
        from rewrite_engine.syntax.parser import parse_file

        statements, mistakes = parse_file(source)
        errors += mistakes
        if not mistakes:
            entry.write(statements)
    return statements


def select(rules: Sequence[Rule], only: Sequence[str], skip: Sequence[str]) -> list[Rule]:
    """The rules whose names match a glob of `only`, if there is any, and none of `skip`."""

    def matches(rule: Rule, globs: Iterable[str]) -> bool:
        names = (rule.name, rule.title, rule.name.rpartition(":")[2])
        return any(glob in names or fnmatchcase(name, glob) for glob in globs for name in names)

    for glob in (*only, *skip):
        if not any(matches(rule, [glob]) for rule in rules):
            raise input_error(
                f"no rule is named `{glob}`", help=did_you_mean(glob, {rule.name for rule in rules})
            )
    return [rule for rule in rules if (not only or matches(rule, only)) and not matches(rule, skip)]


def compile_dialect(program: Program, bundled: Declarations) -> CompiledDialect:
    signatures = {name: declaration.signature for name, declaration in program.declarations.items()}
    dialect = CompiledDialect(signatures, program.constant_ops, {})
    declarations = bundled.with_user(dialect.load(bundled))
    by_text: dict[str, bytes] = {}
    with room_to_recurse():
        for name, declaration in program.declarations.items():
            text = declaration.signature.location + declaration.signature.text
            if declaration.shares is None and text not in by_text:
                by_text[text] = marshal.dumps(compile_source(declaration_source(declaration, declarations)))
            dialect.code[name] = declaration.shares or by_text[text]
    return dialect


def compile_root(root: str, rules: Sequence[Rule], declarations: Declarations) -> CodeType:
    with room_to_recurse():
        return compile_source(matcher_source(by_root(rules)[root], declarations))


def summarise(program: Program, rules: Sequence[Rule], user: CompiledDialect) -> RuleSummary:
    described = tuple(RuleInfo(rule.name, rule.title, rule.location) for rule in rules)
    roots = frozenset(rule.root.name for rule in rules)
    # A term uses the files' short names, unless they would hide a prelude op that some rule is about.
    hidden = {dialect_of(name) for name in program.short_names if name.partition(".")[2] in roots}
    dialects = tuple(dialect for dialect in program.dialects if dialect not in hidden)
    return RuleSummary(described, roots, named_ops(rules), user, dialects, tuple(program.warnings))


def pickled(rules: Sequence[Rule]) -> bytes:
    with room_to_recurse():
        return pickle.dumps(rules, pickle.HIGHEST_PROTOCOL)
