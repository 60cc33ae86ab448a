"""Other kernels of the same families, written in other ways. They show whether a gain is general."""

from collections.abc import Callable

import numpy as np

from benches.suite import Kernel, Launch, Shape, covering, elementwise, floats, integers


def image(make: Callable[[int], np.ndarray], inputs_per_output: int = 1) -> Kernel:
    """A filter from one w x h image to another."""

    def launch(w: int, h: int, block: Shape = (32, 8)) -> Launch:
        return covering([make(w * h), make(inputs_per_output * w * h), w, h], (w, h), block)

    return Kernel(launch(1024, 16), awkward=[launch(140, 12), launch(131, 11), launch(30, 7, (7, 3)), launch(1, 1)])


def coulomb(n: int, block: int = 256) -> Launch:
    """n charges."""
    return covering([floats(n), floats(n), floats(n), floats(n, 0, 1), n], (n,), (block,))


def vecmat(rows: int, cols: int, block: int = 256) -> Launch:
    """A rows x cols matrix."""
    return covering([floats(cols), floats(rows * cols), floats(rows), rows, cols], (cols,), (block,))


def gemm(m: int, n: int, k: int) -> Launch:
    """An m x n product over k terms."""
    return covering([floats(m * n), floats(m * k), floats(k * n), m, n, k], (n, m), (16, 16))


def transpose(w: int, h: int) -> Launch:
    """A w x h matrix."""
    return covering([floats(w * h), floats(w * h), w, h], (w, h), (16, 16))


def dot(n: int, block: int = 256) -> Launch:
    """n pairs."""
    return covering([floats(-(-n // block)), floats(n, 0, 1), floats(n, 0, 1), n], (n,), (block,))


def argmax(n: int) -> Launch:
    """n floats."""
    return covering([integers(-(-n // 128), np.int32), floats(n), n], (n,), (128,))


def softmax(rows: int, cols: int) -> Launch:
    """A rows x cols matrix."""
    return Launch([floats(rows * cols), floats(rows * cols), cols], (rows,), (256,))


def histogram(n: int, block: int = 256) -> Launch:
    """n numbers."""
    return covering([integers(64, np.uint32), integers(n, np.uint32), n], (n,), (block,))


KERNELS = {
    "axpby": elementwise(lambda n: [floats(n), floats(n), floats(n), 0.5, 0.25, n], (0, 1)),
    "silu": elementwise(lambda n: [floats(n), floats(n, -3, 3), n], (0, 1)),
    "leaky": elementwise(lambda n: [floats(n), floats(n), 0.1, n], (0, 1)),
    "scale_strided": Kernel(
        Launch([floats(8192), floats(8192), 0.5, 8192], (4,), (256,)),
        awkward=[Launch([floats(n), floats(n), 0.5, n], (3,), (block,)) for n, block in ((1100, 64), (1031, 50))],
        same_buffer=[(0, 1)],
    ),
    "adam": elementwise(lambda n: [floats(n), floats(n), floats(n, 0.5, 1), floats(n), 0.1, n], (0, 3), (1, 3)),
    "quaternions": elementwise(lambda n: [floats(4 * n), floats(4 * n), floats(4 * n), n], (0, 1)),
    "rgb2luma": elementwise(lambda n: [integers(n), integers(3 * n), n]),
    "dequantize": elementwise(lambda n: [floats(n), integers(n), floats(n // 32 + 1), n]),
    "bias_rows": elementwise(lambda n: [floats(n), floats(n), floats(128), 128 - n % 2, n], (0, 1)),
    "series": elementwise(lambda n: [floats(n), floats(n), floats(8), n], (0, 1)),
    "coulomb": Kernel(coulomb(256), awkward=[coulomb(20), coulomb(37, 10)]),
    "stencil1d": elementwise(lambda n: [floats(n), floats(n), n], items=8192),
    "fir": elementwise(lambda n: [floats(n), floats(n + 31), floats(32), 32 - n % 2, n], items=1024),
    "sobel": image(integers),
    "blur_padded": image(floats),
    "laplace_edges": image(floats),
    "maxpool": image(floats, inputs_per_output=4),
    "vecmat": Kernel(vecmat(128, 1024), awkward=[vecmat(12, 140), vecmat(7, 131), vecmat(0, 7, 5)]),
    "gemm_nt": Kernel(gemm(16, 64, 256), awkward=[gemm(20, 36, 28), gemm(5, 19, 13)]),
    "gemm_guarded": Kernel(gemm(16, 32, 256), awkward=[gemm(20, 36, 28), gemm(5, 19, 13)]),
    "transpose": Kernel(transpose(64, 32), awkward=[transpose(16, 48)]),
    "dot_any_block": Kernel(dot(2048), awkward=[dot(1100), dot(1031, 128), dot(100, 16), dot(1500, 1024)]),
    "argmax": Kernel(argmax(2048), awkward=[argmax(1100), argmax(1031), argmax(3)]),
    "softmax": Kernel(softmax(2, 1024), awkward=[softmax(2, 300), softmax(3, 1031)], same_buffer=[(0, 1)]),
    "histogram64": Kernel(histogram(2048), awkward=[histogram(1100), histogram(1031, 100)]),
}
