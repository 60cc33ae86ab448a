"""The kernels of `gpu.cases`, each at one multiprocessor's share of a launch that fills an H100."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benches.gpu.discover import collect
from benches.suite import RANDOM, Launch

K = 1 << 10
KERNELS = {kernel.source.stem: kernel for kernel in collect("cases", "KERNELS")}


def restart_random() -> None:
    """Bank conflicts and atomics depend on the data, which must not depend on the launches before it."""
    RANDOM.bit_generator.state = np.random.default_rng(1).bit_generator.state


@dataclass(frozen=True)
class Case:
    """A kernel at one size.

    name: the kernel's, perhaps with `@SHAPE`.
    size: the arguments of the kernel's `launch`.
    in_l2: the buffers, counted from 0, that the other multiprocessors keep in L2.
    """

    name: str
    size: Sequence[int]
    in_l2: Collection[int] = ()

    @property
    def kernel(self) -> str:
        """The name of the kernel and of its general entry."""
        return self.name.partition("@")[0]

    @property
    def source(self) -> Path:
        """The kernel's file."""
        return KERNELS[self.kernel].source

    def launch(self) -> Launch:
        """The launch, with new buffers that always hold the same values."""
        restart_random()
        return KERNELS[self.kernel].launch(*self.size)


SETS = {
    "bench": [
        Case("saxpy", [64 * K]),
        Case("triad", [64 * K]),
        Case("cmul", [32 * K]),
        Case("poly", [64 * K]),
        Case("gelu", [64 * K]),
        Case("blackscholes", [32 * K]),
        Case("particles", [32 * K]),
        Case("rgba2grey", [64 * K]),
        Case("dot_v8", [16 * K]),
        Case("relu4", [96 * K]),
        Case("lerp_v4", [16 * K]),
        Case("nbody", [K], in_l2=[2]),
        Case("stencil2d", [512, 128]),
        Case("stencil3d", [128, 16, 32]),
        Case("conv3x3", [512, 128]),
        Case("matvec", [4 * K, 128]),
        Case("gemm_naive", [128, 256, 256], in_l2=[1, 2]),
        Case("gemm_tiled", [128, 256, 256], in_l2=[1, 2]),
        Case("reduce", [96 * K]),
        Case("isum", [96 * K]),
        Case("layernorm", [96, K]),
        Case("histogram", [384 * K, 32]),
    ],
    "shapes": [
        Case("layernorm@4096", [48, 4 * K]),
        Case("matvec@square", [128, 2 * K]),
        Case("histogram@8blocks", [256 * K, 8]),
        Case("column_sums@square", [K, 128]),
    ],
    "plain": [
        Case("transpose_plain", [256, 256]),
        Case("count_bytes", [128 * K]),
        Case("total", [128 * K]),
        Case("normalise_rows", [256, K]),
        Case("linear", [128, 256, 256], in_l2=[1, 2]),
        Case("add_bias", [96 * K]),
    ],
}


def select(names: Collection[str]) -> dict[str, list[Case]]:
    """The cases that are named, or whose set is, by set. No names take all."""
    chosen = {
        group: [case for case in cases if not names or group in names or case.name in names]
        for group, cases in SETS.items()
    }
    return {group: cases for group, cases in chosen.items() if cases}
