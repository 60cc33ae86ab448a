"""Loads and stores: of the buffers' columns, of typed arrays, and of bytes that are read as any type."""

from dataclasses import dataclass, replace

from .ir import GLOBAL, Builder, Module, Type, Value

AREA_BYTES = 48


@dataclass(frozen=True)
class Area:
    """Bytes that only one thread touches. They are aligned to 16."""

    pointer_type: str
    name: str


def alignment(offset: int) -> int:
    return min(offset & -offset, 16) if offset else 16


class Memory(Builder):
    def __init__(self, module: Module) -> None:
        super().__init__(module)
        self.areas: list[Area] = []

    def firm(self, value: Value) -> Value:
        """This value with defined bits: a NaN that arithmetic may have made becomes a number."""
        if not value.loose:
            return value
        return replace(self.select(self.compare("uno", value, value), value.type.nearest(42), value), loose=False)

    def stored(self, type: Type) -> Type:
        """A type that holds this one and fills its bytes. LLVM leaves the spare bits of the others open."""
        if type.floating:
            return type
        whole = max(8, 1 << (type.bits - 1).bit_length())
        return type.integers(whole if type.lanes or self.dice.chance(0.5) else -(-type.bits // 8) * 8)

    def cell(self, buffer: str, cells: list[bytes]) -> str:
        """This thread's place in a new column."""
        offset = self.module.column(self.module.inputs if buffer == "%in" else self.module.outputs, cells)
        return self.named(f"getelementptr [{len(cells[0])} x i8], {GLOBAL} {buffer}, i64 %id, i64 {offset}")

    def input(self, type: Type) -> Value:
        dice, stored = self.dice, self.stored(type)

        def lane() -> bytes:
            number = dice.floating(type.bits) if type.floating else dice.integer(type.bits)
            return (number | dice.getrandbits(stored.bits - type.bits) << type.bits).to_bytes(
                stored.bits // 8, "little"
            )

        cells = [b"".join(lane() for _ in range(type.lanes or 1)) for _ in range(self.module.threads)]
        place = self.cell("%in", cells)
        loaded = self.emit(stored, f"load {stored}, {GLOBAL} {place}, align {alignment(stored.total // 8)}")
        return self.cast("trunc", loaded, type)

    def output(self, value: Value) -> None:
        stored = self.stored(value.type)
        value = self.cast(self.dice.pick("zext", "sext"), self.firm(value), stored)
        place = self.cell("%out", [b"\xa5" * (stored.total // 8)] * self.module.threads)
        self.line(f"store {value}, {GLOBAL} {place}, align {alignment(stored.total // 8)}")

    def through_global(self, value: Value) -> Value:
        """Stores a value of any width and loads it again, then wipes the bytes whose spare bits are open."""
        size = -(-value.type.total // 8)
        place = f"{GLOBAL} {self.cell('%out', [b'Z' * (size + 3)] * self.module.threads)}, align 1"
        volatile = self.dice.pick("", "volatile ")
        self.line(f"store {volatile}{value}, {place}")
        loaded = self.emit(value.type, f"load {volatile}{value.type}, {place}", loose=value.loose)
        if value.loose or value.type.total % 8:
            self.line(f"store {Type(8 * size).literal(0)}, {place}")
        return loaded

    def alloca(self, type: str) -> str:
        name = self.name("%a")
        self.blocks[0].lines.insert(0, f"{name} = alloca {type}")
        return name

    def add_area(self) -> None:
        """Adds an area of random bytes, in the output or on the stack."""
        cells = [self.dice.randbytes(AREA_BYTES) for _ in range(self.module.threads)]
        if self.dice.chance(0.5):
            self.areas.append(Area(GLOBAL, self.cell("%out", cells)))
        else:
            self.areas.append(Area("ptr", self.alloca(f"[{AREA_BYTES} x i8], align 16")))
            self.copy(
                "memcpy", f"ptr {self.areas[-1].name}", f"{GLOBAL} {self.cell('%in', cells)}", f"i64 {AREA_BYTES}"
            )

    def copy(self, name: str, target: str, source: str, size: str) -> None:
        spaces = ".".join("p1" if pointer.startswith(GLOBAL) else "p0" for pointer in (target, source))
        self.line(f"call void @llvm.{name}.{spaces}.i64({target}, {source}, {size}, i1 false)")

    def below(self, value: Value, limit: int) -> Value:
        """An index from a scalar integer."""
        return self.resize(self.binary("urem", self.resize(value, 32), limit), 64)

    def within(self, size: int, index: Value | None) -> tuple[str, int]:
        """A pointer to `size` bytes of an area and its alignment, at a place that `index` picks if there is one."""
        area, step = self.dice.choice(self.areas), self.dice.pick(1, 1, 2, 4, 8, 16)
        places = (AREA_BYTES - size) // step + 1
        offset = self.dice.randrange(places)
        at = self.below(index, places) if index else f"i64 {offset}"
        name = self.named(f"getelementptr inbounds [{step} x i8], {area.pointer_type} {area.name}, {at}")
        return f"{area.pointer_type} {name}", step if index else alignment(step * offset)
