"""Kernels of the kinds whose rates on an H100 are published. docs/gpu.md names the sources."""

from functools import partial
from pathlib import Path

import numpy as np

from benches.suite import Launch, floats, integers

from ..calibration.probe import Experiment, Probe
from ..timing.case import MULTIPROCESSORS

SOURCE = Path(__file__).with_suffix(".cu")
K, M = 1 << 10, 1 << 20


def copy(width: int, is_small: bool) -> Experiment:
    """Each thread moves this many bytes."""
    n = 2 * K if is_small else 256 * M // width
    data = integers(n * width)
    return Experiment(Launch([integers(n * width), data, n], (n // K,), (K,)), {0: data}, 2 * n * width)


def tree(is_small: bool) -> Experiment:
    """A sum for each block."""
    n = K if is_small else 64 * M
    data = integers(n, np.int32)
    launch = Launch([data, integers(n // 512, np.int32), n], (n // 512,), (512,))
    return Experiment(launch, {1: data.reshape(-1, 512).sum(1, dtype=np.int32)}, 4 * n)


def transpose(rows: int, is_small: bool) -> Experiment:
    """A block of 32 by `rows` threads moves a tile of 32 by 32."""
    n = 64 if is_small else 8 * K
    data = floats(n * n)
    launch = Launch([data, floats(n * n), n], (n // 32, n // 32), (32, rows))
    return Experiment(launch, {1: data.reshape(n, n).T.ravel()}, 8 * n * n)


def histogram(size: int, is_small: bool) -> Experiment:
    """Four blocks for each multiprocessor count the bytes."""
    n, blocks = (16 * K, 2) if is_small else (size, 4 * MULTIPROCESSORS)
    data, bins = integers(n), integers(256, np.int32)
    counts = sum(np.bincount(data[start : start + M], minlength=256) for start in range(0, n, M))
    return Experiment(Launch([data, bins, n], (blocks,), (512,)), {1: bins + counts}, n)


def gemm(is_small: bool) -> Experiment:
    """A block computes a tile of 32 by 32."""
    m, n, k = (32, 64, 32) if is_small else (2 * K, 4 * K, 4 * K)
    a, b = floats(m * k), floats(k * n)
    launch = Launch([a, b, floats(m * n), n, k], (n // 32, m // 32), (K,))
    return Experiment(launch, {2: (a.reshape(m, k) @ b.reshape(k, n)).ravel()}, 2 * m * n * k)


PROBES = [
    Probe(entry, SOURCE, entry, experiment, unit, is_cold=True, published=rate)
    for entry, experiment, unit, rate in (
        ("copy1", partial(copy, 1), "GB/s", 680),
        ("copy2", partial(copy, 2), "GB/s", 1190),
        ("copy4", partial(copy, 4), "GB/s", 2025),
        ("copy8", partial(copy, 8), "GB/s", 2735),
        ("copy16", partial(copy, 16), "GB/s", 3050),
        ("tree", partial(tree), "GB/s", 639),
        ("transpose_direct", partial(transpose, 32), "GB/s", 476),
        ("transpose_tile", partial(transpose, 32), "GB/s", 996),
        ("transpose_padded", partial(transpose, 32), "GB/s", 1693),
        ("transpose_2_rows", partial(transpose, 16), "GB/s", 2385),
        ("transpose_4_rows", partial(transpose, 8), "GB/s", 2772),
        ("histogram_global", partial(histogram, 16 * M), "GB/s", 3.9),
        ("histogram_shared", partial(histogram, 256 * M), "GB/s", 703),
        ("histogram_wide", partial(histogram, 256 * M), "GB/s", 2297),
        ("gemm_direct", partial(gemm), "GFLOP/s", 4200),
        ("gemm_tile", partial(gemm), "GFLOP/s", 7200),
    )
]
