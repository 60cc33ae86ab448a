"""Chains of views. Each step is applied to a `memref` and to a NumPy array, which gives its meaning.

The types follow upstream's rules of inference. They only have to pass the verifier: the judge never reads them.
"""

import math
from dataclasses import dataclass, replace
from itertools import dropwhile, pairwise

import numpy as np
from numpy.lib.stride_tricks import as_strided

from ..dice import Dice

MAX_RANK = 5

# A number in a type. None is `?`.
Static = int | None


def product(*factors: Static) -> Static:
    known = [factor for factor in factors if factor is not None]
    return math.prod(known) if 0 in known or len(known) == len(factors) else None


def total(*terms: Static) -> Static:
    known = [term for term in terms if term is not None]
    return sum(known) if len(known) == len(terms) else None


def dense_strides(sizes: list[Static], last: Static = 1) -> list[Static]:
    return [product(last, *sizes[axis + 1 :]) for axis in range(len(sizes))]


def spell(number: Static) -> str:
    return "?" if number is None else str(number)


@dataclass(frozen=True)
class MemRef:
    """A type. One with the `identity` layout is written without its strides."""

    element: str
    sizes: list[Static]
    strides: list[Static]
    offset: Static
    identity: bool = False

    @staticmethod
    def dense(element: str, sizes: list[Static]) -> "MemRef":
        return MemRef(element, sizes, dense_strides(sizes), 0, identity=True)

    def reshaped(self, sizes: list[Static], strides: list[Static]) -> "MemRef":
        """The result of a reshape. Upstream takes `strided<[1]>` for the identity too."""
        if self.identity or (self.offset == 0 and self.strides == [1]):
            return MemRef.dense(self.element, sizes)
        return replace(self, sizes=sizes, strides=strides)

    def __str__(self) -> str:
        layout = f", strided<[{', '.join(map(spell, self.strides))}], offset: {spell(self.offset)}>"
        return f"memref<{'x'.join([*map(spell, self.sizes), self.element])}{'' if self.identity else layout}>"


