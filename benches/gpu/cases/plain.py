"""Kernels as one first writes them, which leave the most time unused. Their sizes fill an H100."""

from pathlib import Path

import numpy as np

from benches.suite import Launch, covering, floats, integers

from ..timing.case import MULTIPROCESSORS as N
from ..timing.case import Timed

FOLDER = Path(__file__).parent / "kernels"
K = 1 << 10


def linear(rows: int, width: int, depth: int) -> Launch:
    """A layer of this width, on rows of this depth."""
    buffers = [floats(rows * width), floats(rows * depth), floats(width * depth), floats(width)]
    return covering([*buffers, rows, width, depth], (width, rows), (16, 16))


KERNELS = [
    Timed(
        FOLDER / "transpose_plain.cl",
        lambda w, h: covering([floats(w * h), floats(w * h), w, h], (w, h), (32, 8)),
        {"plain": (12 * 256, 11 * 256), "small": (64, 32)},
    ),
    Timed(
        FOLDER / "count_bytes.cl",
        lambda n: covering([integers(256, np.uint32), integers(n), n], (n,), (256,)),
        {"plain": (N * 128 * K,), "small": (K,)},
    ),
    Timed(
        FOLDER / "total.cl",
        lambda n: covering([integers(1, np.int32), integers(n, np.int32), n], (n,), (256,)),
        {"plain": (N * 128 * K,), "small": (K,)},
    ),
    Timed(
        FOLDER / "normalise_rows.cl",
        lambda rows, cols: covering([floats(rows * cols), floats(rows * cols), rows, cols], (rows,), (128,)),
        {"plain": (N * 256, K), "small": (128, 32)},
    ),
    Timed(FOLDER / "linear.cl", linear, {"plain": (12 * 128, 11 * 256, 256), "small": (32, 32, 32)}),
    Timed(
        FOLDER / "add_bias.cl",
        lambda n: covering([floats(n), floats(768), 768, n], (n,), (256,)),
        {"plain": (N * 96 * K,), "small": (3 * K,)},
        updated=[0],
    ),
    Timed(
        FOLDER / "column_sums.cl",
        lambda rows, cols: covering([floats(cols), floats(rows * cols), rows, cols], (cols,), (128,)),
        {"shapes:square": (K, N * 128), "shapes:16384": (16 * K, 16 * K), "small": (32, 128)},
    ),
]
