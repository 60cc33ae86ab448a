"""The latency and bandwidth of each level of memory, and the rates of atomics."""

from functools import partial
from pathlib import Path

import numpy as np

from benches.suite import RANDOM, Launch, integers

from ..calibration.probe import CYCLES, Experiment, Probe

SOURCE = Path(__file__).with_suffix(".cu")
K, M = 1 << 10, 1 << 20
LINE_WORDS = 32
THREADS, SMALL_THREADS = 256 * K, 512  # Nearly all that an H100 holds at once.


def chase(size: int, is_small: bool, *, is_cold: bool = False, is_shared: bool = False) -> Experiment:
    """A ring through each line of `size` bytes, in random order. Unless `is_cold`, a first lap is not timed."""
    words, steps = (4 * K, 48) if is_small else (size // 4, 4000)
    order = LINE_WORDS * RANDOM.permutation(words // LINE_WORDS).astype(np.uint32)
    # The buffer is copied from start to end, so a second half that is never read pushes the ring out of L2.
    ring = np.zeros(2 * words if is_cold else words, np.uint32)
    ring[order] = np.roll(order, -1)
    first = words if is_shared else 0 if is_cold else len(order)
    launch = Launch([np.zeros(1, np.int64), order[:1], ring, first, steps], (1,), (1,))
    return Experiment(launch, {1: order[[steps % len(order)]]}, steps)


def read(size: int, is_small: bool) -> Experiment:
    """All threads read `size` bytes, 16 at a time, and again until each has made enough loads."""
    threads, vectors, least = (SMALL_THREADS, K, 4) if is_small else (THREADS, size // 16, 256)
    step = min(threads, vectors // 4)
    laps = max(least * step // vectors, 1)
    data, rounds = integers(4 * vectors, np.uint32), laps * vectors // step
    sums = laps * data.reshape(-1, step, 4).sum(0, dtype=np.uint32).sum(1, dtype=np.uint32)
    launch = Launch([integers(threads, np.uint32), data, vectors - 1, step, rounds], (threads // 256,), (256,))
    return Experiment(launch, {0: np.resize(sums, threads)}, 16 * threads * rounds)


def add(addresses: int, stride: int, rounds: int, amount: float, is_small: bool) -> Experiment:
    """The threads add to this many words, which lie `stride` words apart."""
    threads, rounds = (SMALL_THREADS, 2) if is_small else (THREADS, rounds)
    addresses = min(addresses, threads)
    bins = np.zeros(max(addresses * stride, 256), np.float32 if isinstance(amount, float) else np.uint32)
    expected = bins.copy()
    expected[: addresses * stride : stride] = threads // addresses * rounds * amount
    launch = Launch([bins, addresses - 1, stride, rounds, amount], (threads // 256,), (256,))
    return Experiment(launch, {0: expected}, threads * rounds)


PROBES = [
    Probe("latency@shared", SOURCE, "chase_shared", partial(chase, 16 * K, is_shared=True), CYCLES),
    Probe("latency@l1", SOURCE, "chase", partial(chase, 16 * K), CYCLES, published=34),
    Probe("latency@l2", SOURCE, "chase", partial(chase, 4 * M), CYCLES, published=265),
    Probe("latency@dram", SOURCE, "chase", partial(chase, 256 * M, is_cold=True), CYCLES, published=657),
    Probe("read@l1", SOURCE, "read_in_l1", partial(read, 16 * K), "GB/s"),
    # The rate falls where the data no longer fits in L2.
    *(
        Probe(f"read@{size}MiB", SOURCE, "read_past_l1", partial(read, size * M), "GB/s")
        for size in (8, 16, 32, 64, 512)
    ),
    *(
        Probe(f"atomics@{name}", SOURCE, entry, partial(add, *shape), "G/s")
        for name, entry, shape in (
            ("one-word", "add_integers", (1, 1, 16, 3)),
            ("one-float", "add_floats", (1, 1, 16, 1.0)),
            ("one-sector", "add_integers", (8, 1, 16, 3)),
            ("256-words", "add_integers", (256, 1, 16, 3)),
            ("own-word", "add_integers", (THREADS, 1, 64, 3)),
            ("own-sector", "add_integers", (THREADS, 8, 64, 3)),
            ("shared-one-word", "add_in_shared", (1, 1, 256, 3)),
            ("shared-own-word", "add_in_shared", (256, 1, 4096, 3)),
        )
    ),
]
