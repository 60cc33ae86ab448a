"""Triton: kernels written as its tutorials write them, specialised by its JIT. kopt's input is its LLVM IR."""

# mypy: disable-error-code="import-not-found"

import os
from dataclasses import dataclass
from math import prod
from pathlib import Path
from typing import Any

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.language.extra import libdevice
from triton.runtime.jit import MockTensor

from . import programs
from .manifest import Address, KernelLaunch, Manifest, Number, Parameter
from .programs import COLUMNS, ROWS, K, M, N, Program, Shape

GELU_FACTOR, GELU_CUBIC = tl.constexpr(programs.GELU_FACTOR), tl.constexpr(programs.GELU_CUBIC)
WARP = 32


@triton.jit
def axpy(x, y, out, scale, count, BLOCK: tl.constexpr):  # noqa: ANN001, ANN201
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = offsets < count
    tl.store(out + offsets, scale * tl.load(x + offsets, inside) + tl.load(y + offsets, inside), inside)


@triton.jit
def gelu(x, out, count, BLOCK: tl.constexpr):  # noqa: ANN001, ANN201
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = offsets < count
    v = tl.load(x + offsets, inside).to(tl.float32)
    tl.store(out + offsets, 0.5 * v * (1 + libdevice.tanh(GELU_FACTOR * (v + GELU_CUBIC * v * v * v))), inside)


@triton.jit
def row_sum(x, out, columns, BLOCK: tl.constexpr):  # noqa: ANN001, ANN201
    row, offsets = tl.program_id(0), tl.arange(0, BLOCK)
    values = tl.load(x + row * columns + offsets, offsets < columns, other=0.0).to(tl.float32)
    tl.store(out + row, tl.sum(values, axis=0))


@triton.jit
def softmax(x, out, columns, BLOCK: tl.constexpr):  # noqa: ANN001, ANN201
    start, offsets = tl.program_id(0) * columns, tl.arange(0, BLOCK)
    inside = offsets < columns
    values = tl.load(x + start + offsets, inside, other=-float("inf")).to(tl.float32)
    powers = tl.exp(values - tl.max(values, axis=0))
    tl.store(out + start + offsets, powers / tl.sum(powers, axis=0), inside)


@triton.jit
def matmul(a, b, out, m, n, k, TILE: tl.constexpr, DEPTH: tl.constexpr):  # noqa: ANN001, ANN201
    rows = (tl.program_id(0) * TILE + tl.arange(0, TILE))[:, None]
    columns = (tl.program_id(1) * TILE + tl.arange(0, TILE))[None, :]
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, k, DEPTH):
        inner = start + tl.arange(0, DEPTH)
        left = tl.load(a + rows * k + inner[None, :], (rows < m) & (inner[None, :] < k), other=0.0)
        right = tl.load(b + inner[:, None] * n + columns, (inner[:, None] < k) & (columns < n), other=0.0)
        total = tl.dot(left, right, total)
    tl.store(out + rows * n + columns, total, (rows < m) & (columns < n))


@dataclass(frozen=True)
class Call:
    """`kernel[grid](*buffers, *numbers, **constants)`."""

    kernel: Any
    grid: Shape
    numbers: list[int | float]
    constants: dict[str, int]


COUNT = prod(programs.MATRIX)
CALLS = {
    "axpy": Call(axpy, (triton.cdiv(COUNT, 1024),), [programs.SCALE, COUNT], {"BLOCK": 1024}),
    "gelu": Call(gelu, (triton.cdiv(COUNT, 1024),), [COUNT], {"BLOCK": 1024}),
    "sum": Call(row_sum, (ROWS,), [COLUMNS], {"BLOCK": triton.next_power_of_2(COLUMNS)}),
    "softmax": Call(softmax, (ROWS,), [COLUMNS], {"BLOCK": triton.next_power_of_2(COLUMNS)}),
    "matmul": Call(matmul, (triton.cdiv(M, 64), triton.cdiv(N, 64)), [M, N, K], {"TILE": 64, "DEPTH": 32}),
}


class AbsentGpu:
    """As much of a driver as compiling needs."""

    def get_current_target(self) -> GPUTarget:
        return GPUTarget("cuda", 90, WARP)

    def get_current_device(self) -> int:
        return 0

    def get_current_stream(self, device: int) -> int:
        return 0


def emit(program: Program, folder: Path) -> Manifest:
    """Compiles the kernel as a first call would."""
    nvidia = triton.knobs.nvidia
    nvidia.ptxas = nvidia.ptxas_blackwell = f"{os.environ['CUDA_HOME']}/bin/ptxas"  # This sets the PTX version.
    triton.runtime.driver.set_active(AbsentGpu())
    manifest, call = Manifest.plain(program), CALLS[program.operation.name]
    buffers = [*manifest.inputs, manifest.output]
    tensors = [MockTensor(getattr(tl, program.dtype.name)) for _ in buffers]
    compiled = call.kernel.warmup(*tensors, *call.numbers, grid=call.grid, **call.constants)
    metadata = compiled.metadata
    flags = ["--fp=contract"] if metadata.enable_fp_fusion else []  # It tells its back end, and not the IR.
    manifest.add_module(folder, "kernel", {"kernel.ll": compiled.asm["llir"]}, compiled.asm["ptx"], flags)

    arguments: list[Parameter] = [*buffers]
    arguments += [Number("f32" if isinstance(number, float) else "i32", number) for number in call.numbers]
    for name in ("global_scratch", "profile_scratch"):  # Triton's launcher appends these two.
        manifest.buffers[name] = getattr(metadata, f"{name}_size") * prod(call.grid)
        arguments.append(Address(name))
    block = (metadata.num_warps * WARP,)
    manifest.launches.append(KernelLaunch("kernel", metadata.name, call.grid, block, metadata.shared, arguments))
    return manifest
