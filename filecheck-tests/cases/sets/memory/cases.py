"""Accesses that must not be merged. A wrong merge gives a wrong value, or a fault on the simulator."""

import numpy as np

from case import Case


def data(count):
    return (np.arange(count) ** 2 % 1009 + 1).astype(np.int32)


def mix(rows):
    return rows @ [1, 3, 5, 7][: rows.shape[1]]


def case(name, kernel, threads, args, want):
    return Case(
        name,
        "loads.cl",
        kernel,
        1,
        threads,
        [np.full(np.size(want[0]), 77, np.int32), *args],
        want,
        ways=("sim", "sim --no-plan", "interp"),
    )


i, k = np.arange(64)[:, None], np.arange(4)
stored = np.where(k == 1, -1, data(256).reshape(64, 4))

CASES = [
    case("odd-stride", "odd_stride", 8, [data(1185 * 7 + 4)], {0: mix(data(9000)[1185 * i[:8] + k])}),
    case("remainder", "remainder_index", 64, [data(16)], {0: mix(data(16)[4 * i % 14 + k])}),
    case("8-bit-index", "wrapping_index", 64, [data(260)], {0: mix(data(260)[(4 * i + 2 + k) % 256])}),
    case("vload3-at-the-end", "last_three", 5, [data(15)], {0: mix(data(15).reshape(5, 3))}),
    case("store-between-loads", "store_between", 64, [data(256), 1], {0: mix(stored), 1: stored}),
    case("bounds-guard", "guarded", 64, [data(41), 41], {0: mix(np.where(4 * i + k < 41, data(256)[4 * i + k], 0))}),
    case("stores-with-a-gap", "stores_with_gap", 64, [], {0: np.where(k == 2, 77, i)}),
]
