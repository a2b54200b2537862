"""Places in the graph that conditions speak of, each looked up once on any path through a matcher."""

import re

# The op being matched. A marker cannot come from a rule, whose text is always escaped to ASCII.
ROOT = "op"
_MARKER = re.compile("«([a-z]+[0-9]+)»")


class Places:
    def __init__(self) -> None:
        self._names: dict[str, str] = {}
        self._sources: dict[str, str] = {}

    def at(self, source: str, hint: str) -> str:
        """The marker for the place that `source` gives."""
        name = self._names.setdefault(source, f"{hint}{len(self._names)}")
        self._sources[name] = source
        return f"«{name}»"

    def operand(self, position: int) -> str:
        return self.at(f"{self.operands_of(ROOT)}[{position}]", "v")

    def operands_of(self, op: str) -> str:
        return self.at(f"{op}.operands", "operands")

    def render(self, source: str, defined: set[str]) -> str:
        """Python for `source`. A place that is not yet `defined` is assigned where it first appears."""

        def place(marker: re.Match[str]) -> str:
            name = marker[1]
            if name in defined:
                return name
            defined.add(name)
            return f"({name} := {self.render(self._sources[name], defined)})"

        return _MARKER.sub(place, source)

    def assignments(self, source: str, defined: set[str]) -> list[str]:
        """Statements that define every place in `source`."""
        lines = []
        for name in _MARKER.findall(source):
            if name not in defined:
                lines += self.assignments(self._sources[name], defined)
                lines.append(f"{name} = {self.render(self._sources[name], defined)}")
                defined.add(name)
        return lines
