"""Random expressions. None has an effect, and each has exactly one result, but for the bits of a NaN."""

from .source import INT, LANES, LONG, UINT, File, Type, Variable, Writer

# Each suffix, with the function that rounds a float to an integer in that way.
ROUNDINGS = {"": "trunc", "_rte": "rint", "_rtz": "trunc", "_rtp": "ceil", "_rtn": "floor"}
COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
FLOAT_RELATIONS = ("isequal", "isnotequal", "isgreater", "isgreaterequal", "isless", "islessequal", "islessgreater")
FLOAT_RELATIONS_WITH_NAN = ("isordered", "isunordered")


def convert(text: str, source: Type, to: Type) -> str:
    """An integer as another integer type, modulo its size."""
    return text if source == to else f"convert_{to}({text})" if to.vector else to.of(text)


def either(built_in: str, meaning: str) -> str:
    """For a built-in that Oclgrind gets wrong: kopt compiles it, and Oclgrind runs its meaning in other terms."""
    return f"EITHER({built_in}, {meaning})"


def wrapping(type: Type, a: str, operator: str, b: str) -> str:
    """Arithmetic with no signed overflow, which C's promotion to `int` could also bring."""
    if type.vector:
        return f"as_{type}(as_{type.unsigned}({a}) {operator} as_{type.unsigned}({b}))"
    wide = Type("u", max(type.bits, 32))
    return type.of(f"{convert(a, type, wide)} {operator} {convert(b, type, wide)}")


