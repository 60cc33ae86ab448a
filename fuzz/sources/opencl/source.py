"""Types, buffers and functions of OpenCL C, as text."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from ..dice import Dice

INTEGER_NAMES = {8: "char", 16: "short", 32: "int", 64: "long"}
LANES = (2, 3, 4, 8, 16)


@dataclass(frozen=True)
class Type:
    """A number, or a vector of them. `kind` is NumPy's letter: i, u or f."""

    kind: str
    bits: int
    lanes: int = 1

    def __str__(self) -> str:
        if self.floating:
            return f"{'float' if self.bits == 32 else 'double'}{self.suffix}"
        return f"{'u' * (self.kind == 'u')}{INTEGER_NAMES[self.bits]}{self.suffix}"

    @property
    def suffix(self) -> str:
        return str(self.lanes) if self.vector else ""

    @property
    def floating(self) -> bool:
        return self.kind == "f"

    @property
    def vector(self) -> bool:
        return self.lanes > 1

    @property
    def element(self) -> "Type":
        return self.with_lanes(1)

    @property
    def signed(self) -> "Type":
        return replace(self, kind="i")

    @property
    def unsigned(self) -> "Type":
        return replace(self, kind="u")

    @property
    def truth(self) -> "Type":
        """The type of a comparison."""
        return self.signed if self.vector else INT

    @property
    def least(self) -> int:
        return -(1 << (self.bits - 1)) if self.kind == "i" else 0

    def with_lanes(self, lanes: int) -> "Type":
        return replace(self, lanes=lanes)

    def with_bits(self, bits: int) -> "Type":
        return replace(self, bits=bits)

    def number(self, dice: Dice) -> int:
        """The bits of a random element."""
        return dice.floating(self.bits) if self.floating else dice.integer(self.bits)

    def spell(self, bits: int) -> str:
        """An element as a constant expression."""
        bits %= 1 << self.bits
        if not self.floating:
            return f"({self.element}){bits:#x}{'UL' if self.bits == 64 else 'U'}"
        number = float(np.array(bits, f"u{self.bits // 8}").view(f"f{self.bits // 8}"))
        if math.isfinite(number):
            return f"({number.hex()}{'f' * (self.bits == 32)})"
        if math.isnan(number):  # clang's NAN is no constant expression.
            return f'({self.element})__builtin_nanf("")'
        return f"({self.element}){'-' * (number < 0)}INFINITY"

    def literal(self, *numbers: int) -> str:
        """A constant, from the bits of each lane or of all."""
        return self.of(", ".join(map(self.spell, numbers))) if self.vector else f"({self.spell(numbers[0])})"

    def of(self, text: str | int) -> str:
        """A cast of a scalar, or a vector of some parts."""
        return f"(({self})({text}))"


INT, UINT, LONG = Type("i", 32), Type("u", 32), Type("i", 64)


@dataclass(frozen=True)
class Variable:
    """Something that has a name or a path. If it has a `length`, it is an array."""

    type: Type
    name: str
    length: int = 0
    writable: bool = True

    @property
    def declaration(self) -> str:
        return f"{self.type} {self.name}{f'[{self.length}]' if self.length else ''}"


@dataclass(frozen=True)
class Helper:
    """A function with no effect but on the struct that its last parameter points to, if it `mutates`."""

    name: str
    result: Type
    parameters: list[Type]
    mutates: bool


class File:
    """What the functions share: the launch, the kernel's parameters, and the definitions so far."""

    def __init__(self, dice: Dice, grid: tuple[int, ...], block: tuple[int, ...]) -> None:
        self.dice = dice
        self.group_size, self.items = math.prod(block), math.prod(grid + block)
        self.definitions: list[str] = []
        self.helpers: list[Helper] = []
        self.parameters: list[str] = []
        self.arguments: list[np.ndarray | int] = []
        self.inputs: dict[Type, list[str]] = {}
        self.restrict = dice.pick("", "", "restrict ")
        self.names = 0
        # Few types, so that operations meet each other and not only conversions.
        self.lanes = dice.pick(1, 1, 1, dice.pick(2, 2, 3, 4, 4), dice.pick(2, 3, 4, 4, 8, 8, 16))
        self.types = [self.integer_type(dice.pick(1, self.lanes, self.lanes)) for _ in range(dice.randint(1, 3))]
        if dice.chance(0.4):
            self.types.append(Type("f", dice.pick(32, 32, 64), dice.pick(1, self.lanes)))
        # The members of `struct S`.
        self.fields = [
            Variable(dice.choice(self.types), f"f{i}", dice.pick(0, 0, 2, 3)) for i in range(dice.pick(2, 3))
        ]

    def integer_type(self, lanes: int) -> Type:
        return Type(self.dice.pick("i", "u"), self.dice.pick(8, 16, 32, 32, 64), lanes)

    def name(self, stem: str) -> str:
        self.names += 1
        return f"{stem}{self.names}"

    def parameter(self, type: str, stem: str, argument: np.ndarray | int) -> str:
        name = f"{stem}{len(self.arguments)}"
        self.parameters.append(f"{type}{name}")
        self.arguments.append(argument)
        return name

    def numbers(self, type: Type, count: int) -> np.ndarray:
        """Random elements. They come from a small pool, so that some operands are equal."""
        pool = np.array([type.number(self.dice) for _ in range(48)], f"u{type.bits // 8}")
        return np.random.default_rng(self.dice.getrandbits(32)).choice(pool, count).view(f"{type.kind}{type.bits // 8}")

    def buffer(self, type: Type, stem: str, count: int, space: str = "global") -> str:
        """A new buffer of random elements, with room for `count` values of this type."""
        elements = self.numbers(type, count * (4 if type.lanes == 3 else type.lanes))
        return self.parameter(f"{space} {type.element} *{self.restrict}", stem, elements)


class Writer:
    """Writes the body of one function."""

    def __init__(self, file: File) -> None:
        self.file, self.dice = file, file.dice
        self.lines: list[str] = []
        self.depth = 1
        self.variables: list[Variable] = []
        self.structs: list[str] = []

    def line(self, text: str) -> None:
        self.lines.append("  " * self.depth + text)

    @contextmanager
    def scope(self, head: str = "", tail: str = "") -> Iterator[None]:
        variables, structs = list(self.variables), list(self.structs)
        self.line(f"{head} {{".lstrip())
        self.depth += 1
        yield
        self.depth -= 1
        self.line(f"}} {tail}".rstrip())
        self.variables, self.structs = variables, structs

    def temporary(self, type: Type, text: str) -> str:
        """A name that no other expression uses, so its value may be unspecified."""
        name = self.file.name("t")
        self.line(f"{type} {name} = {text};")
        return name

    def named(self, type: Type, text: str) -> str:
        """A name that later expressions may use too."""
        name = self.temporary(type, text)
        self.variables.append(Variable(type, name, writable=False))
        return name

    def add_struct(self, name: str) -> None:
        self.structs.append(name)
        self.variables += [replace(field, name=f"{name}.{field.name}") for field in self.file.fields]
