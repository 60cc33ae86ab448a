"""Times kopt's host target against clang on the same loops in C, on one thread.

Each figure is kopt's CPU time over clang's: the least of several runs that take turns. It exits with 1 if values
differ, or if a ratio to `clang -O2` is above 1.2.
"""

import ctypes
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benches import command
from benches.toolchain import find_kopt, find_llvm, run

HERE = Path(__file__).resolve().parent
ELEMENTS = 1 << 18
ROUNDS = 40
MOST = 1.2

# Each kernel's `n`, whether its grid is n by n, and its block, which is square if the grid is.
KERNELS = {
    "saxpy": (ELEMENTS, False, 256),
    "overlapping": (ELEMENTS, False, 256),
    "stencil": (512, True, 16),
    "gemm": (128, True, 16),
    "rows": (512, False, 32),
    "mandelbrot": (128, True, 16),
    "nbody": (1024, False, 256),
    "sigmoid": (ELEMENTS, False, 256),
    "hash": (ELEMENTS, False, 256),
}
PEERS = {"clang -O2": ["-O2"], "clang -O2 -march=native": ["-O2", "-march=native"]}


def library(path: Path, *arguments: str | Path) -> ctypes.CDLL:
    run(find_llvm("clang"), "-shared", "-fPIC", *arguments, "-lm", "-o", path)
    return ctypes.CDLL(str(path))


def compare(name: str, ours: ctypes.CDLL, peers: list[ctypes.CDLL]) -> list[float]:
    """kopt's time over each peer's."""
    n, is_square, block = KERNELS[name]
    out, a, b = np.random.default_rng(1).random((3, ELEMENTS), dtype=np.float32)
    values = [*(ctypes.c_void_p(array.ctypes.data) for array in (out, a, b)), ctypes.c_int(n)]
    arguments = (ctypes.c_void_p * 4)(*map(ctypes.addressof, values))
    grid, sides = ((ctypes.c_uint32 * 3)(side, side if is_square else 1, 1) for side in (n // block, block))

    def in_c(peer: ctypes.CDLL) -> Callable[[], object]:
        return lambda: getattr(peer, name)(*values)

    calls = [lambda: getattr(ours, f"kopt_{name}")(arguments, grid, sides, 0, 1), *map(in_c, peers)]
    results = []
    for call in calls:
        out[:] = 0
        call()
        results.append(out.copy())
    # Fusing moves a few of Mandelbrot's points across the edge.
    if np.isclose(results[0], results[1], rtol=1e-3, atol=1e-3).mean() < 0.9999:
        sys.exit(f"{name}: kopt's values differ from clang's")

    def seconds(call: Callable[[], object]) -> float:
        start = time.thread_time()
        call()
        return time.thread_time() - start

    least = np.min([[seconds(call) for call in calls] for _ in range(ROUNDS)], axis=0)
    return list(least[0] / least[1:])


def main() -> int:
    kopt = find_kopt(command.parser(__doc__).parse_args().kopt)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run(kopt, "--pipeline=spmd-to-host", HERE / "host.cl", "-o", folder / "kopt.o")
        ours = library(folder / "kopt.so", folder / "kopt.o")
        peers = [library(folder / f"{n}.so", *flags, HERE / "host.c") for n, flags in enumerate(PEERS.values())]
    ratios = {kernel: compare(kernel, ours, peers) for kernel in KERNELS}
    print("| Kernel |", " | ".join(f"`{peer}`" for peer in PEERS), "|\n| --- |" + " ---: |" * len(PEERS))
    for kernel, row in ratios.items():
        print(f"| {kernel} |", " | ".join(f"{ratio:.2f}" for ratio in row), "|")
    return int(any(row[0] > MOST for row in ratios.values()))


if __name__ == "__main__":
    command.start("lanes.host", main)
