"""Triton as a peer. It only compiles: its PTX is launched as any other, so PyTorch is never loaded."""

import importlib
import re
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from math import ceil

import numpy as np

from benches.sass import Argument
from benches.suite import Launch, Shape

from ..bench import Bind
from ..device import Call, Gpu
from ..outcome import Skip
from .case import Form, from_ptx

Constants = Mapping[str, int]
Tiling = Callable[[list[int]], tuple[Shape, Constants]]  # The grid and the constants, from the integer arguments.


def type_of(value: Argument) -> str:
    """Triton's name for an argument's type."""
    return "*fp32" if isinstance(value, np.ndarray) else "fp32" if isinstance(value, float) else "i32"


def compiled(name: str, warps: int, tiling: Tiling, gpu: Gpu, launch: Launch) -> AbstractContextManager[Bind]:
    """A kernel of triton_kernels.py, told what Triton's own launcher would tell it: what 16 divides."""
    try:
        triton = importlib.import_module("triton")
    except ImportError as error:
        raise Skip("Triton is not installed") from error
    kernel = getattr(importlib.import_module(".triton_kernels", __package__), name)
    grid, constants = tiling([value for value in launch.arguments if isinstance(value, int)])
    types = [*map(type_of, launch.arguments), *("constexpr" for _ in constants)]
    hints = {
        (index,): [["tt.divisibility", 16]]
        for index, value in enumerate(launch.arguments)
        if isinstance(value, np.ndarray) or (isinstance(value, int) and value % 16 == 0)
    }
    source = triton.compiler.ASTSource(kernel, dict(zip(kernel.arg_names, types, strict=True)), dict(constants), hints)
    target = triton.backends.compiler.GPUTarget("cuda", int(gpu.description.chip.removeprefix("sm_")), 32)
    code = triton.compile(source, target=target, options={"num_warps": warps})
    ptx, call = code.asm["ptx"], Call(name, grid, (32 * warps,), code.metadata.shared)
    # Triton adds pointers to scratch memory, which these kernels do not use.
    added = len(set(re.findall(rf"\b{name}_param_\d+", ptx))) - len(launch.arguments)
    return from_ptx(ptx, call, gpu, replace(launch, arguments=[*launch.arguments, *[np.int64(0)] * added]))


def saxpy() -> dict[str, Form]:
    """Blocks of two sizes."""

    def tiling(block: int, integers: list[int]) -> tuple[Shape, Constants]:
        return (ceil(integers[0] / block),), {"BLOCK": block}

    return {f"Triton {block}": partial(compiled, "saxpy", 4, partial(tiling, block)) for block in (1024, 2048)}


def by_rows(name: str) -> dict[str, Form]:
    """One program for each row, which it keeps in registers."""

    def form(warps: int, gpu: Gpu, launch: Launch) -> AbstractContextManager[Bind]:
        return compiled(
            name, warps, lambda cols: (launch.grid, {"BLOCK": 1 << (cols[0] - 1).bit_length()}), gpu, launch
        )

    return {f"Triton {warps} warps": partial(form, warps) for warps in (4, 8)}


def matmul(*, accumulates: bool) -> dict[str, Form]:
    """Tiles of three sizes."""

    def tiling(rows: int, cols: int, integers: list[int]) -> tuple[Shape, Constants]:
        m, n, _ = integers
        return (ceil(n / cols), ceil(m / rows)), {"ROWS": rows, "COLS": cols, "DEPTH": 16, "ACCUMULATES": accumulates}

    return {
        f"Triton {rows}x{cols}": partial(compiled, "matmul", warps, partial(tiling, rows, cols))
        for rows, cols, warps in ((64, 64, 4), (64, 128, 4), (128, 128, 8))
    }
