"""cuBLAS as a ceiling. Its matrices are column-major, so it sees each of ours transposed.

In its default mode it computes in `f32`, with no tensor cores, on the default stream of the current context.
"""

import ctypes
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from ctypes import byref, c_float, c_uint64, c_void_p
from functools import cache, partial
from pathlib import Path

from benches.suite import Launch
from benches.toolchain import ToolError

from ..bench import Bind
from ..device import Addresses, Gpu
from ..outcome import Skip

PLAIN, TRANSPOSED = 0, 1
ZERO, ONE = c_float(0), c_float(1)


@cache
def opened() -> tuple[ctypes.CDLL, c_void_p]:
    """The library and a handle. It is on the loader's path, in NVIDIA's wheels, or in the toolkit."""
    folders = [Path(root, "nvidia", wheel, "lib") for root in sys.path for wheel in ("cu13", "cublas")]
    folders.append(Path("/usr/local/cuda/lib64"))
    files = [str(file) for folder in folders for file in sorted(folder.glob("libcublas.so.*"))]
    for name in ("libcublas.so.13", "libcublas.so.12", *files):
        try:
            library, handle = ctypes.CDLL(name), c_void_p()
        except OSError:
            continue
        if status := library.cublasCreate_v2(byref(handle)):
            raise ToolError(f"cublasCreate fails with status {status}")
        return library, handle
    raise Skip("cuBLAS is not installed")


def calling(gpu: Gpu, function: str, arguments: Callable[[Addresses], list[object]]) -> Bind:
    """One function of the library, with these arguments after the handle."""
    if not gpu.description.is_real:
        raise Skip("cuBLAS needs a real GPU")
    library, handle = opened()

    def call(values: list[object]) -> None:
        if status := getattr(library, function)(handle, *values):
            raise ToolError(f"{function} fails with status {status}")

    return lambda addresses: partial(call, arguments(addresses))


@contextmanager
def saxpy(gpu: Gpu, launch: Launch) -> Iterator[Bind]:
    """For the arguments `y, x, a, n`."""
    _, _, a, n = launch.arguments
    assert isinstance(a, float)
    yield calling(gpu, "cublasSaxpy_v2", lambda at: [n, byref(c_float(a)), c_uint64(at[1]), 1, c_uint64(at[0]), 1])


@contextmanager
def matvec(gpu: Gpu, launch: Launch) -> Iterator[Bind]:
    """For the arguments `y, a, x, rows, cols`."""
    rows, cols = launch.arguments[3:]

    def arguments(at: Addresses) -> list[object]:
        y, a, x = (c_uint64(at[index]) for index in range(3))
        return [TRANSPOSED, cols, rows, byref(ONE), a, cols, x, 1, byref(ZERO), y, 1]

    yield calling(gpu, "cublasSgemv_v2", arguments)


@contextmanager
def gemm(gpu: Gpu, launch: Launch, *, accumulates: bool) -> Iterator[Bind]:
    """For the arguments `c, a, b, m, n, k`. The transpose of `c` is that of `b` times that of `a`."""
    m, n, k = launch.arguments[3:]

    def arguments(at: Addresses) -> list[object]:
        c, a, b = (c_uint64(at[index]) for index in range(3))
        return [PLAIN, PLAIN, n, m, k, byref(ONE), b, n, a, k, byref(ONE if accumulates else ZERO), c, n]

    yield calling(gpu, "cublasSgemm_v2", arguments)
