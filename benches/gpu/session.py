"""One use of a GPU: what the command line asked for, and what the stages share."""

import fcntl
import multiprocessing
import os
import signal
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path

from benches.toolchain import ToolError

from . import workers
from .device import Description, Gpu
from .outcome import Outcome

OPENING_SECONDS = 90
PATIENCE_SECONDS = 30


@dataclass
class Session:
    """Each process that has a copy opens the GPU for itself, when it first needs it."""

    driver: str
    device: Description
    only: Sequence[str]
    is_small: bool
    processes: int
    scratch: Path
    opened: Gpu | None = None

    def gpu(self) -> Gpu:
        """The GPU. Only a worker may ask."""
        self.opened = self.opened or Gpu(self.driver)
        return self.opened

    def run(self, jobs: Sequence[workers.Job], deadline: float, most_processes: int = 64) -> list[Outcome]:
        """The outcomes of the jobs, each from a worker."""
        count = min(self.processes, most_processes)
        return workers.run(jobs, count, deadline, lambda: bool(self.opened and self.opened.has_faulted()))

    @property
    def patience(self) -> int:
        """The seconds after which one step counts as hung. The simulator is slower, and has a step limit."""
        return PATIENCE_SECONDS if self.device.is_real else 20 * PATIENCE_SECONDS

    @contextmanager
    def watched(self) -> Iterator[Gpu]:
        """The GPU. If the body hangs, a signal ends this worker; it has no handler, so it works in the driver too."""
        gpu = self.gpu()  # Many processes open it at once, which may be slow.
        signal.alarm(self.patience)
        try:
            yield gpu
        finally:
            signal.alarm(0)

    @contextmanager
    def alone(self) -> Iterator[Gpu]:
        """The GPU, with no other worker on it. Work on the host belongs outside."""
        with (self.scratch / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            with self.watched() as gpu:
                yield gpu


def hold_open(driver: str, pipe: Connection) -> None:
    """Describes the GPU, and keeps it open. Without a client, the driver may shut it down between processes."""
    try:
        gpu = Gpu(driver)
    except ToolError as error:
        pipe.send(str(error))
        return
    pipe.send(gpu.description)
    if parent := multiprocessing.parent_process():
        parent.join()


@contextmanager
def opened(driver: str, only: Sequence[str], is_small: bool, processes: int | None) -> Iterator[Session]:
    """A session. Anything but a real GPU gets the small sizes."""
    ours, theirs = workers.PROCESSES.Pipe()
    holder = workers.PROCESSES.Process(target=hold_open, args=(driver, theirs), daemon=True)
    holder.start()
    theirs.close()
    try:
        try:
            device = ours.recv() if ours.poll(OPENING_SECONDS) else "the CUDA driver does not answer"
        except EOFError:
            device = "the CUDA driver crashes"
        if isinstance(device, str):
            raise ToolError(device)
        with tempfile.TemporaryDirectory() as scratch:
            count = processes or min(len(os.sched_getaffinity(0)), 16)
            yield Session(driver, device, only, is_small or not device.is_real, count, Path(scratch))
    finally:
        holder.kill()
