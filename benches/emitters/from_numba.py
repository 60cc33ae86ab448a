"""Numba: kernels written as its manual writes them.

kopt's input is every module that Numba links: its LLVM IR, and CUDA C++ for `float16`. Its own PTX is what link-time
optimisation makes of them, which is the default of `cuda.jit`. libNVVM contracts, so kopt gets `--fp=contract`.
"""

# mypy: disable-error-code="import-not-found"

import math
from pathlib import Path

import numba
import numpy as np
from numba import cuda, float32
from numba.cuda import compiler
from numba.cuda.cudadrv import driver

from .manifest import Address, KernelLaunch, Manifest, Number, Parameter
from .programs import COLUMNS, GELU_CUBIC, GELU_FACTOR, ROWS, SCALE, M, N, Program, Shape

CAPABILITY = (9, 0)
WARP, THREADS, TILE = 32, 128, 16
ALL_LANES = 0xFFFFFFFF
NULL = Address("null")


def axpy(x: np.ndarray, y: np.ndarray, out: np.ndarray) -> None:
    column, row = cuda.grid(2)
    if row < out.shape[0] and column < out.shape[1]:
        out[row, column] = x.dtype.type(SCALE) * x[row, column] + y[row, column]


def gelu(x: np.ndarray, out: np.ndarray) -> None:
    column, row = cuda.grid(2)
    if row < out.shape[0] and column < out.shape[1]:
        v = float32(x[row, column])
        inner = float32(GELU_FACTOR) * (v + float32(GELU_CUBIC) * v * v * v)
        out[row, column] = float32(0.5) * v * (float32(1) + math.tanh(inner))


def row_sum(x: np.ndarray, out: np.ndarray) -> None:
    """A block for each row, and a tree in shared memory."""
    row, thread = cuda.blockIdx.x, cuda.threadIdx.x
    partial = cuda.shared.array(THREADS, float32)
    total = float32(0)
    for column in range(thread, x.shape[1], THREADS):
        total += x[row, column]
    partial[thread] = total
    cuda.syncthreads()
    distance = THREADS // 2
    while distance > 0:
        if thread < distance:
            partial[thread] += partial[thread + distance]
        cuda.syncthreads()
        distance //= 2
    if thread == 0:
        out[row] = partial[0]


def softmax(x: np.ndarray, out: np.ndarray) -> None:
    """A warp for each row, and shuffles."""
    row, lane = cuda.grid(1) // WARP, cuda.laneid
    largest = float32(-math.inf)
    for column in range(lane, x.shape[1], WARP):
        largest = max(largest, float32(x[row, column]))
    for step in range(5):
        largest = max(largest, cuda.shfl_xor_sync(ALL_LANES, largest, 1 << step))
    total = float32(0)
    for column in range(lane, x.shape[1], WARP):
        total += math.exp(x[row, column] - largest)
    for step in range(5):
        total += cuda.shfl_xor_sync(ALL_LANES, total, 1 << step)
    for column in range(lane, x.shape[1], WARP):
        out[row, column] = math.exp(x[row, column] - largest) / total


def matmul(a: np.ndarray, b: np.ndarray, out: np.ndarray) -> None:
    """Tiles in shared memory."""
    left, right = cuda.shared.array((TILE, TILE), float32), cuda.shared.array((TILE, TILE), float32)
    column, row = cuda.grid(2)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    total = float32(0)
    for start in range(0, a.shape[1], TILE):
        left[y, x] = right[y, x] = 0
        if row < a.shape[0] and start + x < a.shape[1]:
            left[y, x] = a[row, start + x]
        if start + y < b.shape[0] and column < b.shape[1]:
            right[y, x] = b[start + y, column]
        cuda.syncthreads()
        for inner in range(TILE):
            total += left[y, inner] * right[inner, x]
        cuda.syncthreads()
    if row < out.shape[0] and column < out.shape[1]:
        out[row, column] = total


# Each kernel, with its grid and its block.
KERNELS = {
    "axpy": (axpy, (COLUMNS // WARP, ROWS // 8), (WARP, 8)),
    "gelu": (gelu, (COLUMNS // WARP, ROWS // 8), (WARP, 8)),
    "sum": (row_sum, (ROWS,), (THREADS,)),
    "softmax": (softmax, (ROWS * WARP // THREADS,), (THREADS,)),
    "matmul": (matmul, (N // TILE, M // TILE), (TILE, TILE)),
}


def array_parameters(data: Address, shape: Shape, dtype: np.dtype) -> list[Parameter]:
    """An array as Numba passes it: two unused pointers, the size, the item's size, the data, the shape, the strides."""
    sizes = [Number("i64", number) for number in (math.prod(shape), dtype.itemsize)]
    layout = [Number("i64", number) for number in (*shape, *np.empty(shape, dtype).strides)]
    return [NULL, NULL, *sizes, data, *layout]


def emit(program: Program, folder: Path) -> Manifest:
    """Takes the steps of `cuda.jit`, whose public forms need a GPU or do not give the IR."""
    manifest = Manifest.plain(program)
    manifest.buffers[NULL.buffer] = 0
    function, grid, block = KERNELS[program.operation.name]
    shapes = [*program.operation.inputs, program.operation.output]
    signature = tuple(numba.typeof(np.empty(shape, program.dtype)) for shape in shapes)
    library, _ = compiler._compile_pyfunc_with_fixup(
        function, signature, device=False, cc=CAPABILITY, abi="numba", lto=True
    )
    linker = driver._Linker(cc=CAPABILITY, lto=True)
    library._link_all(linker, CAPABILITY)

    sources = {f"module{index}.ll": text for index, text in enumerate(library.llvm_strs)}
    sources |= {f"linked{index}.cu": linked.data for index, linked in enumerate(library._linking_files)}
    ptx = linker.get_linked_ptx().decode().rstrip("\0")
    manifest.add_module(folder, "kernel", sources, ptx, ["--fp=contract"])

    arrays = zip([*manifest.inputs, manifest.output], shapes, strict=True)
    arguments = [each for data, shape in arrays for each in array_parameters(data, shape, program.dtype)]
    manifest.launches.append(KernelLaunch("kernel", library._entry_name, grid, block, 0, arguments))
    return manifest
