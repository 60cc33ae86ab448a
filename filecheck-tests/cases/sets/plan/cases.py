"""Kernels that a launch plan must not change. Each runs with the plan and without it."""

import numpy as np

from case import Case

N = 32 * 256
i = np.arange(N)
data = (i * i % 1009).astype(np.int32)
tiles = data.reshape(32, 256)


def case(name, kernel, args, want):
    return Case(
        name, "lookalikes.cl", kernel, 32, 256, [np.full(N, 77, np.int32), *args], want, ways=("sim", "sim --no-plan")
    )


CASES = [
    case("elementwise", "elementwise", [data, N], {0: 3 * data + 1}),
    case("ragged-end", "elementwise", [data[: N - 3], N - 3], {0: np.where(i < N - 3, 3 * data + 1, 77)}),
    case("neighbour-through-barrier", "neighbour", [data], {0: np.roll(tiles, -1, axis=1) - tiles}),
    case("local-size-in-values", "uses_local_size", [data], {0: data + 256000 + i % 256}),
    case("global-size-in-values", "uses_global_size", [data], {0: data + N + 32}),
    case("atomic-count", "counts_threads", [data, np.int32([5])], {0: data, 2: [5 + N]}),
]
