"""The launches that `model-suites` times: one multiprocessor's share of each, with the block that its host code uses.

Of llm.c, each is the first version in its file unless its name has another number. The sizes are GPT-2's.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np

from benches.sass import Argument
from benches.suite import Launch, covering, floats, integers

K = 1 << 10
N = 96 * K
WIDTH = 768


@dataclass(frozen=True)
class Timed:
    """`kernel` is its name in the source. `in_l2` has the buffers that every block reads."""

    file: str
    kernel: str
    launch: Callable[[], Launch]
    in_l2: Collection[int] = ()
    shared: int = 0


def bfloats(count: int) -> np.ndarray:
    """Random bf16, as bit patterns."""
    return (floats(count).view(np.uint32) >> 16).astype(np.uint16)


def flat(count: int, block: int, *arguments: Argument) -> Launch:
    """A launch with a thread for each of `count` elements."""
    return covering(arguments, (count,), (block,))


def tokens(count: int, limit: int) -> np.ndarray:
    """Random indices."""
    return integers(count, np.int32, limit)


def layernorm(rows: int) -> list[Argument]:
    """The arguments of llm.c's layernorm kernels."""
    return [*map(floats, (rows * WIDTH, rows, rows, rows * WIDTH, WIDTH, WIDTH)), rows, WIDTH]


def encoder(rows: int) -> list[Argument]:
    """The arguments of its encoders."""
    return [
        bfloats(rows * WIDTH),
        tokens(rows, 4 * K),
        bfloats(4 * K * WIDTH),
        bfloats(64 * WIDTH),
        rows // 64,
        64,
        WIDTH,
    ]


def adamw() -> Launch:
    """Its moments of second order are positive."""
    state = [floats(N), floats(N), floats(N), floats(N, 0.1, 1)]
    return flat(N, 512, *state, np.int64(N), 0.01, 0.9, 0.999, 0.271, 0.003, 1e-8, 0.1)


def softmax_backward() -> Launch:
    """The vocabulary's size is odd."""
    rows, words = 8, 12_001
    return flat(
        rows * words, 256, floats(rows * words), floats(rows), floats(rows * words), tokens(rows, words), 2, 4, words
    )


def matmul() -> Launch:
    """Its warps lie down the output's columns."""
    buffers = map(floats, (128 * 256, 128 * 256, 256 * 256, 256))
    return covering([*buffers, 128, 256, 256], (128, 256), (16, 16))


def norm() -> Launch:
    """Rows of 4,096, for ggml's block of 1,024."""
    strides = map(np.int64, (4 * K, N, N))
    return Launch([floats(N), floats(N), 4 * K, *strides, 1e-5], (N // (4 * K),), (K,))


def gated() -> Launch:
    """SwiGLU on rows of 4,096."""
    return flat(N, 256, floats(N, -4, 4), floats(N), floats(N), *map(np.int64, (N, 4 * K, 4 * K, 4 * K)))


def ggml_adamw() -> Launch:
    """Its settings are in a buffer."""
    return flat(N, 256, floats(N), floats(N), floats(N), floats(N, 0.1, 1), floats(7, 0.1, 0.9), np.int64(N))


SUITES = {
    "llm.c": [
        Timed("adamw.cu", "adamw_kernel1", adamw),
        Timed("crossentropy_softmax_backward.cu", "crossentropy_softmax_backward_kernel1", softmax_backward),
        Timed("encoder_forward.cu", "encoder_forward_kernel1", lambda: flat(256, 128, *encoder(256)), [3]),
        Timed("encoder_forward.cu", "encoder_forward_kernel2", lambda: flat(N, 256, *encoder(N // WIDTH)), [3]),
        Timed("gelu_backward.cu", "gelu_backward1", lambda: flat(N, 256, bfloats(N), bfloats(N), bfloats(N), N)),
        Timed("gelu_forward.cu", "gelu_forward_kernel1", lambda: flat(N, 256, bfloats(N), bfloats(N), N)),
        Timed("layernorm_forward.cu", "layernorm_forward_kernel1", lambda: flat(128, 128, *layernorm(128))),
        Timed("layernorm_forward.cu", "layernorm_forward_kernel3", lambda: flat(128 * 32, 256, *layernorm(128))),
        Timed("matmul_forward.cu", "matmul_forward_kernel1", matmul, [1, 2]),
        Timed(
            "attention_forward.cu",
            "permute_kernel",
            lambda: flat(N, 256, floats(N), floats(N), floats(N), floats(3 * N), 1, N // WIDTH, 12, 64),
        ),
        Timed(
            "residual_forward.cu",
            "residual_forward_kernel1",
            lambda: flat(N, 256, bfloats(N), bfloats(N), bfloats(N), N),
        ),
        Timed(
            "softmax_forward.cu", "softmax_forward_kernel1", lambda: flat(128, 128, floats(N), floats(N), 128, WIDTH)
        ),
        Timed(
            "softmax_forward.cu",
            "softmax_forward_kernel2",
            lambda: Launch([floats(N), floats(N), 96, K], (96,), (256,)),
            shared=K,
        ),
    ],
    "ggml": [
        Timed("argmax.cu", "argmax_f32", lambda: Launch([floats(N), tokens(6, 9), np.int64(N // 6)], (6,), (K,))),
        Timed("clamp.cu", "op_clamp_kernel<float>", lambda: flat(N, 256, floats(N), floats(N), -0.5, 0.5, N)),
        Timed(
            "diagmask.cu", "diag_mask_inf_f32", lambda: covering([floats(N), floats(N), K, 96, 500], (96, K), (1, 32))
        ),
        Timed("norm.cu", "norm_f32<1024>", norm, shared=256),
        Timed("opt-step-adamw.cu", "opt_step_adamw_f32", ggml_adamw),
        Timed("scale.cu", "scale_f32", lambda: flat(N, 256, floats(N), floats(N), 0.5, 1.0, np.int64(N))),
        Timed("softcap.cu", "softcap_f32", lambda: flat(N, 256, floats(N), floats(N), 0.5, 30.0, N)),
        Timed(
            "unary.cu", "unary_op_kernel<&op_silu(float), float>", lambda: flat(N, 256, floats(N, -4, 4), floats(N), N)
        ),
        Timed("unary.cu", "unary_gated_op_kernel<&op_silu(float), float>", gated),
    ],
}