class Expressions(Writer):
    """Each form takes the type to give, and the depth left for its operands. Its text needs no more brackets."""

    def __init__(self, file: File, *, in_kernel: bool) -> None:
        super().__init__(file)
        self.in_kernel = in_kernel

    def expression(self, type: Type, depth: int) -> str:
        with self.dice.part() as kept:
            if not kept:
                return self.input(type)
            if depth <= 0 or self.dice.chance(0.1):
                return self.leaf(type)
            return self.dice.form(ANY | (FLOATS if type.floating else INTEGERS))(self, type, depth - 1)

    def constant(self, type: Type) -> str:
        return type.literal(*(type.number(self.dice) for _ in range(self.dice.pick(1, type.lanes))))

    def operands(self, type: Type, depth: int, count: int = 2) -> list[str]:
        """Constants are common after the first, since most rewrites need one."""
        odds = [0.05] + [0.3] * (count - 1)
        return [self.constant(type) if self.dice.chance(p) else self.expression(type, depth) for p in odds]

    def named_operands(self, type: Type, depth: int, count: int = 2) -> list[str]:
        return [self.named(type, operand) for operand in self.operands(type, depth, count)]

    def call(self, name: str, type: Type, depth: int, count: int) -> str:
        return f"{name}({', '.join(self.operands(type, depth, count))})"

    def integer_type(self, lanes: int = 1) -> Type:
        known = [type.with_lanes(lanes) for type in self.file.types if not type.floating]
        return self.dice.pick(*known, self.file.integer_type(lanes))

    def below(self, limit: int, depth: int = 0) -> str:
        """An index."""
        if self.dice.chance(0.4):
            return str(self.dice.randrange(limit))
        return f"{UINT.of(self.expression(self.integer_type(), depth))} % {limit}"

    def place(self, variable: Variable) -> str:
        return f"{variable.name}[{self.below(variable.length)}]" if variable.length else variable.name

    def leaf(self, type: Type) -> str:
        dice = self.dice
        variables = [variable for variable in self.variables if variable.type == type]
        if variables and dice.chance(0.7):
            return self.place(dice.choice(variables))
        scalars = [v.name for v in self.variables if not (v.type.vector or v.type.floating or v.length)]
        if scalars and not type.vector and dice.chance(0.4 if self.in_kernel else 0.9):
            return type.of(dice.choice(scalars))
        return self.input(type)

    def input(self, type: Type) -> str:
        """A load from a buffer that nothing writes."""
        dice, file = self.dice, self.file
        if not self.in_kernel:
            return self.constant(type)
        buffers = file.inputs.setdefault(type, [])
        if not buffers or dice.chance(0.6 / len(buffers)):
            buffers.append(file.buffer(type, "in", 2 * file.items + 2, "global const"))
        buffer = dice.choice(buffers)
        other = dice.pick("id + 1", "2 * id", "2 * id + 1", f"{file.items} - id", "id / 2", "id ^ 1", "lid", "group")
        at = dice.pick("id", "id", other)
        if not type.vector:
            return f"{buffer}[{at}]"
        return dice.pick(f"vload{type.lanes}({at}, {buffer})", f"((global const {type} *){buffer})[{at}]")

    def firm(self, type: Type, text: str) -> str:
        """This value with defined bits: a NaN becomes a number."""
        if not type.floating:
            return text
        name = self.named(type, text)
        return f"({name} != {name} ? {type.of(42)} : {name})"

    def comparison(self, type: Type, depth: int) -> str:
        """Compares values of this type, and gives `type.truth`."""
        dice = self.dice
        if type.floating and dice.chance(0.2):
            return self.call(dice.pick(*FLOAT_RELATIONS, *FLOAT_RELATIONS_WITH_NAN), type, depth, 2)
        if type.floating and dice.chance(0.25):
            name = dice.pick("isnan", "isinf", "isfinite", "isnormal", "signbit")
            operand = self.expression(type, depth)
            if name == "isnormal" and type.bits == 32:  # Oclgrind widens it first, which makes a subnormal normal.
                x = self.temporary(type, operand)
                return either(f"isnormal({x})", f"isnormal({x}) && fabs({x}) >= FLT_MIN")
            return f"{name}({self.firm(type, operand) if name == 'signbit' else operand})"
        if depth > 0 and dice.chance(0.25):
            a, b = self.comparison(type, depth - 1), self.comparison(type, depth - 1)
            return f"({dice.pick('', '!')}{a} {dice.pick('&&', '||')} {b})"
        a, b = self.operands(type, depth)
        return f"({a} {dice.choice(COMPARISONS)} {b})"

    def condition(self, depth: int) -> str:
        """An `int` that is 0 or 1."""
        type = self.dice.choice(self.file.types)
        if type.vector and self.dice.chance(0.5):
            return f"{self.dice.pick('any', 'all')}({self.comparison(type, depth)})"
        return self.comparison(type.element, depth)

    # Integers.

    def plain(self, type: Type, depth: int) -> str:
        a, b = self.operands(type, depth)
        match self.dice.pick("+", "+", "-", "*", "&", "|", "^", "~"):
            case "+" | "-" | "*" as operator:
                return wrapping(type, a, operator, b)
            case "~":
                return type.of(f"~{a}")
            case operator:
                return type.of(f"{a} {operator} {b}")

    def bounded(self, type: Type, depth: int) -> str:
        """Arithmetic whose operands are too small to overflow, so that clang may say it does not."""
        dice = self.dice
        operator = dice.pick("+", "-", "*")
        if type.bits > 8 and dice.chance(0.5):
            half = Type("i", type.bits // 2, type.lanes)
            a, b = (convert(operand, half, type.signed) for operand in self.operands(half, depth))
        else:
            count = type.bits // 2 if operator == "*" else dice.randint(1, type.bits - 1)
            a, b = (f"({operand} >> {count})" for operand in self.operands(type.signed, depth))
        return convert(type.signed.of(f"{a} {operator} {b}"), type.signed, type)

    def shift(self, type: Type, depth: int) -> str:
        """OpenCL takes the count modulo the width."""
        count_type = self.dice.pick(type, type.element if type.vector else self.integer_type())
        count = self.constant(count_type) if self.dice.chance(0.4) else self.expression(count_type, depth)
        return type.of(f"{self.expression(type, depth)} {self.dice.pick('<<', '>>')} {count}")

    def divide(self, type: Type, depth: int) -> str:
        dice, operator = self.dice, self.dice.pick("/", "%")
        if dice.chance(0.4) and 0 < (number := type.number(dice)) < (1 << type.bits) - 1:
            return type.of(f"{self.expression(type, depth)} {operator} {type.literal(number)}")
        a, b = self.named_operands(type, depth)
        bad = f"{b} == {type.literal(0)}"
        if type.kind == "i":
            bad = f"({bad} || ({a} == {type.literal(type.least)} && {b} == {type.literal(-1)}))"
        if dice.chance(0.4):
            return type.of(f"{a} {operator} ({bad} ? {type.literal(1)} : {b})")
        # A division by zero gives some value, which is not used.
        quotient = type.of(f"{a} {operator} {b}")
        return type.of(f"{bad} ? {a} : {self.temporary(type, quotient) if dice.chance(0.5) else quotient}")

    def built_in(self, type: Type, depth: int) -> str:
        counts = {"clz": 1, "popcount": 1, "mad_hi": 3, "mad_sat": 3, "bitselect": 3}
        name = self.dice.pick(*counts, "add_sat", "sub_sat", "hadd", "rhadd", "mul_hi", "rotate", "min", "max")
        if name == "mad_hi":  # Its sum may overflow.
            return convert(self.call(name, type.unsigned, depth, 3), type.unsigned, type)
        if name.endswith("_sat") and type.element == LONG:
            return self.saturated_long(name, type, depth)
        return self.call(name, type, depth, counts.get(name, 2))

    def saturated_long(self, name: str, type: Type, depth: int) -> str:
        """Oclgrind misjudges when these overflow, so it computes both halves of the exact result."""
        operands = [self.temporary(type, x) for x in self.operands(type, depth, 3 if name == "mad_sat" else 2)]
        a, b = operands[:2]
        if name == "mad_sat":
            high, low, addend = f"mul_hi({a}, {b})", wrapping(type, a, "*", b), operands[2]
        elif name == "sub_sat":
            high, low, addend = f"({b} > 0 ? {type.of(-1)} : {type.of(0)})", wrapping(type, type.of(0), "-", b), a
        else:
            high, low, addend = f"({a} >> 63)", a, b
        carry = f"as_{type}(hadd(as_{type.unsigned}({low}), as_{type.unsigned}({addend})) >> 63)"
        high, low = f"({high} + ({addend} >> 63) + {carry})", wrapping(type, low, "+", addend)
        return either(f"{name}({', '.join(operands)})", f"{high} == {low} >> 63 ? {low} : {high} >> 63 ^ LONG_MAX")

    def magnitude(self, type: Type, depth: int) -> str:
        name, count = self.dice.pick(("abs", 1), ("abs_diff", 2))
        return convert(self.call(name, self.dice.pick(type, type.signed), depth, count), type.unsigned, type)

    def clamped(self, type: Type, depth: int) -> str:
        a, b = self.named_operands(self.dice.pick(type, type.element), depth)
        x, low, high = self.named(type, self.expression(type, depth)), f"min({a}, {b})", f"max({a}, {b})"
        # Oclgrind reads past scalar bounds of a vector.
        return either(f"clamp({x}, {low}, {high})", f"clamp({x}, {type.of(low)}, {type.of(high)})")

    def upsampled(self, type: Type, depth: int) -> str:
        if type.bits == 8:
            return self.built_in(type, depth)
        half = type.with_bits(type.bits // 2)
        return f"upsample({self.expression(half, depth)}, {self.expression(half.unsigned, depth)})"

    def product24(self, type: Type, depth: int) -> str:
        word = type.with_bits(32)
        a, b, c = self.operands(word, depth, 3)
        if word.kind == "i":
            a, b, c = f"{a} >> 8", f"{b} >> 25", f"{c} >> 2"
        else:
            a, b = f"{a} >> 8", f"{b} & 0xffffffU"
        return convert(self.dice.pick(f"mul24({a}, {b})", f"mad24({a}, {b}, {c})"), word, type)

    def resized(self, type: Type, depth: int) -> str:
        source = self.integer_type(type.lanes)
        if self.dice.chance(0.5):
            return f"convert_{type}_sat({self.expression(source, depth)})"
        return convert(self.expression(source, depth), source, type)

    def compared(self, type: Type, depth: int) -> str:
        source = self.dice.choice(self.file.types).with_lanes(type.lanes)
        return convert(self.comparison(source, depth), source.truth, type)

    def from_float(self, type: Type, depth: int) -> str:
        dice = self.dice
        source, rounding = Type("f", dice.pick(32, 64), type.lanes), dice.pick(*ROUNDINGS)
        x = self.named(source, self.expression(source, depth))
        whole = f"{ROUNDINGS[rounding]}({x})"  # Oclgrind ignores _rtp and _rtn here, and does not make 0 of a NaN.
        if dice.chance(0.6):
            name = f"convert_{type}_sat"
            return either(f"{name}{rounding}({x})", f"{name}({x} != {x} ? {source.of(0)} : {whole})")
        fits = f"({x} >= {source.of(f'{type.least}.0')} && {x} < {source.of(f'{type.least + (1 << type.bits) - 2}.0')})"
        # Out of range, it gives some value, which is not used.
        rounded = either(f"convert_{type}{rounding}({x})", f"convert_{type}({whole})")
        result = self.temporary(type, rounded if rounding else convert(x, source, type))
        return type.of(f"{convert(fits, source.truth, type.truth)} ? {result} : {self.constant(type)}")

    # Floats.

    def arithmetic(self, type: Type, depth: int) -> str:
        a, b = self.operands(type, depth)
        return f"({a} {self.dice.pick('+', '-', '*', '+', '-', '*', '/')} {b})"

    def function(self, type: Type, depth: int) -> str:
        counts = {"fma": 3, "fdim": 2, "fmod": 2, "remainder": 2, "nextafter": 2}
        name = self.dice.pick(*counts, "fma", "-", "fabs", "sqrt", "floor", "ceil", "trunc", "rint", "round", "logb")
        return f"({self.call(name, type, depth, counts.get(name, 1))})"

    def extreme(self, type: Type, depth: int) -> str:
        """The sum hides the sign of a zero, which these leave open. A product quiets a signalling NaN."""
        a, b = (f"{operand} * {type.of(2)}" for operand in self.operands(type, depth))
        return f"({self.dice.pick('fmin', 'fmax', 'fmin', 'fmax', 'minmag', 'maxmag')}({a}, {b}) + {type.of(0)})"

    def signed(self, type: Type, depth: int) -> str:
        a, b = self.named_operands(type, depth)
        if self.dice.chance(0.3):  # Oclgrind makes -0 of 0.
            return either(f"sign({a})", f"({a} == 0 ? {a} : sign({a}))")
        return f"copysign({a}, {self.firm(type, b)})"

    def scaled(self, type: Type, depth: int) -> str:
        exponents = INT.with_lanes(type.lanes)
        exponent = f"{self.expression(exponents, depth)} % {self.dice.pick(8, 300, 2200)}"
        return f"ldexp({self.expression(type, depth)}, {exponent})"

    def to_float(self, type: Type, depth: int) -> str:
        dice = self.dice
        source = dice.pick(self.integer_type(type.lanes), self.integer_type(type.lanes), type.with_bits(96 - type.bits))
        operand, rounding = self.expression(source, depth), dice.pick(*ROUNDINGS)
        return f"convert_{type}{rounding}({operand})" if rounding else convert(operand, source, type)

    def through_half(self, type: Type, depth: int) -> str:
        value, bits = self.expression(type, depth), self.file.name("h")
        self.line(f"ushort {bits}[{type.lanes}];")
        self.line(f"vstore_half{type.suffix}{self.dice.pick(*ROUNDINGS)}({value}, 0, (half *){bits});")
        return convert(f"vload_half{type.suffix}(0, (const half *){bits})", type.with_bits(32), type)

    # Any type.

    def chosen(self, type: Type, depth: int) -> str:
        dice, (a, b) = self.dice, self.operands(type, depth)
        if dice.chance(0.3):
            return f"select({a}, {b}, {self.expression(dice.pick(type.signed, type.unsigned), depth)})"
        if type.vector and dice.chance(0.6):
            return f"({self.comparison(type, depth)} ? {a} : {b})"
        return type.of(f"{self.condition(depth)} ? {a} : {b}")

    def punned(self, type: Type, depth: int) -> str:
        """The same bytes as another type. The fourth lane of a vector of three is undefined."""
        size = type.bits * type.lanes
        shapes = [(size // lanes, lanes) for lanes in ((3,) if type.lanes == 3 else (1, 2, 4, 8, 16))]
        sources = [Type(kind, bits, lanes) for kind in "iu" for bits, lanes in shapes if bits in (8, 16, 32, 64)]
        source = self.dice.pick(*sources, *(Type("f", bits, lanes) for bits, lanes in shapes if bits in (32, 64)))
        value = self.firm(source, self.expression(source, depth))
        if self.dice.chance(0.8):
            return f"as_{type}({value})"
        name = self.file.name("u")
        self.line(f"union {{ {source} from; {type} to; }} {name} = {{ {value} }};")
        return f"{name}.to"

    def swizzled(self, type: Type, depth: int) -> str:
        dice = self.dice
        if self.file.lanes == 1:
            return self.chosen(type, depth)
        if type.lanes in (1, 2, 4) and dice.chance(0.3):
            return f"({self.expression(type.with_lanes(2 * type.lanes), depth)}).{dice.pick('lo', 'hi', 'even', 'odd')}"
        if type.vector and dice.chance(0.3):
            first = dice.choice([lanes for lanes in (1, *LANES) if type.lanes - lanes in (1, *LANES)])
            parts = (self.expression(type.with_lanes(lanes), depth) for lanes in (first, type.lanes - first))
            return type.of(", ".join(parts))
        lanes = "".join(f"{dice.randrange(self.file.lanes):x}" for _ in range(type.lanes))
        return f"({self.expression(type.with_lanes(self.file.lanes), depth)}).s{lanes}"

    def shuffled(self, type: Type, depth: int) -> str:
        if type.lanes not in (2, 4, 8):
            return self.swizzled(type, depth)
        name, count = self.dice.pick(("shuffle", 1), ("shuffle2", 2))
        sources = self.operands(type.with_lanes(self.dice.pick(2, 4, type.lanes)), depth, count)
        return f"{name}({', '.join(sources)}, {self.operands(type.unsigned, depth)[1]})"

    def looked_up(self, type: Type, depth: int) -> str:
        name, length = self.file.name("table"), self.dice.randint(1, 6)
        values = ", ".join(self.constant(type) for _ in range(length))
        self.file.definitions.append(f"constant {type} {name}[{length}] = {{{values}}};")
        return f"{name}[{self.below(length, depth)}]"

    def called(self, type: Type, depth: int) -> str:
        helpers = [helper for helper in self.file.helpers if helper.result == type and not helper.mutates]
        if not helpers:
            return self.chosen(type, depth)
        helper = self.dice.choice(helpers)
        return f"{helper.name}({', '.join(self.expression(parameter, depth) for parameter in helper.parameters)})"


E = Expressions
ANY = {E.chosen: 3, E.punned: 1.5, E.swizzled: 2, E.shuffled: 0.7, E.looked_up: 0.5, E.called: 2}
INTEGERS = {E.plain: 7, E.bounded: 3, E.shift: 4, E.divide: 2, E.built_in: 7, E.magnitude: 1, E.clamped: 0.7}
INTEGERS |= {E.upsampled: 0.7, E.product24: 0.7, E.resized: 5, E.compared: 2, E.from_float: 1.5}
FLOATS = {E.arithmetic: 8, E.function: 4, E.extreme: 1, E.signed: 1, E.scaled: 0.5, E.to_float: 5, E.through_half: 1}
