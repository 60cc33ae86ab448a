"""A launch of a CUDA kernel: how `kopt run` spells it, and how its results are compared."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np

from benches.compare import TOLERANCE, difference
from benches.sass import Pointer
from benches.toolchain import commas
from benches.toolchain.invocation import Shape, spell

# By the float's size in bytes. A 16-bit result may round the other way, which is one ulp.
TOLERANCES = {2: 2**-10, 4: TOLERANCE, 8: 1e-12}
BFLOAT_TOLERANCE = 2**-7


@dataclass(frozen=True)
class BFloats:
    """A buffer of bf16, which NumPy lacks."""

    bits: np.ndarray


@dataclass(frozen=True)
class Struct:
    """A struct that is passed by value. A field is a buffer that it points to, or numbers such as `i32=1,2`."""

    fields: Sequence[np.ndarray | str]


Buffer = np.ndarray | BFloats
Argument = Buffer | Pointer | Struct | int | float
Results = list[np.ndarray]  # In the order of `Launch.buffers`.


def stored(buffer: Buffer) -> np.ndarray:
    """The array that holds a buffer."""
    return buffer.bits if isinstance(buffer, BFloats) else buffer


def widened(bits: np.ndarray) -> np.ndarray:
    """The values of bf16 bit patterns."""
    return (bits.astype(np.uint32) << 16).view(np.float32)


@dataclass(frozen=True)
class Launch:
    """`kernel` is the name in the source or, if it starts with `_Z`, a pattern that fits one of nvcc's symbols.

    `shared` is the dynamic shared memory in bytes. `tolerance` replaces the one that goes with each type of float.
    """

    kernel: str
    grid: Shape
    block: Shape
    arguments: Sequence[Argument]
    shared: int = 0
    tolerance: float | None = None

    def buffers(self) -> Iterator[tuple[int, Buffer]]:
        """Each buffer with its number. Those in structs are numbered after the last argument, as `kopt run` does."""
        yield from ((index, it) for index, it in enumerate(self.arguments) if isinstance(it, Buffer))
        fields = [field for it in self.arguments if isinstance(it, Struct) for field in it.fields]
        yield from enumerate((field for field in fields if isinstance(field, np.ndarray)), len(self.arguments))

    def words(self, scratch: Path) -> list[str]:
        """This launch as `kopt run` takes it, with its buffers saved in `scratch`."""
        files = (scratch / f"in{number}.npy" for number in count())

        def word(argument: Argument | str) -> str:
            match argument:
                case str():
                    return argument
                case Struct(fields):
                    return "struct:" + ";".join(map(word, fields))
                case BFloats(bits):
                    return word(bits)
            return spell(argument, next(files))

        shape = [f"--grid={commas(self.grid)}", f"--block={commas(self.block)}", f"--shared={self.shared}"]
        return [*shape, *map(word, self.arguments)]

    def results(self, folder: Path) -> Results:
        """The buffers that `kopt run --out-dir` has written."""
        return [np.load(folder / f"arg{number}.npy").ravel() for number, _ in self.buffers()]

    def changed(self, results: Results) -> int:
        """How many elements differ from what they were before the launch."""
        pairs = zip(self.buffers(), results, strict=True)
        return sum(int(np.sum(stored(before).ravel() != after)) for (_, before), after in pairs)

    def difference(self, found: Results, expected: Results) -> str | None:
        """Describes the first wrong element, if there is one."""
        for (number, buffer), ours, theirs in zip(self.buffers(), found, expected, strict=True):
            if isinstance(buffer, BFloats):
                wrong = difference(widened(ours), widened(theirs), self.tolerance or BFLOAT_TOLERANCE)
            else:
                wrong = difference(ours, theirs, self.tolerance or TOLERANCES.get(buffer.itemsize, 0))
            if wrong:
                return f"argument {number}{wrong}"
        return None
