"""A kernel's arguments, grid and block, and how `kopt run` spells them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benches import sass

Shape = tuple[int, ...]


@dataclass(frozen=True)
class Value:
    """A scalar or a vector of any type, passed by value. Python's own numbers have 32 bits."""

    elements: np.ndarray


@dataclass(frozen=True)
class Local:
    """An OpenCL `local` pointer, to this many bytes."""

    size: int


Argument = sass.Argument | Value | Local


def commas(numbers: Iterable[int]) -> str:
    """`1,2,3`."""
    return ",".join(map(str, numbers))


def spell(argument: Argument, file: Path | None) -> str:
    """One argument as a word. An array is saved in `file`; without one, it holds zeros."""
    match argument:
        case Value(elements) if elements.size == 1:
            return str(elements.item())
        case Value(elements):
            return spell(elements, file)
        case Local(size):
            return f"local:{size}"
        case sass.Pointer(target, offset):
            return f"same:{target}+{offset}"
        case np.ndarray() if file:
            np.save(file, argument)
            return str(file)
        case np.ndarray():
            return f"zeros:{argument.dtype.kind}{8 * argument.itemsize}:{argument.size}"
        case float():
            return np.format_float_positional(argument, trim="0")
    return str(argument)


@dataclass(frozen=True)
class Invocation:
    """What a kernel is launched with. An array is a buffer."""

    arguments: Sequence[Argument]
    grid: Shape
    block: Shape

    def buffers(self) -> dict[int, np.ndarray]:
        """The arguments that are buffers, by position."""
        return {index: value for index, value in enumerate(self.arguments) if isinstance(value, np.ndarray)}

    def words(self, scratch: Path | None) -> list[str]:
        """This launch as `kopt run` takes it, with its buffers saved in `scratch`. Without that, they hold zeros."""
        arguments = (spell(value, scratch and scratch / f"in{index}.npy") for index, value in enumerate(self.arguments))
        return [f"--grid={commas(self.grid)}", f"--block={commas(self.block)}", *arguments]

    def results(self, folder: Path) -> dict[int, np.ndarray]:
        """The buffers that `kopt run --out-dir` has written."""
        return {index: np.load(folder / f"arg{index}.npy") for index in self.buffers()}
