"""A launch's buffers on the GPU, for checking and timing several kernels on the same data."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from math import ceil

import numpy as np

from benches.compare import FAST_TOLERANCE, Buffers, compare

from . import stopwatch
from .device import Addresses, Start
from .session import Session

Bind = Callable[[Addresses], Start]  # Gives a kernel its buffers.

L2_MULTIPLE = 4  # A buffer is used again only after this many times L2's size has gone by.


@dataclass(frozen=True)
class Bench:
    """`original` is never written. Timed launches rotate among `copies`."""

    session: Session
    buffers: Buffers
    original: Addresses
    copies: list[Addresses]
    effort: stopwatch.Effort

    def restore(self, copy: Addresses) -> None:
        """Gives a copy the first contents again."""
        for index, buffer in self.buffers.items():
            self.session.gpu().copy(copy[index], self.original[index], buffer.nbytes)

    def launch(self, bind: Bind, results: Buffers, restores: bool = True) -> None:
        """Launches once, and fills `results`."""
        with self.session.alone() as gpu:
            if restores:
                self.restore(self.copies[0])
            bind(self.copies[0])()
            gpu.download(self.copies[0], results)

    def time(self, bind: Bind) -> dict[str, float]:
        """The stopwatch's figures."""
        with self.session.alone() as gpu:
            for copy in self.copies:
                self.restore(copy)
            return stopwatch.measure(gpu, [bind(copy) for copy in self.copies], self.effort)


@contextmanager
def set_up(session: Session, buffers: Buffers, is_cold: bool) -> Iterator[Bench]:
    """A bench. If `is_cold`, it has enough copies that no launch finds its data in L2."""
    effort = stopwatch.FULL if session.device.is_real else stopwatch.SLIGHT
    size = sum(buffer.nbytes for buffer in buffers.values())
    count = min(1 + ceil(L2_MULTIPLE * session.device.l2_bytes / size), effort.most_copies) if is_cold else 1
    stack = ExitStack()
    try:
        with session.alone() as gpu:
            original, *copies = (stack.enter_context(gpu.allocated(buffers)) for _ in range(1 + count))
            gpu.upload(original, buffers)
        yield Bench(session, buffers, original, copies, effort)
    finally:
        with session.alone():
            stack.close()


def require(found: Buffers, expected: Buffers) -> None:
    """Every buffer must be as expected. Most are equal, which is quick to see."""
    unequal = {index: buffer for index, buffer in expected.items() if not np.array_equal(found[index], buffer)}
    compare(found, unequal, FAST_TOLERANCE, "a wrong value")
