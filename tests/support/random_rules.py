"""Random rules over the whole language, and random graphs with regions, effects and missing types."""

HEADER = """
op two(x: T) -> (T, T)  pure
op tag(x: T) {n: int = 0} -> T  pure
op cat(xs...)  pure
op when(p) -> ...  pure  regions  captures  runs_once
op alone() -> ...  pure  regions
op window(m: T) -> T  views m
def twice(v) = add(v, v)
"""
# Each op's operands, as `v` for a number, `m` a buffer and `t` a tensor; then its results.
OPS = {
    "add": ("vv", "v"), "sub": ("vv", "v"), "neg": ("v", "v"), "tag": ("v", "v"), "two": ("v", "vv"),
    "cat": ("vv", "v"), "loose": ("v", "v"), "split": ("v", "vv"), "emit": ("v", ""), "touch": ("m", ""),
    "alloc": ("", "m"), "window": ("m", "m"), "load": ("m", "v"), "store": ("vm", ""),
    "to_tensor": ("m", "t"), "extract": ("t", "v"), "const": ("", "v"),
    "when": ("v", "v"), "alone": ("", "v"), "repeat": ("", "v"),
}  # fmt: skip
HOLDERS = ("when", "alone", "repeat")
TYPES = {"v": "i8", "m": "memref<i8>", "t": "tensor<i8>"}
GUARDS = [
    "uses({v}) == 1", "uses({v}) > 1", "len(users({v})) < 2", "all(u is neg or u is add for u in users({v}))",
    "any(u is emit for u in users({v}))", "{v} is const", "not ({v} is neg)", "width({v}) == 8", "{v} != {w}",
]  # fmt: skip


def random_graph(rng, size=14):
    typed, count = rng.choice([0, 0.6, 1, 1]), iter(range(10**6))

    def type_of(sort):
        return TYPES[sort] if rng.random() < typed else None

    def body(outer, length, depth):
        seen, nodes = {sort: list(ids) for sort, ids in outer.items()}, []
        for _ in range(length):
            op = rng.choice([*OPS, "add", "neg", "const", "extract"])
            if op in HOLDERS and depth > 1:
                continue
            takes, gives = OPS[op]
            node = {
                "id": f"n{next(count)}",
                "op": op,
                "inputs": [rng.choice(seen[sort][-3:]) for sort in takes],
            }
            node["types"] = list(map(type_of, gives))
            if op in ("const", "tag"):
                node["attrs"] = {"value" if op == "const" else "n": rng.randrange(3)}
            if op in HOLDERS:
                node["regions"] = [body(seen, rng.randrange(4), depth + 1) for _ in range(rng.randint(1, 2))]
            for index, sort in enumerate(gives):
                seen[sort].append(node["id"] + f"#{index}" * (len(gives) > 1))
            nodes.append(node)
        return {"nodes": nodes, "outputs": rng.choices(seen["v"][-6:], k=1 if depth else 4)}

    inputs = [{"id": name, "type": type_of(name[0])} for name in ("v0", "v1", "m0", "t0")]
    return {"inputs": inputs, **body({"v": ["v0", "v1"], "m": ["m0"], "t": ["t0"]}, size, 0)}


class _Rule:
    def __init__(self, rng):
        self.rng = rng
        self.bound = {"v": [], "m": [], "t": [], "number": [], "list": [], "regions": [], "type": []}

    def name(self, sort):
        self.bound[sort].append(name := f"{'T' if sort == 'type' else '_' + sort}{self.rng.randrange(3)}")
        return name

    def pattern(self, op, depth):
        spreads = op in ("cat", "loose") and self.rng.random() < 0.5
        parts = [f"{self.name('list')}..."] if spreads else []
        parts += [self.operand(sort, depth) for sort in OPS[op][0][spreads:]]
        parts += [f"n={self.name('number')}"] if op == "tag" and self.rng.random() < 0.6 else []
        parts += [self.name("number")] if op == "const" else []
        parts += [f"regions={self.name('regions')}"] if op in HOLDERS else []
        return f"{op}({', '.join(parts)})"

    def operand(self, sort, depth):
        rng = self.rng
        if not depth or rng.random() < 0.6:
            return self.name(sort) + (f": {self.name('type')}" if sort == "v" and rng.random() < 0.1 else "")
        op = rng.choice([op for op, (_, gives) in OPS.items() if sort in gives])
        text = self.pattern(op, depth - 1) + f"[{rng.randrange(2)}]" * (len(OPS[op][1]) > 1)
        return f"{self.name(sort)} @ {text}" if rng.random() < 0.2 else text

    def number(self):
        return self.rng.choice(
            ["0", "1", *self.bound["number"], *(f"{n} // 2" for n in self.bound["number"])]
        )

    def build(self, op, depth):
        rng = self.rng
        parts = [self.value(sort, depth) for sort in OPS[op][0]]
        if op in ("cat", "loose") and self.bound["list"] and rng.random() < 0.5:
            parts = [
                rng.choice(["{}...", "[neg(i) for i in {}]...", "{}[1:]..."]).format(self.bound["list"][0])
            ]
        parts += [f"n={self.number()}"] if op == "tag" else [self.number()] if op == "const" else []
        parts += [f"regions={rng.choice(self.bound['regions'])}"] if op in HOLDERS else []
        return f"{op}({', '.join(parts)})"

    def makers(self, fits):
        usable = [op for op in OPS if op not in HOLDERS] + list(HOLDERS) * 3 * bool(self.bound["regions"])
        return [op for op in usable if fits(OPS[op][1])]

    def value(self, sort, depth):
        rng = self.rng
        if self.bound[sort] and (not depth or rng.random() < 0.6):
            return rng.choice(self.bound[sort])
        if not depth:
            return {"v": self.number(), "m": "alloc()", "t": "to_tensor(alloc())"}[sort]
        if sort == "v" and rng.random() < 0.15:
            first, second = self.value(sort, depth - 1), self.value(sort, depth - 1)
            return rng.choice([f"twice({first})", f"({first} if {self.number()} else {second})"])
        op = rng.choice(self.makers(lambda gives: sort in gives))
        text = self.build(op, depth - 1) + f"[{rng.randrange(2)}]" * (len(OPS[op][1]) > 1)
        stated = rng.choice([TYPES[sort], *self.bound["type"]])
        return f"({text}: {stated})" if rng.random() < 0.15 else text

    def result(self, gives):
        chance = self.rng.random()
        if chance < (0.1 if gives else 0.6):
            return "erase"
        if chance < 0.15 and gives == "v":
            return "fold(root)"
        if len(gives) == 1:
            return self.value(gives, 2)
        if gives and chance < 0.7:
            return f"[{', '.join(self.rng.choice(['_', *[self.value(sort, 1)] * 3]) for sort in gives)}]"
        return self.build(self.rng.choice(self.makers(gives.__eq__)), 1)

    def text(self, number):
        rng = self.rng
        op = rng.choice(list(OPS))
        pattern = self.pattern(op, 2)
        values = ["root", *self.bound["v"], *self.bound["m"]]
        guard = rng.choice(GUARDS).format(v=rng.choice(values), w=rng.choice(values))
        where = f" where {guard}" if rng.random() < 0.4 else ""
        result = self.result(OPS[op][1])
        return f"rule r{number} priority {rng.randrange(2)}: root @ {pattern} => {result}{where}"


def random_rules(rng):
    return HEADER + "\n".join(_Rule(rng).text(number) for number in range(rng.randint(1, 6)))
