"""Random functions: assignments, stores, and control flow that always ends."""

from dataclasses import replace

from .expressions import Expressions
from .ir import CONTEXT, GLOBAL, Block, Module, Type, Value
from .memory import AREA_BYTES


class Statements(Expressions):
    """Each form takes the depth left for the statements in it."""

    def __init__(self, module: Module) -> None:
        super().__init__(module)
        # Where a `break`, `continue` or `return` may go from here.
        self.exits: list[Block] = []
        # The variables after these count iterations, and are only read.
        self.assignable = 0

    def block(self, stem: str) -> Block:
        return Block(self.name(stem))

    def statements(self, depth: int, most: int = 2) -> None:
        for _ in range(self.dice.randint(1, most)):
            with self.dice.part() as kept:
                if kept:
                    self.dice.form(SIMPLE | (NESTING if depth > 0 else {}))(self, depth - 1)

    def assign(self, _: int) -> None:
        index = self.dice.randrange(self.assignable)
        old = self.variables[index]
        new = self.expression(old.type, self.dice.randint(1, 2))
        if self.dice.chance(0.5):  # Each iteration then leaves a trace.
            new = self.binary("fadd" if old.type.floating else self.dice.pick("add", "xor", "sub"), old, new)
        self.variables[index] = replace(new, loose=True) if old.loose else self.firm(new)

    def observe(self, _: int) -> None:
        self.output(self.expression(self.dice.choice(self.module.types), self.dice.randint(1, 3)))

    def overwrite(self, _: int) -> None:
        dice = self.dice
        stored = self.stored(dice.pick(*self.module.types, Type(8 * dice.randint(1, 9))))
        if not self.areas or stored.total > 8 * AREA_BYTES:
            return self.observe(0)
        if dice.chance(0.75):
            value = self.firm(self.operands(stored, 1)[dice.randrange(2)])
            pointer, align = self.within(stored.total // 8, self.index(1) if dice.chance(0.3) else None)
            return self.line(f"store {value}, {pointer}, align {align}")
        most = dice.randint(1, 24)
        size = str(self.below(self.index(1), most + 1)) if dice.chance(0.3) else f"i64 {most}"
        target = self.within(most, None)[0]
        if dice.chance(0.6):
            return self.copy("memmove", target, self.within(most, self.index(0) if dice.chance(0.3) else None)[0], size)
        space, byte = int(target.startswith(GLOBAL)), self.expression(Type(8), 1)
        return self.line(f"call void @llvm.memset.p{space}.i64({target}, {byte}, {size}, i1 false)")

    def leave(self, _: int) -> None:
        rest = self.block("rest")
        self.branch(self.condition(1), self.dice.choice(self.exits[-2:] + self.exits), rest)
        self.enter(rest)

    def conditional(self, depth: int) -> None:
        arms, join = [self.block("arm") for _ in range(self.dice.randint(1, 2))], self.block("join")
        self.branch(self.condition(1), *[*arms, join][:2])
        for arm in arms:
            self.enter(arm)
            self.statements(depth)
            self.jump(join)
        self.enter(join)

    def switch(self, depth: int) -> None:
        dice, value = self.dice, self.index(1)
        if dice.chance(0.6):
            value = self.binary("and", value, 7)
        numbers = sorted({dice.pick(dice.randrange(8), dice.integer(value.type.bits)) for _ in range(5)})
        numbers = [number for number in numbers if number < 1 << value.type.bits]
        arms, join = [self.block("case") for _ in range(dice.randint(1, 3))], self.block("join")
        targets = [dice.pick(join, *arms, *arms, self.exits[-1]) for _ in numbers]
        cases = [f"{value.type.literal(n)}, label %{to.label}" for n, to in zip(numbers, targets, strict=True)]
        default = dice.pick(join, *arms)
        self.terminate(f"switch {value}, label %{default.label} [{' '.join(cases)}]", default, *targets)
        for arm, following in zip(arms, [*arms[1:], join], strict=True):
            if arm.edges:
                self.enter(arm)
                self.statements(depth, 1)
                self.jump(dice.pick(join, following))
        self.enter(join)

    def loop(self, depth: int) -> None:
        """A counter of any width, often at an end of its range, that is tested before or after the body."""
        dice, sign = self.dice, self.dice.pick("s", "u")
        type = Type(max(self.integer_type().bits, 5))
        step = dice.pick(1, 1, 1, 2, 3, -1, -1, -2)
        # The counter stays in [base, base + 15]. That wraps in the other signedness if it spans the middle.
        least, span = -(1 << (type.bits - 1)) if sign == "s" else 0, 1 << type.bits
        base = dice.pick(0, 0, least, least + span - 16, least + span // 2 - 6)
        near, far = (base, base + 3) if step > 0 else (base + 12, base + 5)

        def bound(offset: int, mask: int) -> Value:
            if dice.chance(0.4):
                return type.literal(offset + dice.randint(0, mask))
            return self.binary("add", self.binary("and", self.expression(type, 0), mask), offset)

        start, end = bound(near, 3), bound(far, 7)
        tested_first = dice.chance(0.6)
        predicate = sign + ("l" if step > 0 else "g") + dice.pick("t", "t", "e")
        if abs(step) == 1 and tested_first and dice.chance(0.3):
            predicate = "ne"
        head, body, latch, after = (self.block(stem) for stem in ("head", "body", "latch", "after"))
        self.variables.append(start)
        self.jump(head)
        self.enter(head, cyclic=True)
        if tested_first:
            self.branch(self.compare(predicate, self.variables[-1], end), body, after)
            self.enter(body)
        self.exits += [after, latch]
        self.statements(depth, 3)
        del self.exits[-2:]
        self.jump(latch)
        self.enter(latch)
        flag = dice.pick("", f" n{sign}w")
        operation, by = ("sub", -step) if step < 0 and flag == " nuw" else ("add", step)
        self.variables[-1] = self.binary(operation + flag, self.variables[-1], by)
        if tested_first:
            self.jump(head)
        else:
            self.branch(self.compare(predicate, self.variables[-1], end), head, after)
        self.enter(after)
        counter = self.variables.pop()
        if dice.chance(0.3):
            self.output(counter)

    def tangle(self, depth: int) -> None:
        """Blocks that jump to each other at random, in irreducible loops too, until their fuel runs out."""
        knots, after = [self.block("knot") for _ in range(self.dice.randint(2, 3))], self.block("after")
        self.variables.append(Type(32).literal(self.dice.randint(2, 6)))
        self.branch(self.condition(0), knots[0], self.dice.choice(knots))
        for knot, following in zip(knots, [*knots[1:], after], strict=True):
            self.enter(knot, cyclic=True)
            self.statements(depth - 1, 1)
            self.variables[-1] = self.binary("sub", self.variables[-1], 1)
            again = self.binary("and", self.compare("sgt", self.variables[-1], 0), self.condition(0))
            self.branch(again, self.dice.choice(knots), following)
        self.enter(after)
        self.variables.pop()

    def body(self, depth: int, most: int) -> None:
        self.assignable = len(self.variables)
        self.exits.append(self.block("end"))
        self.statements(depth, most)
        self.jump(self.exits[0])
        self.enter(self.exits[0])

    def define_helper(self) -> None:
        result, *parameters = self.dice.choices(self.module.types, k=3)
        self.variables = [Value(type, f"%x{i}", type.floating) for i, type in enumerate(parameters)]
        header = f"internal {result} @helper({', '.join([CONTEXT, *map(str, self.variables)])})"
        self.body(1, 2)
        self.line(f"ret {self.expression(result, 1)}")
        self.finish(header)
        self.module.helper = (result, parameters)

    def define_thread(self) -> None:
        dice = self.dice
        for type in [*self.module.types, dice.choice(self.module.types)]:
            self.variables.append(replace(self.expression(type, 0), loose=type.floating and dice.chance(0.6)))
        for _ in range(dice.pick(0, 0, 1, 2)):
            self.add_area()
        self.body(dice.pick(0, 1, 1, 2), 6)
        for index in range(len(self.variables)):
            with dice.part() as kept:
                if kept:
                    self.output(self.variables[index])
        for area in self.areas:
            with dice.part() as kept:
                if kept and area.pointer_type != GLOBAL:
                    cell = self.cell("%out", [bytes(AREA_BYTES)] * self.module.threads)
                    self.copy("memcpy", f"{GLOBAL} {cell}", f"ptr {area.name}", f"i64 {AREA_BYTES}")
        self.line("ret void")
        self.finish(f"void @thread({CONTEXT})")


S = Statements
SIMPLE = {S.assign: 5, S.observe: 5, S.overwrite: 2, S.leave: 1}
NESTING = {S.conditional: 2, S.switch: 1, S.loop: 3, S.tangle: 0.5}
