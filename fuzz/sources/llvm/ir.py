"""Types, values, blocks and modules of LLVM IR, as text."""

from dataclasses import dataclass, field, replace

import numpy as np

from ..dice import Dice

GLOBAL = "ptr addrspace(1)"
# Every function takes these, so that it can read inputs and write results.
CONTEXT = f"{GLOBAL} %out, {GLOBAL} %in, i64 %id, i32 %n"


@dataclass(frozen=True)
class Type:
    """A number, or a vector of them if there are lanes."""

    bits: int
    lanes: int = 0
    floating: bool = False

    def __str__(self) -> str:
        element = {16: "half", 32: "float", 64: "double"}[self.bits] if self.floating else f"i{self.bits}"
        return f"<{self.lanes} x {element}>" if self.lanes else element

    @property
    def mangled(self) -> str:
        return f"{f'v{self.lanes}' if self.lanes else ''}{'f' if self.floating else 'i'}{self.bits}"

    @property
    def total(self) -> int:
        return self.bits * max(self.lanes, 1)

    def integers(self, bits: int) -> "Type":
        return Type(bits, self.lanes)

    def with_lanes(self, lanes: int) -> "Type":
        return replace(self, lanes=lanes)

    def literal(self, *numbers: int) -> "Value":
        """A constant, from the bits of each lane or of all."""
        if self.lanes:
            lanes = [str(self.with_lanes(0).literal(number)) for number in numbers]
            return Value(self, f"splat ({lanes[0]})" if len(lanes) == 1 else f"<{', '.join(lanes)}>")
        number = numbers[0] % (1 << self.bits)
        if not self.floating:
            return Value(self, str(number - (number >> (self.bits - 1) << self.bits)))
        if self.bits == 32:  # It is written as a double. A conversion would quiet a NaN.
            special = number >> 31 << 63 | 0x7FF << 52 | (number & 0x7FFFFF) << 29
            is_special = number >> 23 & 0xFF == 0xFF
            number = special if is_special else int(np.uint32(number).view("f4").astype("f8").view("u8"))
        return Value(self, f"0xH{number:04X}" if self.bits == 16 else f"0x{number:016X}")

    def nearest(self, number: float) -> "Value":
        """A constant float, which is infinite if the type is too small."""
        with np.errstate(over="ignore"):
            return self.literal(int(np.array(number).astype(f"f{self.bits // 8}").view(f"u{self.bits // 8}")))


@dataclass(frozen=True)
class Value:
    """`loose` marks a float that may be a NaN whose sign and payload are open."""

    type: Type
    name: str
    loose: bool = False

    def __str__(self) -> str:
        return f"{self.type} {self.name}"


@dataclass
class Block:
    """`phis` are by variable. `edges` hold each predecessor's label and its values of the variables."""

    label: str
    phis: dict[int, Value] = field(default_factory=dict)
    edges: list[tuple[str, list[Value]]] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        phis = [
            f"{phi.name} = phi {phi.type} " + ", ".join(f"[{values[i].name}, %{label}]" for label, values in self.edges)
            for i, phi in self.phis.items()
        ]
        return "\n  ".join([f"{self.label}:", *phis, *self.lines])


class Module:
    """The functions, and two buffers that hold a column for each input and result, with a cell for each thread."""

    def __init__(self, dice: Dice, threads: int) -> None:
        self.dice, self.threads = dice, threads
        self.inputs, self.outputs = bytearray(64), bytearray(64)
        self.declarations: set[str] = set()
        self.functions: list[str] = []
        # The helper's result and parameters, once there is one.
        self.helper: tuple[Type, list[Type]] | None = None
        # Few types, so that operations meet each other and not only casts.
        lanes = dice.pick(0, 0, 0, dice.pick(1, 2, 2, 3, 4, 4, 5, 8))
        self.types = [Type(self.width(lanes), dice.pick(0, lanes, lanes)) for _ in range(dice.randint(1, 3))]
        if dice.chance(0.35):
            self.types.append(Type(dice.pick(16, 32, 32, 64), dice.pick(0, lanes), floating=True))

    def width(self, lanes: int) -> int:
        dice = self.dice
        usual = dice.pick(1, 8, 8, 16, 16, 32, 32, 32, 64, 64)
        near = dice.pick(2, 8, 16, 24, 32, 48, 64) + dice.randint(-1, 1)
        if lanes:
            return dice.pick(usual, usual, usual, near, dice.randint(1, 128 if lanes < 4 else 32))
        wide = dice.pick(128, 128, 128, 127, 96, 129, 256, dice.randint(129, 300))
        return dice.pick(
            usual, usual, near, near, dice.randint(1, 64), dice.randint(1, 128), dice.randint(1, 128), wide
        )

    def column(self, buffer: bytearray, cells: list[bytes]) -> int:
        """Adds a column to a buffer, and gives its offset."""
        buffer += bytes(-len(buffer) % 64)
        offset = len(buffer)
        buffer += b"".join(cells)
        return offset

    def __str__(self) -> str:
        return "\n".join([*sorted(self.declarations), *self.functions])