@dataclass(frozen=True)
class View:
    """An SSA value, and the elements that it stands for. `buffer` is the whole allocation, flat."""

    name: str
    type: MemRef
    array: np.ndarray
    buffer: np.ndarray

    @property
    def offset(self) -> int:
        return (self.array.ctypes.data - self.buffer.ctypes.data) // self.array.itemsize

    @property
    def strides(self) -> list[int]:
        """Those of dimensions of size 1 mean nothing, and need not be MLIR's."""
        return [stride // self.array.itemsize for stride in self.array.strides]


class Chains:
    """Writes the body of a kernel. Each step takes a view and gives the next."""

    def __init__(self, dice: Dice) -> None:
        self.dice = dice
        self.lines: list[str] = []
        self.parameters: list[str] = []
        self.arguments: list[np.ndarray | int] = []
        self.dynamic_odds = dice.pick(0, 0.2, 0.5, 0.5, 1)

    def named(self, text: str) -> str:
        name = f"%v{len(self.lines)}"
        self.lines.append(f"{name} = {text}")
        return name

    def parameter(self, type: MemRef | str, argument: np.ndarray | int) -> str:
        name = f"%arg{len(self.arguments)}"
        self.parameters.append(f"{name}: {type}")
        self.arguments.append(argument)
        return name

    def constant(self, number: int) -> str:
        return self.named(f"arith.constant {number} : index")

    def perhaps_static(self, *numbers: int) -> list[Static]:
        return [None if self.dice.chance(self.dynamic_odds) else number for number in numbers]

    def dynamic(self, number: int) -> str:
        """An operand, which is a constant that upstream may fold into a type, or a parameter."""
        return self.constant(number) if self.dice.chance(0.3) else self.parameter("index", number)

    def mixed(self, statics: list[Static], numbers: list[int]) -> str:
        """A list of literals and operands."""
        pairs = zip(statics, numbers, strict=True)
        return f"[{', '.join(self.dynamic(number) if static is None else str(number) for static, number in pairs)}]"

    def derive(self, view: View, text: str, type: MemRef, array: np.ndarray, joint: str = "to") -> View:
        assert np.may_share_memory(array, view.buffer), "NumPy made a copy"
        return View(self.named(f"memref.{text} : {view.type} {joint} {type}"), type, array, view.buffer)

    def slice_of(self, extent: int) -> tuple[int, int, int]:
        """The offset, size and step of a slice."""
        dice = self.dice
        step = dice.pick(1, 1, 1, 1, 1, 2, 2, 3, dice.pick(1, 5, -1, -2))
        longest = (extent - 1) // abs(step) + 1
        size = dice.pick(1, longest, longest, longest, dice.randint(1, longest), dice.randint(1, longest))
        span = (size - 1) * abs(step)
        return dice.randrange(extent - span) + (span if step < 0 else 0), size, step

    def subview(self, view: View) -> View:
        if not view.array.ndim:
            return view
        slices = [self.slice_of(extent) for extent in view.array.shape]
        numbers = [list(column) for column in zip(*slices, strict=True)]
        offsets, sizes, steps = statics = [self.perhaps_static(*column) for column in numbers]
        old = view.type
        dimensions = list(zip(sizes, map(product, old.strides, steps), strict=True))
        kept: list[int] = []
        for axis, dimension in enumerate(dimensions):
            # Of equal dimensions, the verifier takes the first as the dropped one. The type must be the same then.
            since_twin = dropwhile(dimension.__ne__, (dimensions[earlier] for earlier in kept))
            if sizes[axis] != 1 or self.dice.chance(0.4) or len(set(since_twin)) > 1:
                kept.append(axis)
        array = view.array[tuple(slice(offset, None, step) for offset, _, step in slices)]
        array = array[(*(slice(size) if axis in kept else 0 for axis, size in enumerate(numbers[1])), ...)]
        strides = [dimensions[axis][1] for axis in kept]
        offset = total(old.offset, *map(product, offsets, old.strides))
        type = MemRef(old.element, [sizes[axis] for axis in kept], strides, offset)
        return self.derive(view, f"subview {view.name}{' '.join(map(self.mixed, statics, numbers))}", type, array)

    def factors(self, extent: int, count: int) -> list[int]:
        if count == 1:
            return [extent]
        factor = self.dice.choice([factor for factor in range(1, extent + 1) if extent % factor == 0])
        return [factor, *self.factors(extent // factor, count - 1)]

    def expand(self, view: View) -> View:
        dice, old = self.dice, view.type
        if len(old.sizes) >= MAX_RANK:
            return view
        counts = [1] * len(old.sizes)
        for _ in range(dice.randint(1, min(2, MAX_RANK - len(counts))) if counts else 0):
            counts[dice.randrange(len(counts))] += 1
        shape: list[int] = []
        sizes: list[Static] = []
        strides: list[Static] = []
        groups = []
        for extent, size, stride, count in zip(view.array.shape, old.sizes, old.strides, counts, strict=True):
            factors = self.factors(extent, count)
            statics: list[Static] = list(factors)
            if size is None:
                statics = self.perhaps_static(*factors)
                statics[dice.randrange(count)] = None
            groups.append(list(range(len(shape), len(shape) + count)))
            shape += factors
            sizes += statics
            strides += dense_strides(statics, stride)
        if not counts:
            shape, sizes, strides = [1], [1], [1]
        type = old.reshaped(sizes, strides)
        text = f"expand_shape {view.name} {groups} output_shape {self.mixed(sizes, shape)}"
        return self.derive(view, text, type, view.array.reshape(shape), "into")

    def collapse(self, view: View) -> View:
        old, rank = view.type, view.array.ndim
        if rank and all(size == 1 for size in old.sizes) and self.dice.chance(0.5):
            type = old.reshaped([], [])
            return self.derive(view, f"collapse_shape {view.name} []", type, view.array.reshape(()), "into")
        groups: list[list[int]] = []
        for axis in range(rank):
            if groups and contiguous(view, [*groups[-1], axis]) and self.dice.chance(0.7):
                groups[-1].append(axis)
            else:
                groups.append([axis])
        if len(groups) == rank:
            return view
        sizes = [product(*(old.sizes[axis] for axis in group)) for group in groups]
        strides = [collapsed_stride(old, group) for group in groups]
        type = old.reshaped(sizes, strides)
        array = view.array.reshape([math.prod(view.array.shape[axis] for axis in group) for group in groups])
        return self.derive(view, f"collapse_shape {view.name} {groups}", type, array, "into")

    def transpose(self, view: View) -> View:
        old, rank = view.type, view.array.ndim
        if rank < 2:
            return view
        order = self.dice.sample(range(rank), rank)
        type = MemRef(old.element, [old.sizes[i] for i in order], [old.strides[i] for i in order], old.offset)
        before, after = (", ".join(f"d{axis}" for axis in axes) for axes in (range(rank), order))
        return self.derive(view, f"transpose {view.name} ({before}) -> ({after})", type, view.array.transpose(order))

    def cast(self, view: View) -> View:
        """Forgets some numbers, and asserts others."""
        dice, old, shape = self.dice, view.type, view.array.shape
        sizes = [dice.pick(None, extent) for extent in shape]
        true = [new if extent > 1 else was for new, was, extent in zip(view.strides, old.strides, shape, strict=True)]
        type = MemRef(old.element, sizes, [dice.pick(None, stride) for stride in true], dice.pick(None, view.offset))
        if view.offset == 0 and true == dense_strides(list(shape)) and dice.chance(0.5):
            type = MemRef.dense(old.element, sizes)
        return self.derive(view, f"cast {view.name}", type, view.array)

    def reinterpret(self, view: View) -> View:
        """Any view of the allocation. The offset of the operand does not count."""
        dice, room = self.dice, view.buffer.size - 1
        shape: list[int] = []
        steps: list[int] = []
        dense = 1
        for _ in range(dice.randint(1, 3)):
            step = dice.pick(dense, dense, dense, dense + 1, 2 * dense, dice.randint(1, 7))
            extent = min(dice.pick(1, 2, 3, 4, 6), room // step + 1)
            shape, steps, dense = [extent, *shape], [step, *steps], extent * step
            room -= (extent - 1) * step
        start = dice.pick(0, dice.randint(0, room))
        array = as_strided(view.buffer[start:], shape, [step * view.buffer.itemsize for step in steps])
        offset, sizes, strides = (self.perhaps_static(*numbers) for numbers in ([start], shape, steps))
        lists = f"offset: {self.mixed(offset, [start])}, sizes: {self.mixed(sizes, shape)}"
        text = f"reinterpret_cast {view.name} to {lists}, strides: {self.mixed(strides, steps)}"
        return self.derive(view, text, MemRef(view.type.element, sizes, strides, offset[0]), array)


def collapsed_stride(type: MemRef, group: list[int]) -> Static:
    """That of the last dimension whose size is not 1, if the type says which that is."""
    last = max((axis for axis in group if type.sizes[axis] != 1), default=group[0])
    return None if type.sizes[last] is None and last != group[0] else type.strides[last]


def contiguous(view: View, group: list[int]) -> bool:
    """Whether these dimensions are one run of elements, and the verifier sees nothing against it."""
    shape, strides, type = view.array.shape, view.strides, view.type
    proper = [axis for axis in group if shape[axis] > 1]
    if any(strides[outer] != strides[inner] * shape[inner] for outer, inner in pairwise(proper)):
        return False
    wanted = dense_strides([type.sizes[axis] for axis in group], collapsed_stride(type, group))
    return all(
        type.sizes[axis] == 1 or None in (stride, type.strides[axis]) or stride == type.strides[axis]
        for axis, stride in zip(group, wanted, strict=True)
    )


STEPS = {Chains.subview: 5, Chains.expand: 3, Chains.collapse: 4, Chains.transpose: 2, Chains.cast: 1.5}
STEPS |= {Chains.reinterpret: 0.7}
