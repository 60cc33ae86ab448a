"""Random functions: assignments, control flow that always ends, and sharing of memory that has no race."""

from collections.abc import Iterator
from contextlib import contextmanager

from .expressions import Expressions, wrapping
from .source import INT, UINT, File, Helper, Type, Variable

BARRIER = "barrier(CLK_LOCAL_MEM_FENCE);"


def combine(type: Type, a: str, operator: str, b: str) -> str:
    return f"({a} + {b})" if type.floating else wrapping(type, a, operator, b)


class Statements(Expressions):
    """Each form takes the depth left for the statements in it."""

    def __init__(self, file: File, *, in_kernel: bool) -> None:
        super().__init__(file, in_kernel=in_kernel)
        # The jumps that may be taken from here.
        self.jumps: list[str] = []
        # Whether a barrier may stand here: the whole work-group comes, or none of it.
        self.converged = False
        self.local_arrays: list[str] = []

    @contextmanager
    def flow(self, jumps: list[str], *, converged: bool = False) -> Iterator[None]:
        before = self.jumps, self.converged
        self.jumps, self.converged = jumps, converged
        yield
        self.jumps, self.converged = before

    def statements(self, depth: int, most: int = 2) -> None:
        for _ in range(self.dice.randint(1, most)):
            forms = SIMPLE | (NESTING if depth > 0 else {}) | (GLOBAL if self.in_kernel else {})
            with self.dice.part() as kept:
                if kept:
                    self.dice.form(forms | (COLLECTIVE if self.converged else {}))(self, depth - 1)

    def initialiser(self, variable: Variable) -> str:
        """Elements that it leaves out are zero."""
        if not variable.length:
            return self.expression(variable.type, 0)
        return f"{{{', '.join(self.operands(variable.type, 0, self.dice.randint(1, min(variable.length, 3))))}}}"

    def declare(self, type: Type, length: int = 0) -> None:
        variable = Variable(type, self.file.name("v"), length)
        self.line(f"{'volatile ' * self.dice.chance(0.02)}{variable.declaration} = {self.initialiser(variable)};")
        self.variables.append(variable)

    def declare_struct(self) -> None:
        name = self.file.name("s")
        self.line(f"struct S {name} = {{{', '.join(map(self.initialiser, self.file.fields))}}};")
        self.add_struct(name)

    def target(self) -> Variable:
        return self.dice.choice([variable for variable in self.variables if variable.writable])

    def accumulate(self, type: Type, value: str) -> None:
        """Makes a value count towards a result."""
        targets = [variable for variable in self.variables if variable.writable and variable.type == type]
        if not targets:
            return self.output(type, value)
        place = self.place(self.dice.choice(targets))
        self.line(f"{place} = {combine(type, place, self.dice.pick('+', '^', '-'), value)};")

    def assign(self, _: int) -> None:
        dice, target = self.dice, self.target()
        type, place = target.type, self.place(target)
        if dice.chance(0.15):
            other = dice.choice(
                [variable for variable in self.variables if variable.writable and variable.type == type]
            )
            place = f"(*({self.condition(0)} ? &{place} : &{self.place(other)}))"
        if type.vector and dice.chance(0.3):
            lanes = dice.sample(range(type.lanes), dice.pick(1, 2))
            type, place = type.with_lanes(len(lanes)), f"{place}.s{''.join(f'{lane:x}' for lane in lanes)}"
        value = self.expression(type, dice.randint(1, 2))
        if dice.chance(0.6):  # Each iteration then leaves a trace.
            value = combine(type, place, dice.pick("+", "^", "-"), value)
        self.line(f"{place} = {value};")

    def mutate(self, _: int) -> None:
        """Copies a struct, or lets a helper change one."""
        dice, helpers = self.dice, [helper for helper in self.file.helpers if helper.mutates]
        if not self.structs:
            return self.assign(0)
        if not helpers or dice.chance(0.2):
            a, b, c = dice.choices(self.structs, k=3)
            return self.line(f"{a} = {self.condition(0)} ? {b} : {c};")
        helper = dice.choice(helpers)
        arguments = [self.expression(parameter, 1) for parameter in helper.parameters]
        arguments += [dice.choice(self.structs), f"&{dice.choice(self.structs)}"]
        self.accumulate(helper.result, self.named(helper.result, f"{helper.name}({', '.join(arguments)})"))

    def leave(self, _: int) -> None:
        if self.jumps:
            self.line(f"if ({self.condition(1)}) {self.dice.choice(self.jumps[-2:] + self.jumps)};")

    def conditional(self, depth: int) -> None:
        with self.flow(self.jumps):
            with self.scope(f"if ({self.condition(1)})"):
                self.statements(depth)
            if self.dice.chance(0.5):
                with self.scope("else"):
                    self.statements(depth)

    def switch(self, depth: int) -> None:
        dice, type = self.dice, self.integer_type()
        value = f"{self.expression(type, 1)}{dice.pick('', ' & 7', ' & 7')}"
        numbers = {dice.pick(dice.randrange(8), dice.randrange(8), type.number(dice)) for _ in range(4)}
        labels = [*(f"case {type.spell(number)}:" for number in sorted(numbers)), "default:"]
        with self.flow([*self.jumps, "break"]), self.scope(f"switch ({value})"):
            for label in dice.sample(labels, dice.randint(2, len(labels))):
                with self.scope(label, dice.pick("break;", "break;", "")):
                    if dice.chance(0.7):
                        self.statements(depth, 1)

    def loop(self, depth: int) -> None:
        """At most 8 iterations, with a counter of any type that may start near an end of its range."""
        dice, type, name = self.dice, self.dice.pick(INT, self.integer_type()), self.file.name("i")
        base = dice.pick(0, 0, 0, type.least, type.least + (1 << type.bits) - 16)
        low, high = (type.of(f"{type.literal(base + 3)} + {type.of(self.below(limit))}") for limit in (3, 8))
        low, high, step = self.named(type, low), self.named(type, high), dice.pick(1, 1, 1, 2, 3)
        start, test, advance = dice.pick(
            (low, f"{name} {dice.pick('<', '<', '<=')} {high}", f"{name} += {step}"),
            (high, f"{name} {dice.pick('>', '>=')} {low}", f"{name} -= {step}"),
        )
        head, tail = f"for ({type} {name} = {start}; {test}; {advance})", ""
        if dice.chance(0.3):
            self.line(f"{type} {name} = {start};")
            head, tail = dice.pick(("do", f"while ({advance}, {test});"), (f"while ({advance}, {test})", ""))
        if dice.chance(0.15):
            self.line(f"#pragma {dice.pick('unroll', 'unroll 2', 'unroll 3', 'nounroll')}")
        with self.flow([*self.jumps, "break", "continue"]), self.scope(head, tail):
            self.variables.append(Variable(type, name, writable=False))
            self.statements(depth, 3)

    def skipped(self, depth: int) -> None:
        """A block that a `goto` may leave, from any depth."""
        label = self.file.name("past")
        with self.flow([*self.jumps, f"goto {label}"]), self.scope(tail=f"{label}:;"):
            self.statements(depth + 1 if self.dice.chance(0.5) else depth, 3)
            self.leave(0)
            self.assign(0)

    # Global memory.

    def output(self, type: Type, value: str) -> None:
        value, buffer = self.firm(type, value), self.file.buffer(type, "out", self.file.items)
        at = self.dice.pick("id", "id", "id", "id", f"{self.file.items - 1} - id")
        if not type.vector:
            self.line(f"{buffer}[{at}] {'=' if type.floating else self.dice.pick('=', '=', '^=')} {value};")
        elif type.lanes == 3 or self.dice.chance(0.5):
            self.line(f"vstore{type.lanes}({value}, {at}, {buffer});")
        else:
            self.line(f"((global {type} *){buffer})[{at}] = {value};")

    def observe(self, _: int) -> None:
        type = self.dice.choice(self.file.types)
        self.output(type, self.expression(type, self.dice.randint(1, 3)))

    def atomic_type(self) -> Type:
        return Type(self.dice.pick("i", "u"), self.dice.pick(32, 32, 64))

    def commuting(self, type: Type, array: str, length: int) -> None:
        """Atomic updates that give the same result in any order."""
        dice, prefix = self.dice, "atom" if type.bits == 64 else self.dice.pick("atomic", "atom")
        family = dice.pick(("add", "sub", "inc", "dec"), ("add",), ("min",), ("max",), ("and",), ("or",), ("xor",))
        for name in dice.choices(family, k=dice.randint(1, 2)):
            operand = "" if name in ("inc", "dec") else f", {self.expression(type, 1)}"
            self.line(f"{prefix}_{name}(&{array}[{self.below(length)}]{operand});")

    def atomic(self, _: int) -> None:
        dice, type = self.dice, self.atomic_type()
        cells, prefix = self.file.buffer(type, "cells", self.file.items), "atom" if type.bits == 64 else "atomic"
        match dice.randrange(6):
            case 0:  # No other work-item has this cell, so the old value is known.
                name, count = dice.pick(("xchg", 1), ("add", 1), ("min", 1), ("max", 1), ("cmpxchg", 2))
                operands = ", ".join(self.operands(type, 1, count))
                self.accumulate(type, self.named(type, f"{prefix}_{name}(&{cells}[id], {operands})"))
            case 1:  # The tickets are the same, whoever gets them.
                self.line(f"{prefix}_xor(&{cells}[1], {prefix}_inc(&{cells}[0]));")
            case 2:
                value, cell = self.named(type, self.expression(type, 1)), self.named(UINT, self.below(4))
                old, seen = self.file.name("old"), self.file.name("seen")
                self.line(f"{type} {old}, {seen} = 0;")
                self.line(f"do {old} = {seen};")
                exchange = f"{prefix}_cmpxchg(&{cells}[{cell}], {old}, {wrapping(type, old, '+', value)})"
                self.line(f"while (({seen} = {exchange}) != {old});")
            case _:
                self.commuting(type, cells, 4)

    # Local memory. Each form ends with a barrier, so it may be in a loop.

    def publish(self, type: Type) -> str:
        """A new local array, with a value from each work-item."""
        name = self.file.name("shared")
        self.local_arrays.append(f"  local {type} {name}[{self.file.group_size}];")
        self.line(f"{name}[lid] = {self.expression(type, 1)};")
        self.line(BARRIER)
        return name

    def collect(self, type: Type, array: str) -> None:
        size = self.file.group_size
        at = self.dice.pick("0", f"{size - 1} - lid", f"(lid + {self.dice.randrange(size)}) % {size}", self.below(size))
        self.accumulate(type, f"{array}[{at}]")
        self.line(BARRIER)

    def exchange(self, _: int) -> None:
        type = self.dice.choice(self.file.types)
        self.collect(type, self.publish(type))

    def tree(self, _: int) -> None:
        type, step = self.dice.choice(self.file.types), self.file.name("step")
        array, size = self.publish(type), self.dice.pick(str(self.file.group_size), "group_size")
        with self.scope(f"for (uint {step} = {size} / 2; {step} > 0; {step} >>= 1)"):
            total = combine(type, f"{array}[lid]", self.dice.pick("+", "+", "^"), f"{array}[lid + {step}]")
            self.line(f"if (lid < {step}) {array}[lid] = {total};")
            self.line(BARRIER)
        self.collect(type, array)

    def histogram(self, _: int) -> None:
        type = self.atomic_type()
        array = self.publish(type)
        self.commuting(type, array, min(self.file.group_size, self.dice.pick(2, 8, 64)))
        self.line(BARRIER)
        self.collect(type, array)

    def uniform(self, depth: int) -> None:
        """A loop or a branch that is the same for a whole work-group."""
        dice, name = self.dice, self.file.name("k")
        count = dice.pick("2", "group % 3", self.file.parameter("int ", "rounds", dice.randrange(4)))
        head = dice.pick(f"for (int {name} = 0; {name} < {count}; {name}++)", f"if ({count} != 1)")
        with self.scope(head):
            self.dice.pick(Statements.exchange, Statements.histogram)(self, 0)
            if depth >= 0:
                self.statements(depth)

    # Functions.

    def define_helper(self) -> None:
        """One that mutates takes a struct by value, and a pointer to one."""
        dice, file = self.dice, self.file
        helper = Helper(file.name("helper"), dice.choice(file.types), list(file.types), mutates=dice.chance(0.4))
        self.variables = [Variable(type, file.name("x")) for type in helper.parameters]
        result = next(variable.name for variable in self.variables if variable.type == helper.result)
        parameters = [variable.declaration for variable in self.variables]
        if helper.mutates:
            parameters += ["struct S copy", "struct S *pointer"]
            self.add_struct("copy")
            self.add_struct("(*pointer)")
        self.jumps = [f"return {result}"]
        self.statements(1)
        self.line(f"return {combine(helper.result, result, '+', self.expression(helper.result, 1))};")
        file.definitions += [f"{helper.result} {helper.name}({', '.join(parameters)}) {{", *self.lines, "}"]
        file.helpers.append(helper)

    def kernel_body(self, prologue: dict[str, str]) -> list[str]:
        """`prologue` defines the ids."""
        dice, file = self.dice, self.file
        for name, value in prologue.items():
            type = dice.pick(INT, INT, UINT, Type("u", 64))
            self.line(f"{type} {name} = {value};")
            self.variables.append(Variable(type, name, writable=False))
        cooperates = dice.chance(0.25)
        if not cooperates and dice.chance(0.6):
            self.line(f"if (id >= {file.parameter('int ', 'n', file.items - dice.pick(0, 0, 4, 8, 3))}) return;")
        for type in file.types:
            self.declare(type, dice.pick(0, 0, 0, 0, dice.randint(2, 6)))
        for _ in range(dice.pick(1, 2) if any(helper.mutates for helper in file.helpers) else dice.chance(0.1)):
            self.declare_struct()
        if cooperates:
            with self.flow([], converged=True):
                self.statements(1, 3)
        with self.flow(["return"]):
            self.statements(dice.pick(0, 1, 1, 2), 2 if cooperates else 5)
        for variable in [variable for variable in self.variables if variable.writable]:
            with dice.part() as kept:
                if kept:
                    at = f"[id % {variable.length}]" if variable.length else ""
                    self.output(variable.type, variable.name + at)
        return [*self.local_arrays, *self.lines]


S = Statements
SIMPLE = {S.assign: 6, S.mutate: 1.5, S.leave: 1.5}
NESTING = {S.conditional: 2, S.switch: 1, S.loop: 3, S.skipped: 0.4}
GLOBAL = {S.observe: 5, S.atomic: 0.7}
COLLECTIVE = {S.exchange: 7.5, S.tree: 6, S.histogram: 4, S.uniform: 5}
