"""Operations across the lanes of a warp."""

import numpy as np

from case import Case

BLANK = 77


def numbers(count):
    return (np.arange(count) ** 2 * 7 // 5 % 61 - 30).astype(np.int32)


def ballot(active):
    return sum(1 << int(lane) for lane in np.flatnonzero(active))


def opencl(name, kernel, block, data, model):
    """Two blocks. `model` gives one lane's outputs from its warp's inputs, its lane, its warp and the warp count."""
    warps = -(-block // 32)
    want = np.array(
        [
            model(row[t // 32 * 32 :][:32], t % 32, t // 32, warps)
            for row in data.reshape(2, block)
            for t in range(block)
        ]
    )
    return Case(
        name,
        "subgroups.cl",
        kernel,
        2,
        block,
        [np.full(want.size, BLANK, data.dtype), data],
        {0: want},
        "-cl-std=CL2.0",
    )


def whole_warp(x, lane, warp, warps):
    return [len(x), 100 * warps + warp, x.sum(), x.min() + 1000, x[: lane + 1].sum(), 1, 0, x[7]]


def branch(x, lane, *_):
    taken = x > 0
    if taken[lane]:
        return [1, 0, ballot(taken), x[taken].sum(), (x * taken)[: lane + 1].sum(), x.sum()]
    return [BLANK, BLANK, BLANK, x[~taken].sum(), BLANK, x.sum()]


def loop(x, lane, *_):
    rounds = [(x & 3) > k for k in range(x[lane] & 3)]
    return [sum(x[active].sum() for active in rounds), ballot(rounds[-1]) if rounds else 0, x.sum()]


def divide(x, lane, *_):
    return sum(600 // d for d in x & 3 if d) if x[lane] & 3 else BLANK


def scan(name, odd_one):
    """Small whole numbers, and one that swamps them: every order of summing gives the same result."""
    data = (abs(numbers(64)) + 1).astype(np.float32)
    data[[9, 63]] = odd_one
    return opencl(name, "exclusive_scan", 32, data, lambda x, lane, *_: x[:lane].sum())


def shuffle(kind, data, width):
    """The first `width` lanes shuffle by 3 in each mode. Where the source lane is outside them, nothing is stored."""
    want = np.full((4, *data.shape), BLANK, data.dtype)
    for lane in range(width):
        for mode, source in enumerate([lane ^ 3, lane - 3, lane + 3, 3]):
            if 0 <= source < width:
                want[mode, lane] = data[source]
    return Case(
        f"shuffle-{kind}-width-{width}",
        "shuffle.mlir",
        f"shuffle_{kind}",
        1,
        32,
        [np.full_like(want, BLANK), data, 3, width],
        {0: want},
    )


lanes = np.arange(32)
SHUFFLED = {
    "i1": (numbers(32) > 0).astype(np.int8),
    "i8": (lanes * 7 - 120).astype(np.int8),
    "i16": (lanes * 2001 - 30000).astype(np.int16),
    "i64": (lanes - 16) * 0x0123456789ABCDE,
    "f16": (lanes * 0.37 - 5).astype(np.float16),
    "f64": (lanes - 16) / 7,
    "vector": np.arange(96, dtype=np.float32).reshape(32, 3) / 3,
}
small = (numbers(90) * 4).astype(np.int8)

CASES = [
    opencl("block-of-45", "whole_warp", 45, numbers(90), whole_warp),
    opencl("block-of-96", "whole_warp", 96, numbers(192), whole_warp),
    opencl("divergent-branch", "branch", 64, numbers(128), branch),
    opencl("divergent-branch-short-warp", "branch", 45, numbers(90), branch),
    opencl("divergent-loop", "loop", 45, numbers(90), loop),
    opencl("inactive-lane-divides-by-zero", "divide", 32, numbers(64), divide),
    scan("exclusive-scan-huge", 1e30),
    scan("exclusive-scan-infinite", np.inf),
    opencl("signed-i8-reduce", "bytes", 45, small, lambda x, *_: [x.min(), x.max()]),
    Case(
        "signed-i8-reduce-mlir",
        "reduce.mlir",
        "bytes",
        1,
        32,
        [0 * small[:32], 0 * small[:32], small[:32]],
        {0: np.full(32, small[:32].max()), 1: np.full(32, small[:32].view(np.uint8).max())},
    ),
    *(shuffle(kind, data, width) for kind, data in SHUFFLED.items() for width in (8, 16, 32)),
]
