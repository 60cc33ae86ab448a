"""The clock, the cost of launches, blocks and barriers, and the latency and rate of each pipe."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from benches.suite import Launch

from ..calibration.probe import CYCLES, MICROSECONDS, Experiment, Probe
from ..timing.case import MULTIPROCESSORS

SOURCE = Path(__file__).with_suffix(".cu")
STEPS_IN_A_ROUND, RATE_CHAINS = 125, 4  # As in the kernel.

Step = Callable[[np.ndarray], np.ndarray]

# The arguments `a` and `b`, and one step of each lane's chains.
PIPES: dict[str, tuple[float, float, Step]] = {
    "fma": (1.0, 1.0, lambda x: x + 1),
    "imad": (3, 1, lambda x: x * 3 + 1),
    "shift": (3, 0, lambda x: x << 3 | x >> 29),
    "rsqrt": (0.0, 0.0, lambda x: 1 / np.sqrt(x)),
    "shuffle": (1, 0, lambda x: np.roll(x, -1, axis=0)),
}


def spin(is_small: bool) -> Experiment:
    """A known number of cycles."""
    cycles = 100 if is_small else 4_000_000
    return Experiment(Launch([np.zeros(1, np.int32), cycles], (1,), (1,)), {0: np.array([cycles], np.int32)}, cycles)


def mark(blocks: int, threads: int, is_small: bool) -> Experiment:
    """Blocks that do next to nothing."""
    blocks = min(blocks, 4) if is_small else blocks
    return Experiment(Launch([np.zeros(1, np.uint32)], (blocks,), (threads,)), {0: np.array([blocks])}, blocks)


def barriers(threads: int, is_small: bool) -> Experiment:
    """One block that only waits."""
    steps = 16 if is_small else 4096
    launch = Launch([np.zeros(1, np.int64), np.zeros(1, np.int32), steps], (1,), (threads,))
    return Experiment(launch, {1: np.array([steps])}, steps)


def pipe(name: str, chains: int, is_small: bool) -> Experiment:
    """One chain in one warp, or several in each thread of a full GPU."""
    a, b, step = PIPES[name]
    rounds = 1 if is_small else 33
    blocks, block = (1, 32) if chains == 1 or is_small else (8 * MULTIPROCESSORS, 256)
    values = (np.arange(32)[:, None] + np.arange(chains) + 2).astype(np.float32 if isinstance(a, float) else np.uint32)
    for _ in range(rounds * STEPS_IN_A_ROUND):
        values = step(values)
    sums = np.resize(values.sum(1, dtype=values.dtype), blocks * block)
    launch = Launch([np.zeros(1, np.int64), np.zeros_like(sums), rounds, a, b], (blocks,), (block,))
    return Experiment(launch, {1: sums}, rounds * STEPS_IN_A_ROUND * (1 if chains == 1 else chains * blocks * block))


PROBES = [
    Probe("clock", SOURCE, "spin", spin, "GHz"),
    Probe("launch", SOURCE, "mark", partial(mark, 1, 32), MICROSECONDS, published=2.5),
    *(Probe(f"blocks@{size}", SOURCE, "mark", partial(mark, 1 << 20, size), "G/s") for size in (32, 256, 1024)),
    *(Probe(f"barrier@{size}", SOURCE, "barriers", partial(barriers, size), CYCLES) for size in (256, 1024)),
    *(Probe(f"latency@{name}", SOURCE, f"{name}_latency", partial(pipe, name, 1), CYCLES) for name in PIPES),
    *(Probe(f"rate@{name}", SOURCE, f"{name}_rate", partial(pipe, name, RATE_CHAINS), "G/s") for name in PIPES),
]