class Builder:
    """Writes one function. Variables are SSA values that get phis where blocks join."""

    def __init__(self, module: Module) -> None:
        self.module, self.dice = module, module.dice
        self.blocks = [Block("entry")]
        self.variables: list[Value] = []
        # The last value of each type in this block, so that expressions share operands.
        self.recent: dict[Type, Value] = {}
        self.names = 0

    def name(self, stem: str) -> str:
        self.names += 1
        return f"{stem}{self.names}"

    def line(self, text: str) -> None:
        self.blocks[-1].lines.append(text)

    def named(self, text: str) -> str:
        name = self.name("%v")
        self.line(f"{name} = {text}")
        return name

    def emit(self, type: Type, text: str, *, loose: bool = False) -> Value:
        return Value(type, self.named(text), loose and type.floating)

    def binary(self, operation: str, a: Value, b: Value | int) -> Value:
        b = a.type.literal(b) if isinstance(b, int) else b
        return self.emit(a.type, f"{operation} {a}, {b.name}", loose=True)

    def compare(self, predicate: str, a: Value, b: Value | int) -> Value:
        b = a.type.literal(b) if isinstance(b, int) else b
        return self.emit(a.type.integers(1), f"{'fcmp' if a.type.floating else 'icmp'} {predicate} {a}, {b.name}")

    def select(self, condition: Value, a: Value, b: Value) -> Value:
        return self.emit(a.type, f"select {condition}, {a}, {b}", loose=a.loose or b.loose)

    def cast(self, operation: str, value: Value, to: Type) -> Value:
        return value if value.type == to else self.emit(to, f"{operation} {value} to {to}")

    def resize(self, value: Value, bits: int, extension: str = "zext") -> Value:
        return self.cast("trunc" if bits < value.type.bits else extension, value, value.type.integers(bits))

    def intrinsic(self, result: Type | str, name: str, overloads: list[Type], *operands: Value) -> str:
        """The text of a call."""
        symbol = ".".join(["@llvm", name, *(type.mangled for type in overloads)])
        self.module.declarations.add(f"declare {result} {symbol}({', '.join(str(value.type) for value in operands)})")
        return f"call {result} {symbol}({', '.join(map(str, operands))})"

    def call(self, name: str, *operands: Value) -> Value:
        """Calls an intrinsic whose result is like its first operand."""
        type = operands[0].type
        return self.emit(type, self.intrinsic(type, name, [type], *operands), loose=True)

    def terminate(self, text: str, *targets: Block) -> None:
        self.line(text)
        for target in targets:
            target.edges.append((self.blocks[-1].label, list(self.variables)))

    def jump(self, target: Block) -> None:
        self.terminate(f"br label %{target.label}", target)

    def branch(self, condition: Value, yes: Block, no: Block) -> None:
        self.terminate(f"br {condition}, label %{yes.label}, label %{no.label}", yes, no)

    def enter(self, block: Block, *, cyclic: bool = False) -> None:
        """Goes on in a block. Unless it is `cyclic`, all its edges are known."""
        for index, variable in enumerate(self.variables):
            arriving = {values[index] for _, values in block.edges}
            if cyclic or len(arriving) > 1:
                self.variables[index] = block.phis[index] = replace(variable, name=self.name("%p"))
            else:
                self.variables[index] = arriving.pop()
        self.blocks.append(block)
        self.recent.clear()

    def finish(self, header: str) -> None:
        self.module.functions.append("\n".join([f"define {header} {{", *map(str, self.blocks), "}"]))
