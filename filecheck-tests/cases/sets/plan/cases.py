"""Kernels that a launch plan must not change. Each runs as its general entry, and as a specialised one."""

import numpy as np

from case import Case

N = 32 * 256
i = np.arange(N)
data = (i * i % 1009).astype(np.int32)
tiles = data.reshape(32, 256)


def cases(name, kernel, args, want, plan=1):
    # The entry is named, since a GPU would not choose it for so small a launch.
    ways = {"general": "--no-plan", "planned": f"--entry={kernel}__plan{plan}"}
    args = [np.full(N, 77, np.int32), *args]
    return [
        Case(f"{name}-{way}", "lookalikes.cl", kernel, 32, 256, args, want, flag, ways=("sim",))
        for way, flag in ways.items()
    ]


CASES = [
    *cases("elementwise", "elementwise", [data, N], {0: 3 * data + 1}),
    *cases("ragged-end", "elementwise", [data[: N - 3], N - 3], {0: np.where(i < N - 3, 3 * data + 1, 77)}, plan=2),
    *cases("neighbour-through-barrier", "neighbour", [data], {0: np.roll(tiles, -1, axis=1) - tiles}),
    *cases("local-size-in-values", "uses_local_size", [data], {0: data + 256000 + i % 256}),
    *cases("global-size-in-values", "uses_global_size", [data], {0: data + N + 32}),
    *cases("atomic-count", "counts_threads", [data, np.int32([5])], {0: data, 2: [5 + N]}),
]
