"""Random chains of `memref` views in upstream's `gpu` dialect, judged by NumPy's views."""

import math

import numpy as np

from benches.suite import Launch

from ..dice import Dice
from ..program import KERNEL, Kind, Program
from .chain import STEPS, Chains, MemRef, View

ELEMENTS = {"i8": np.int8, "i16": np.int16, "i32": np.int32, "i64": np.int64, "f32": np.float32, "f64": np.float64}
MAX_ELEMENTS = 250  # Each element is then different, even as a byte.
BLOCK = 32


class Kernel(Chains):
    """Each use of a view writes operations, and does the same to the arrays in `expected`."""

    def __init__(self, dice: Dice) -> None:
        super().__init__(dice)
        self.expected: dict[int, np.ndarray] = {}
        self.threads = 1

    def buffer(self, type: MemRef, array: np.ndarray) -> View:
        self.expected[len(self.arguments)] = array
        return View(self.parameter(type, array.copy()), type, array, array.reshape(-1))

    def source(self) -> View:
        dice = self.dice
        shape = [dice.pick(1, 2, 3, 4, 4, 5, 6, 8, 12) for _ in range(dice.pick(1, 2, 2, 3, 3, 4))]
        while math.prod(shape) > MAX_ELEMENTS:
            shape[shape.index(max(shape))] //= 2
        element = dice.pick(*ELEMENTS)
        type = MemRef.dense(element, self.perhaps_static(*shape))
        if dice.chance(0.3):
            type = MemRef(element, type.sizes, [dice.pick(None, stride) for stride in type.strides], dice.pick(None, 0))
        return self.buffer(type, np.arange(1, math.prod(shape) + 1).astype(ELEMENTS[element]).reshape(shape))

    def result(self, element: str, *shape: int) -> View:
        return self.buffer(MemRef.dense(element, list(shape)), np.zeros(shape, ELEMENTS[element]))

    def sizes(self, view: View) -> list[str]:
        return [self.named(f"memref.dim {view.name}, {self.constant(i)} : {view.type}") for i in range(view.array.ndim)]

    def open_thread(self, view: View) -> str:
        """Opens a region for each thread that has an element of the view, and gives that element."""
        self.threads = max(self.threads, view.array.size)
        rest, indices = "%id", []
        for size in reversed(self.sizes(view)):
            indices.append(self.named(f"arith.remui {rest}, {size} : index"))
            rest = self.named(f"arith.divui {rest}, {size} : index")
        self.lines.append(f"scf.if {self.named(f'arith.cmpi eq, {rest}, %zero : index')} {{")
        return f"{view.name}[{', '.join(reversed(indices))}] : {view.type}"

    def gather(self, view: View) -> None:
        result = self.result(view.type.element, view.array.size)
        value = self.named(f"memref.load {self.open_thread(view)}")
        self.lines += [f"memref.store {value}, {result.name}[%id] : {result.type}", "}"]
        result.array[:] = view.array.ravel()

    def scatter(self, view: View) -> None:
        if len(np.unique(view.array)) < view.array.size:  # Threads would race.
            return self.gather(view)
        values = self.result(view.type.element, view.array.size)
        values.array[:] = -np.arange(view.array.size)
        self.arguments[-1] = values.array.copy()
        element = self.open_thread(view)
        value = self.named(f"memref.load {values.name}[%id] : {values.type}")
        self.lines += [f"memref.store {value}, {element}", "}"]
        view.array[...] = values.array.reshape(view.array.shape)

    def copy(self, view: View) -> None:
        if not view.array.ndim:
            return self.gather(view)
        result = self.buffer(MemRef.dense(view.type.element, view.type.sizes), np.zeros_like(view.array, order="C"))
        self.lines += ["scf.if %first {", f"memref.copy {view.name}, {result.name} : {view.type} to {result.type}", "}"]
        result.array[...] = view.array

    def describe(self, view: View) -> None:
        """Stores the offset, the sizes, and each stride that means something."""
        rank, name = view.array.ndim, f"%m{len(self.lines)}"
        types = ", ".join([f"memref<{view.type.element}>", *["index"] * (1 + 2 * rank)])
        self.lines.append(
            f"{name}:{2 + 2 * rank} = memref.extract_strided_metadata {view.name} : {view.type} -> {types}"
        )
        numbers = [view.offset, *view.array.shape, *view.strides]
        result = self.result("i64", len(numbers))
        self.lines.append("scf.if %first {")
        for index, number in enumerate(numbers):
            if index <= rank or numbers[index - rank] > 1:
                value = self.named(f"arith.index_cast {name}#{index + 1} : index to i64")
                self.lines.append(f"memref.store {value}, {result.name}[{self.constant(index)}] : {result.type}")
                result.array[index] = number
        self.lines.append("}")

    def chain(self) -> None:
        dice, view = self.dice, self.source()
        for _ in range(dice.randint(2, 7)):
            with dice.part() as kept:
                if kept:
                    view = dice.form(STEPS)(self, view)
        with dice.part() as kept:
            if kept and dice.chance(0.25):
                self.describe(view)
        dice.form({Kernel.gather: 4, Kernel.scatter: 2, Kernel.copy: 1})(self, view)

    def __str__(self) -> str:
        prologue = [
            "%id = gpu.global_id x",
            "%zero = arith.constant 0 : index",
            "%first = arith.cmpi eq, %id, %zero : index",
        ]
        body = "\n    ".join([*prologue, *self.lines, "gpu.return"])
        head = f"gpu.func @{KERNEL}({', '.join(self.parameters)}) kernel"
        return f"gpu.module @views {{\n  {head} {{\n    {body}\n  }}\n}}\n"


def generate(dice: Dice) -> Program:
    kernel = Kernel(dice)
    kernel.chain()
    launch = Launch(kernel.arguments, (-(-kernel.threads // BLOCK),), (BLOCK,))
    return Program(str(kernel), launch, lambda _file, _launch: kernel.expected)


# The last index of each access becomes 0.
KIND = Kind(".mlir", generate, plant=(r"arith\.remui %id,", "arith.remui %zero,"))
