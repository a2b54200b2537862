"""What a module holds besides its ops: aliases and resources."""

import re

from rewrite_engine.formats.mlir.strings import STRING

# Aliases that use aliases can double at each step. This many characters, plus this many for each one in the
# file, is far above what the call stacks of real locations expand to.
MAX_ALIAS_EXPANSION = 1 << 21
MAX_ALIAS_EXPANSION_PER_CHARACTER = 200

_REFERENCE = rf"{STRING}|([#!][\w$.-]++)(?!<)"


def is_alias(text: str) -> bool:
    """A dialect's own attributes and types have a dot or a body."""
    return text.startswith(("#", "!")) and re.fullmatch(r".[\w$-]+", text) is not None


class ExpansionBudget:
    """How many more characters the aliases of one file may expand to."""

    def __init__(self, file_size: int) -> None:
        self.limit = self.left = MAX_ALIAS_EXPANSION + MAX_ALIAS_EXPANSION_PER_CHARACTER * file_size

    def spend(self, characters: int) -> None:
        if characters > self.left:
            raise ValueError(f"the aliases of this file may expand to at most {self.limit:,} characters")
        self.left -= characters


class Aliases:
    """The `#name = ...` and `!name = ...` of one module."""

    def __init__(self, budget: ExpansionBudget) -> None:
        self.definitions: dict[str, str] = {}
        self._budget = budget
        self._expanded: dict[str, str] = {}  # by the text before expansion

    def expand(self, text: str) -> str:
        """`text` with each alias replaced by what it stands for. Raises ValueError."""
        if not self.definitions or ("#" not in text and "!" not in text):
            return text
        expanded, stack = self._expanded, [text]
        started: dict[str, list[re.Match[str]]] = {}
        while stack:
            top = stack[-1]
            if top in expanded:
                stack.pop()
            elif top in started:
                expanded[top] = self._substitute(top, started.pop(top))
            else:
                started[top] = self._references(top)
                for found in started[top]:
                    if self.definitions[found[1]] in started:
                        raise ValueError(f"the alias `{found[1]}` is defined by itself")
                    stack.append(self.definitions[found[1]])
        return expanded[text]

    def _references(self, text: str) -> list[re.Match[str]]:
        if "#" not in text and "!" not in text:
            return []
        return [found for found in re.finditer(_REFERENCE, text, re.A) if found[1] in self.definitions]

    def _substitute(self, text: str, references: list[re.Match[str]]) -> str:
        bodies = [self._expanded[self.definitions[found[1]]] for found in references]
        self._budget.spend(sum(map(len, bodies)))
        pieces: list[str] = []
        position, location = 0, text.find("loc(")
        for found, body in zip(references, bodies, strict=True):
            before = text[position : found.start()]
            # Inside a location another stands without its `loc(...)`, unless it is metadata.
            nested = 0 <= location < found.start() and not before.rstrip().endswith(("<", "="))
            pieces += before, body[len("loc(") : -1] if nested and body.startswith("loc(") else body
            position = found.end()
        return "".join([*pieces, text[position:]]) if pieces else text

    def is_undefined(self, text: str) -> bool:
        return text not in self.definitions and is_alias(text)


class ModuleText:
    """The `extra` of each top region that was read from MLIR."""

    def __init__(self, aliases: Aliases) -> None:
        self.aliases = aliases
        self.header: list[str] = []  # alias definitions that go before the ops
        self.footer: list[str] = []  # those that follow the last op
        self.resources: list[str] = []  # each `{-# ... #-}`
