"""Runs the library's operations and three examples in ISPC, for the target avx2-i8x32, and on kopt's simulator.

It prints each difference, and exits with 1 if there is one.
"""

import ctypes
import itertools
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benches import ROOT, command
from benches.lanes.ispc.operations import ALL, OPERATIONS, ROUNDS, ROW, ispc_kernel, spmd_kernel
from benches.toolchain import CHIP, Invocation, find, find_kopt, find_llvm, launch, run

HERE = Path(__file__).resolve().parent
Array = NDArray[Any]
Arguments = Sequence[Array | int]
EVERY_ROUND = 0b111110
BLANK = 77


@dataclass
class Tools:
    kopt: Path
    ispc: Path
    chip: str
    folder: Path

    def load(self, source: Path) -> ctypes.CDLL:
        """Compiles ISPC without fusing, since the `spmd` has no flags."""
        code, library = (self.folder / f"{source.stem}.{suffix}" for suffix in ("o", "so"))
        run(self.ispc, "--target=avx2-i8x32", "--pic", "--opt=disable-fma", "-O1", source, "-o", code)
        run(find_llvm("clang"), "-shared", "-fPIC", code, HERE / "tasks.c", "-lm", "-o", library)
        return ctypes.CDLL(str(library))

    def simulate(self, source: Path, grid: int, block: int, arguments: Arguments) -> Array:
        """The first argument as the kernel leaves it."""
        words = [str(source), "--on=sim", f"--chip={self.chip}"]
        return launch(self.kopt, words, Invocation(arguments, (grid,), (block,)))[0]


def call(library: ctypes.CDLL, name: str, arguments: Arguments) -> None:
    getattr(library, name)(*(it if isinstance(it, int) else ctypes.c_void_p(it.ctypes.data) for it in arguments))


def controls(group: str, random: np.random.Generator) -> Array:
    """A row for each gang: full masks, then an empty one, single lanes and random ones."""
    words = random.integers(0, 1 << 14, (24, 32), dtype=np.int32)
    full = slice(None) if group == "whole" else slice(8)
    words[full] = words[full] & ~63 | EVERY_ROUND
    words[0] |= 64
    words[1] &= ~64
    if group != "whole":
        for row, lane in enumerate([32, 0, 13, 31], start=4):
            words[row] |= np.arange(32) != lane
    return words


def inputs(ty: str, group: str, gangs: int, random: np.random.Generator) -> Array:
    """Floats are eighths, whose sums are exact in any order, unless the group takes any fraction."""
    dtype, shape = np.dtype(f"{ty[0]}{int(ty[1:]) // 8}"), (gangs, ROW)
    if ty[0] == "i":
        values = np.frombuffer(random.bytes(gangs * ROW * dtype.itemsize), dtype).reshape(shape).copy()
        values[1, :4] = 0, -1, np.iinfo(dtype).min, np.iinfo(dtype).max
    elif group == "real":
        values = random.uniform(-6, 6, shape).astype(dtype)
        values[1, :32] = np.arange(32) - 15.5
    else:
        values = (random.integers(-4000, 4000, shape) / 8).astype(dtype)
    values[2::7] = values[2::7, :1]
    return values


def operations(tools: Tools) -> Iterator[tuple[str, Array, Array, float]]:
    """Each operation's name, ISPC's results, kopt's, and the tolerance."""
    random = np.random.default_rng(1)
    for ty, group in itertools.product(ALL, ("masked", "whole", "real")):
        chosen = [op for op in OPERATIONS if ty in op.types and op.group == group]
        if not chosen:
            continue
        ispc, spmd = (tools.folder / f"{group}_{ty}.{suffix}" for suffix in ("ispc", "mlir"))
        ispc.write_text(ispc_kernel(ty, chosen))
        spmd.write_text(spmd_kernel(ty, chosen))
        control, library = controls(group, random), tools.load(ispc)
        values = inputs(ty, group, len(control), random)
        theirs = np.full((len(control), len(chosen), ROUNDS, ROW), BLANK, values.dtype)
        ours = tools.simulate(spmd, len(control), 32, [theirs, values, control, 5])
        for gang in zip(theirs, values, control, strict=True):
            call(library, "kernel", [*gang, 5])
        for number, op in enumerate(chosen):
            yield f"{op.name}, {ty}", theirs[:, number], ours[:, number], op.tolerance


def examples(tools: Tools) -> Iterator[tuple[str, Array, Array, float]]:
    library = tools.load(HERE / "examples.ispc")
    reals = np.random.default_rng(1).normal(size=1000).astype(np.float32)
    launches: dict[str, tuple[Array, Arguments, float]] = {
        "compact": (np.zeros_like(reals), [np.zeros(1, np.int32), reals, 1000], 0),
        "softmax": (np.zeros_like(reals), [reals, 10, 100], 1e-5),
        "mandelbrot": (np.zeros(3000, np.int32), [75, 40, 100], 0),
    }
    for name, (theirs, rest, tolerance) in launches.items():
        ours = tools.simulate(ROOT / "examples" / f"{name}.mlir", 8, 128, [theirs, *rest])
        call(library, name, [theirs, *rest])
        # Gangs land in any order.
        order = np.sort if name == "compact" else np.asarray
        yield f"examples/{name}.mlir", order(theirs), order(ours), tolerance


def main() -> int:
    arguments = command.parser(__doc__)
    arguments.add_argument("--ispc", type=Path, help="default: the one on PATH")
    arguments.add_argument("--chip", default=CHIP)
    options = arguments.parse_args()
    agreements = []
    with tempfile.TemporaryDirectory() as folder:
        tools = Tools(find_kopt(options.kopt), options.ispc or find("ispc"), options.chip, Path(folder))
        for name, theirs, ours, tolerance in itertools.chain(operations(tools), examples(tools)):
            same = np.isclose(ours, theirs, rtol=tolerance, atol=tolerance / 10) if tolerance else ours == theirs
            agreements.append(same.all())
            for at in map(tuple, np.argwhere(~same)[:1]):
                print(f"{name}: {np.sum(~same)} differ; ISPC has {theirs[at]}, and kopt {ours[at]}")
    print(f"{sum(agreements)} of {len(agreements)} agree")
    return int(not all(agreements))


if __name__ == "__main__":
    command.start("lanes.ispc", main)
