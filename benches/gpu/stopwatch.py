"""Times work on the GPU, with none of the host's time in it."""

import struct
import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from math import ceil
from statistics import median

from .device import Call, Gpu, Start

# Keeps the GPU busy for some nanoseconds, and touches no memory.
DELAY = """
.version 7.0
.target sm_70
.address_size 64
.visible .entry delay(.param .u64 nanoseconds) {
    .reg .u64 %length, %start, %now;
    .reg .pred %early;
    ld.param.u64 %length, [nanoseconds];
    mov.u64 %start, %globaltimer;
again:
    mov.u64 %now, %globaltimer;
    sub.u64 %now, %now, %start;
    setp.lt.u64 %early, %now, %length;
    @%early bra again;
    ret;
}
"""


@dataclass(frozen=True)
class Effort:
    """How much to repeat. A sample is the mean of a batch of launches."""

    warm_up_seconds: float
    batch_seconds: float
    most_in_batch: int
    samples: int
    most_delay_seconds: float
    most_copies: int


FULL = Effort(0.02, 0.002, most_in_batch=64, samples=15, most_delay_seconds=0.01, most_copies=64)
SLIGHT = Effort(0, 0, most_in_batch=1, samples=1, most_delay_seconds=1e-7, most_copies=2)
# A slow kernel stops at this many samples, once they have taken this long.
FEWEST_SAMPLES, SAMPLING_SECONDS = 3, 0.3


def measure(gpu: Gpu, starts: Sequence[Start], effort: Effort) -> dict[str, float]:
    """The median, least and most seconds of one launch. The launches take turns, each with its own buffers."""
    turns, queueing_seconds = cycle(starts), 0.0

    def queue(count: int) -> None:
        nonlocal queueing_seconds
        began = time.perf_counter()
        for start in islice(turns, count):
            start()
        queueing_seconds = time.perf_counter() - began

    with gpu.loaded(DELAY) as module:

        def sample(count: int) -> float:
            # A short kernel ends before Python can launch the next, so a delay holds the batch until it is whole.
            delay = min(2 * queueing_seconds + 2e-4, effort.most_delay_seconds)
            gpu.launcher(module, Call("delay", (1,), (1,)), [struct.pack("<Q", round(delay * 1e9))])()
            return gpu.seconds(lambda: queue(count)) / count

        once = max(sample(1), 1e-6)
        count = min(max(ceil(effort.batch_seconds / once), 1), effort.most_in_batch)
        warm = time.perf_counter() + effort.warm_up_seconds
        while time.perf_counter() < warm:
            sample(count)
        samples: list[float] = []
        while len(samples) < effort.samples and (
            len(samples) < FEWEST_SAMPLES or count * sum(samples) < SAMPLING_SECONDS
        ):
            samples.append(sample(count))
    return {
        "seconds": median(samples),
        "least_seconds": min(samples),
        "most_seconds": max(samples),
        "samples": len(samples),
        "batch": count,
        "copies": len(starts),
    }
