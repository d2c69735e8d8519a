"""Random functions with Python's control flow, over the variables a, b and c and the element src[y, x]."""

import runpy


def imported(path, source):
    """The function `f` of a new file."""
    path.write_text(source)
    return runpy.run_path(str(path))["f"]


class Generator:
    def __init__(self, random, is_pixel):
        self.random = random
        self.is_pixel = is_pixel
        self.names = ["a", "b", "c", "x", "y"]
        self.loops = 0

    def value(self, depth=2):
        pick, small = self.random.choice, self.random.randint(1, 9)
        if depth == 0 or self.random.random() < 0.2:
            near = pick([f"src[y, x - {small}]", "src[y - 1, x]", "src[y, x]", f"int(src[y, x - {small}])"])
            return pick([*self.names, str(small), near, near])
        a, b = self.value(depth - 1), self.value(depth - 1)
        forms = [f"({a} + {b})", f"({a} - {b})", f"({a} * {small})", f"({a} // {small})", f"({a} % {small})"]
        forms += [f"min({a}, {b})", f"max({a}, {b})", f"abs({a})", f"({a} if {self.test(depth - 1)} else {b})"]
        forms += [f"({a} or {b})", f"(int({a}) & {small * 13})", f"(int({a}) // -{small})", f"round({a} / {small})"]
        return pick(forms + [f"({a} * 0.25)"] * self.is_pixel)

    def test(self, depth=1):
        a, b, c = (self.value(depth) for _ in range(3))
        return self.random.choice([f"{a} < {b}", f"{a} >= {b} or {c} == 2", f"{a} <= {b} < {c}", f"not {a} % 3"])

    def block(self, indent, depth, in_loop):
        return "\n".join(self.statement(indent, depth, in_loop) for _ in range(self.random.randint(1, 3)))

    def statement(self, indent, depth, in_loop):
        pick, pad = self.random.choice, "    " * indent
        kind = pick(["assign", "assign", "jump"] + ["if", "for", "while"] * (depth > 0))
        if kind == "if":
            first, second = (self.block(indent + 1, depth - 1, in_loop) for _ in range(2))
            return f"{pad}if {self.test()}:\n{first}" + pick(["", f"\n{pad}else:\n{second}"])
        if kind in ("for", "while"):
            return self.loop(kind, indent, depth)
        jumps = ["break", "continue"] * in_loop + [f"return {self.value()}"] * self.is_pixel
        if kind == "jump" and jumps:
            return f"{pad}if {self.test()}:\n{pad}    {pick(jumps)}"
        first, second = self.random.sample("abc", 2)
        forms = [f"{first} = {self.value()} % 97", f"{first} += {self.value(1)} % 5"]
        forms += [f"{first}, {second} = {second}, {self.value()} % 101"]
        return pad + pick(forms + [f"dst[y, x - {pick('012')}] += {self.value(1)} % 50"] * (not self.is_pixel))

    def loop(self, kind, indent, depth):
        self.loops += 1
        pad, name = "    " * indent, f"i{self.loops}"
        bounds = self.random.choice(["3", "1, 8", "x % 4", "5, y, -2", "20"])
        head = f"{pad}for {name} in range({bounds}):"
        if kind == "while":
            head = f"{pad}{name} = 0\n{pad}while {name} < 4 and ({self.test()}):\n{pad}    {name} += 1"
        self.names.append(name)
        body = self.block(indent + 1, depth - 1, True)
        self.names.pop()
        return f"{head}\n{body}" + self.random.choice(["", "", f"\n{pad}else:\n{pad}    a += 1"])

    def body(self, indent):
        start = "    " * indent + "a, b, c = 0, src[y, x], x\n" if self.is_pixel else ""
        return start + "\n".join(self.statement(indent, 2, not self.is_pixel) for _ in range(3))
