"""Random expressions. Each guards its operands, so that its flags hold and its result is defined."""

from dataclasses import replace

from .ir import CONTEXT, Type, Value
from .memory import AREA_BYTES, Memory

BOOLEAN = Type(1)
# Conversions between floats and wider integers are not generated.
MAX_CONVERTED_BITS = 64
INTEGER_PREDICATES = ("eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge")
FLOAT_PREDICATES = ("ord", "uno", *(order + test for order in "ou" for test in ("eq", "ne", "lt", "le", "gt", "ge")))


class Expressions(Memory):
    """Each form takes the type to give, and the depth left for its operands."""

    def expression(self, type: Type, depth: int) -> Value:
        with self.dice.part() as kept:
            if not kept:
                return self.input(type)
            if depth <= 0 or self.dice.chance(0.1):
                value = self.leaf(type)
            else:
                value = self.dice.form(ANY | (FLOATS if type.floating else INTEGERS))(self, type, depth - 1)
            self.recent[type] = value
            return value

    def leaf(self, type: Type) -> Value:
        dice = self.dice
        variables = [variable for variable in self.variables if variable.type == type]
        if dice.chance(0.2) and type in self.recent:
            return self.recent[type]
        if dice.chance(0.6) and variables:
            return dice.choice(variables)
        if dice.chance(0.4) and not type.lanes and not type.floating:
            scalars = [value for value in self.variables if not value.type.lanes and not value.type.floating]
            source = dice.pick(Value(Type(64), "%id"), Value(Type(32), "%n"), *scalars)
            return self.resize(source, type.bits, dice.pick("zext", "sext"))
        return self.input(type)

    def constant(self, type: Type) -> Value:
        number = self.dice.floating if type.floating else self.dice.integer
        return type.literal(*(number(type.bits) for _ in range(self.dice.pick(1, type.lanes or 1))))

    def operands(self, type: Type, depth: int, count: int = 2) -> list[Value]:
        """Constants are common after the first, since most rewrites need one."""
        odds = [0.05] + [0.35] * (count - 1)
        return [self.constant(type) if self.dice.chance(p) else self.expression(type, depth) for p in odds]

    def integer_type(self, lanes: int = 0) -> Type:
        known = [type.bits for type in self.module.types if not type.floating]
        return Type(self.dice.pick(*known, *known, self.module.width(lanes)), lanes)

    def float_type(self, lanes: int) -> Type:
        return Type(self.dice.pick(16, 32, 32, 64, 64), lanes, floating=True)

    def index(self, depth: int) -> Value:
        return self.expression(self.integer_type(), min(depth, 1))

    def condition(self, depth: int, lanes: int = 0) -> Value:
        dice = self.dice
        type = dice.choice(self.module.types).with_lanes(lanes)
        if dice.chance(0.15):
            return self.expression(Type(1, lanes), depth)
        a, b = self.operands(type, depth)
        if type.floating and dice.chance(0.2):
            classes = Type(32).literal(dice.getrandbits(8) << 2 | dice.pick(0, 3))  # Both kinds of NaN, or neither.
            return self.emit(type.integers(1), self.intrinsic(type.integers(1), "is.fpclass", [type], a, classes))
        if type.floating:
            return self.compare(dice.choice(FLOAT_PREDICATES), a, b)
        if dice.chance(0.1):
            b = self.select(self.compare("slt", self.binary("xor", a, b), 0), self.binary("xor", b, -1), b)
            return self.compare(f"samesign {dice.choice(INTEGER_PREDICATES)}", a, b)
        return self.compare(dice.choice(INTEGER_PREDICATES), a, b)

    def only_if(self, holds: Value, value: Value, otherwise: int = 0) -> Value:
        return self.select(holds, value, value.type.literal(otherwise))

    def with_overflow(self, name: str, a: Value, b: Value) -> tuple[Value, Value]:
        pair = f"{{{a.type}, {a.type.integers(1)}}}"
        both = self.named(self.intrinsic(pair, f"{name}.with.overflow", [a.type], a, b))
        result = self.emit(a.type, f"extractvalue {pair} {both}, 0")
        return result, self.emit(a.type.integers(1), f"extractvalue {pair} {both}, 1")

    def amount(self, type: Type, depth: int) -> Value:
        """A shift count that is less than the width."""
        if self.dice.chance(0.5):
            return type.literal(*(self.dice.randrange(type.bits) for _ in range(self.dice.pick(1, type.lanes or 1))))
        count = self.expression(type, depth)
        if self.dice.chance(0.3):
            return self.only_if(self.compare("ult", count, type.bits), count, type.bits - 1)
        if type.bits > 64:  # A wide division is a long loop.
            return self.resize(self.binary("urem", self.resize(count, 16), type.bits), type.bits)
        return self.binary("urem", count, type.bits)

    # Integers.

    def plain(self, type: Type, depth: int) -> Value:
        return self.binary(self.dice.pick("add", "sub", "mul", "and", "or", "xor"), *self.operands(type, depth))

    def flagged(self, type: Type, depth: int) -> Value:
        operation, (a, b) = self.dice.pick("add", "sub", "mul", "or"), self.operands(type, depth)
        if operation == "or":
            mask = self.dice.pick(a, self.constant(type))
            a, b = self.binary("and", a, mask), self.binary("and", b, self.binary("xor", mask, -1))
            return self.binary("or disjoint", a, b)
        signs = self.dice.pick("s", "u", "us")
        for sign in signs:
            overflows = self.with_overflow(sign + operation, a, b)[1]
            if operation != "sub" and self.dice.chance(0.5):  # This keeps a constant on the right.
                a = self.select(overflows, type.literal(0), a)
            else:
                b = self.select(overflows, type.literal(0), b)
        return self.binary(" ".join([operation, *(f"n{sign}w" for sign in signs)]), a, b)

    def shift(self, type: Type, depth: int) -> Value:
        a, count = self.operands(type, depth, 1)[0], self.amount(type, depth)
        if self.dice.chance(0.7):
            return self.binary(self.dice.pick("shl", "lshr", "ashr"), a, count)
        inverses = {"shl nuw": "lshr", "shl nsw": "ashr", "lshr exact": "shl", "ashr exact": "shl"}
        operation = self.dice.pick(*inverses)
        back = self.binary(inverses[operation], self.binary(operation.split()[0], a, count), count)
        return self.binary(operation, self.dice.pick(back, self.only_if(self.compare("eq", back, a), a)), count)

    def divide(self, type: Type, depth: int) -> Value:
        dice, sign = self.dice, self.dice.pick("s", "u")
        a, number = self.expression(type, depth), dice.integer(type.bits)
        if dice.chance(0.5) and 0 < number < (1 << type.bits) - 1:
            b = type.literal(number)
        else:
            b = self.expression(type, depth)
            b = self.only_if(self.compare("ne", b, 0), b, 1)
            if sign == "s":
                safe = self.binary("or", self.compare("ne", a, 1 << (type.bits - 1)), self.compare("ne", b, -1))
                a = self.only_if(safe, a)
        if dice.chance(0.2):
            return self.binary(f"{sign}div exact", self.binary("sub", a, self.binary(f"{sign}rem", a, b)), b)
        return self.binary(sign + dice.pick("div", "rem"), a, b)

    def resized(self, type: Type, depth: int) -> Value:
        source = self.expression(self.integer_type(type.lanes), depth)
        extension = self.dice.pick("zext", "sext")
        if self.dice.chance(0.75):
            return self.resize(source, type.bits, extension)
        if source.type.bits < type.bits:
            return self.cast("zext nneg", self.only_if(self.compare("sge", source, 0), source), type)
        back = self.resize(self.resize(source, type.bits), source.type.bits, extension)
        fitting = self.only_if(self.compare("eq", back, source), source)
        return self.cast("trunc nuw" if extension == "zext" else "trunc nsw", fitting, type)

    def widened(self, type: Type, depth: int) -> Value:
        """The high half of a product, an average, and their near misses."""
        bits, extension = self.dice.pick(type.bits + 1, 2 * type.bits), self.dice.pick("zext", "sext")
        extensions = (extension, self.dice.pick(extension, extension, "zext"))
        a, b = (self.resize(x, bits, how) for x, how in zip(self.operands(type, depth), extensions, strict=True))
        wide = self.binary(self.dice.pick("mul", "mul", "add", "sub"), a, b)
        count = self.dice.pick(1, type.bits, type.bits, type.bits - 1)
        return self.resize(self.binary(self.dice.pick("lshr", "ashr"), wide, count), type.bits)

    def compared(self, type: Type, depth: int) -> Value:
        if type.bits > 1 and self.dice.chance(0.3):
            a, b = self.operands(self.integer_type(type.lanes), depth)
            return self.emit(type, self.intrinsic(type, self.dice.pick("scmp", "ucmp"), [type, a.type], a, b))
        return self.resize(self.condition(depth, type.lanes), type.bits, self.dice.pick("zext", "sext"))

    def bit_count(self, type: Type, depth: int) -> Value:
        name = self.dice.pick("ctlz", "cttz", "abs", "ctpop", "bitreverse", "ctpop" if type.bits % 16 else "bswap")
        a = self.expression(type, depth)
        if name not in ("ctlz", "cttz", "abs"):
            return self.call(name, a)
        if excludes := self.dice.chance(0.3):
            poisonous = 1 << (type.bits - 1) if name == "abs" else 0
            a = self.only_if(self.compare("ne", a, poisonous), a, ~poisonous)
        return self.call(name, a, BOOLEAN.literal(excludes))

    def clamped(self, type: Type, depth: int) -> Value:
        name = self.dice.pick("s", "u") + self.dice.pick("min", "max", "min", "max", "add.sat", "sub.sat", "shl.sat")
        if "shl" in name:
            return self.call(name, self.expression(type, depth), self.amount(type, depth))
        return self.call(name, *self.operands(type, depth))

    def funnel(self, type: Type, depth: int) -> Value:
        a, b, count = self.operands(type, depth, 3)
        if type.bits > 128:  # The judge's back end has no library call for the remainder of such a count.
            count = self.constant(type)
        return self.call(self.dice.pick("fshl", "fshr"), a, self.dice.pick(a, b), count)

    def overflowing(self, type: Type, depth: int) -> Value:
        name = self.dice.pick("s", "u") + self.dice.pick("add", "sub", "mul")
        result, overflows = self.with_overflow(name, *self.operands(type, depth))
        return self.binary("xor", result, self.resize(overflows, type.bits, "sext"))

    def from_float(self, type: Type, depth: int) -> Value:
        if type.bits > MAX_CONVERTED_BITS:
            return self.resize(self.from_float(type.integers(MAX_CONVERTED_BITS), depth), type.bits, "sext")
        source, sign = self.expression(self.float_type(type.lanes), depth), self.dice.pick("s", "u")
        if self.dice.chance(0.5):
            return self.emit(type, self.intrinsic(type, f"fpto{sign}i.sat", [type, source.type], source))
        limit = 2.0 ** (type.bits - (sign == "s"))
        above = self.compare("ogt", source, source.type.nearest(-limit - 1 if sign == "s" else -1))
        fits = self.binary("and", above, self.compare("olt", source, source.type.nearest(limit)))
        return self.cast(f"fpto{sign}i", self.only_if(fits, source), type)

    def reduced(self, type: Type, depth: int) -> Value:
        if type.lanes or not any(known.lanes for known in self.module.types):
            return self.plain(type, depth)
        name = self.dice.pick("add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax")
        source = self.expression(type.with_lanes(self.dice.pick(2, 3, 4, 8 if type.bits <= 32 else 2)), depth)
        return self.emit(type, self.intrinsic(type, f"vector.reduce.{name}", [source.type], source))

    # Floats.

    def arithmetic(self, type: Type, depth: int) -> Value:
        return self.binary(self.dice.pick(*["fadd", "fsub", "fmul", "fdiv"] * 3, "frem"), *self.operands(type, depth))

    def function(self, type: Type, depth: int) -> Value:
        name = self.dice.pick("sqrt", "floor", "ceil", "trunc", "rint", "round", "roundeven", "fma", "fma")
        return self.call(name, *self.operands(type, depth, 3 if name == "fma" else 1))

    def extreme(self, type: Type, depth: int) -> Value:
        name, (a, b) = self.dice.pick("minnum", "maxnum", "minimum", "maximum"), self.operands(type, depth)
        if name.endswith("mum"):
            return self.call(name, a, b)
        # These leave open what a signalling NaN gives, and the sign of a zero.
        a, b = (self.select(self.compare("uno", x, x), type.nearest(float("nan")), x) for x in (a, b))
        return self.binary("fadd", self.call(name, a, b), 0)

    def signed(self, type: Type, depth: int) -> Value:
        """These change only the sign bit. PTX's `neg` and `abs` may change the rest of a NaN too."""
        a = self.expression(type, depth)
        match self.dice.randrange(4):
            case 0:
                return self.emit(type, f"fneg {a}", loose=True)
            case 1:
                return self.call("fabs", a)
            case 2:
                return self.call("copysign", a, self.firm(self.operands(type, depth)[1]))
            case _:
                a, sign = self.firm(a), 1 << (type.bits - 1)
                operation, mask = self.dice.pick(("xor", sign), ("or", sign), ("and", sign - 1))
                bits = self.binary(operation, self.cast("bitcast", a, type.integers(type.bits)), mask)
                return self.cast("bitcast", bits, type)

    def converted(self, type: Type, depth: int) -> Value:
        if self.dice.chance(0.6):
            source = self.expression(self.integer_type(type.lanes), depth)
            source = self.resize(source, min(source.type.bits, MAX_CONVERTED_BITS))
            return self.cast(self.dice.pick("sitofp", "uitofp"), source, type)
        source = self.expression(self.float_type(type.lanes), depth)
        return replace(self.cast("fpext" if source.type.bits < type.bits else "fptrunc", source, type), loose=True)

    # Any type.

    def chosen(self, type: Type, depth: int) -> Value:
        value = self.select(self.condition(depth, self.dice.pick(0, type.lanes)), *self.operands(type, depth))
        return self.emit(type, f"freeze {value}", loose=value.loose) if self.dice.chance(0.1) else value

    def punned(self, type: Type, depth: int) -> Value:
        shapes = [Type(type.total // lanes, lanes) for lanes in (2, 3, 4, 8) if type.total % lanes == 0]
        shapes = [*shapes[: 4 * any(known.lanes for known in self.module.types)], Type(type.total)]
        shapes += [replace(shape, floating=True) for shape in shapes if shape.bits in (16, 32, 64)]
        return self.cast("bitcast", self.firm(self.expression(self.dice.choice(shapes), depth)), type)

    def lanewise(self, type: Type, depth: int) -> Value:
        dice, lanes = self.dice, max(known.lanes for known in self.module.types)
        if not lanes:
            return self.chosen(type, depth)
        if type.lanes and dice.chance(0.6):
            a, b = self.operands(type.with_lanes(dice.pick(lanes, type.lanes, 2)), depth)
            mask = Type(32, type.lanes).literal(*(dice.randrange(2 * a.type.lanes) for _ in range(type.lanes)))
            return self.emit(type, f"shufflevector {a}, {b}, {mask}", loose=a.loose or b.loose)
        lanes = type.lanes or lanes
        vector = self.expression(type.with_lanes(lanes), depth)
        at = self.below(self.index(depth), lanes) if dice.chance(0.4) else Type(32).literal(dice.randrange(lanes))
        if not type.lanes:
            return self.emit(type, f"extractelement {vector}, {at}", loose=vector.loose)
        lane = self.expression(type.with_lanes(0), depth)
        return self.emit(type, f"insertelement {vector}, {lane}, {at}", loose=vector.loose or lane.loose)

    def spilled(self, type: Type, depth: int) -> Value:
        """A value that has been through memory as its own type, alone or in an array."""
        if self.dice.chance(0.4):
            return self.through_global(self.expression(type, depth))
        values = self.operands(type, depth, self.dice.randint(2, 3))
        array = f"[{len(values)} x {type}]"
        base, whole = self.alloca(array), "zeroinitializer"
        as_one = self.dice.chance(0.3)
        for index, value in enumerate(values):
            if as_one:
                whole = self.named(f"insertvalue {array} {whole}, {value}, {index}")
            else:
                self.line(f"store {value}, ptr {self.named(f'getelementptr {type}, ptr {base}, i32 {index}')}")
        if as_one:
            self.line(f"store {array} {whole}, ptr {base}")
        place = self.named(f"getelementptr {array}, ptr {base}, i32 0, {self.below(self.index(depth), len(values))}")
        return self.emit(type, f"load {type}, ptr {place}", loose=any(value.loose for value in values))

    def loaded(self, type: Type, depth: int) -> Value:
        stored = self.stored(type)
        if not self.areas or stored.total > 8 * AREA_BYTES:
            return self.leaf(type)
        pointer, align = self.within(stored.total // 8, self.index(depth) if self.dice.chance(0.3) else None)
        return self.cast("trunc", self.emit(stored, f"load {stored}, {pointer}, align {align}"), type)

    def called(self, type: Type, depth: int) -> Value:
        if not self.module.helper or self.module.helper[0] != type:
            return self.chosen(type, depth)
        arguments = [str(self.expression(parameter, depth)) for parameter in self.module.helper[1]]
        return self.emit(type, f"call {type} @helper({', '.join([CONTEXT, *arguments])})", loose=True)


E = Expressions
ANY = {E.chosen: 2, E.punned: 1, E.lanewise: 2, E.spilled: 0.7, E.loaded: 2, E.called: 0.5}
INTEGERS = {E.plain: 8, E.flagged: 3, E.shift: 4, E.divide: 2, E.resized: 5, E.widened: 1, E.from_float: 0.7}
INTEGERS |= {E.bit_count: 2, E.clamped: 3, E.funnel: 1, E.overflowing: 1, E.compared: 2, E.reduced: 0.7}
FLOATS = {E.arithmetic: 8, E.function: 3, E.extreme: 1, E.signed: 3, E.converted: 4}
