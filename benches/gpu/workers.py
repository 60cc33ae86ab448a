"""Runs jobs in other processes, since a fault spoils its process's context and a hung kernel never returns."""

import multiprocessing
import os
import signal
import time
import traceback
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait

from benches.compare import WrongResult
from benches.toolchain import ToolError

from .outcome import Outcome, Skip, Status

# Jobs are closures, so workers are forked. That is safe only because this process never starts CUDA.
PROCESSES = multiprocessing.get_context("fork")


@dataclass(frozen=True)
class Job:
    """Work that gives outcomes. If it raises, dies or is late, that is one more, under these names."""

    group: str
    name: str
    part: str
    work: Callable[["Job"], Iterable[Outcome]]

    def outcome(self, status: Status, detail: str = "", /, **figures: object) -> Outcome:
        """An outcome under the job's names."""
        return Outcome(self.group, self.name, self.part, status, detail, figures)

    def attempt(self) -> Iterable[Outcome]:
        """The work's outcomes, with any exception as the last."""
        try:
            yield from self.work(self)
        except Skip as reason:
            yield self.outcome(Status.SKIPPED, str(reason))
        except (ToolError, WrongResult) as error:
            yield self.outcome(Status.FAILED, str(error))
        except Exception as error:
            yield self.outcome(Status.FAILED, repr(error), traceback=traceback.format_exc())


class Worker:
    """A process that is sent the positions of jobs. It answers with outcomes, and then whether it can take more."""

    def __init__(self, jobs: Sequence[Job], is_spoiled: Callable[[], bool]) -> None:
        self.pipe, theirs = PROCESSES.Pipe()
        self.process = PROCESSES.Process(target=self.serve, args=(theirs, jobs, is_spoiled), daemon=True)
        self.process.start()
        theirs.close()

    def serve(self, pipe: Connection, jobs: Sequence[Job], is_spoiled: Callable[[], bool]) -> None:
        """The process's own loop."""
        os.setpgrp()  # So that the commands it starts end with it.
        self.pipe.close()
        with suppress(EOFError, BrokenPipeError):
            while True:
                for outcome in jobs[pipe.recv()].attempt():
                    pipe.send(outcome)
                pipe.send(not is_spoiled())

    def end(self) -> str:
        """Ends the process, and says how it had died."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid or 0, signal.SIGKILL)
        self.process.kill()
        self.process.join(timeout=1)  # One that is stuck in the driver may not end.
        self.pipe.close()
        code = self.process.exitcode
        return "the GPU does not answer" if code == -signal.SIGALRM else f"its process ends with status {code}"


def run(jobs: Sequence[Job], count: int, deadline: float, is_spoiled: Callable[[], bool]) -> list[Outcome]:
    """The outcomes in the order of the jobs, from `count` workers. `deadline` is a time of `time.monotonic`."""
    outcomes: list[list[Outcome]] = [[] for _ in jobs]
    waiting = deque(range(len(jobs)))
    idle: list[Worker] = []
    busy: dict[Worker, int] = {}
    try:
        while (waiting or busy) and (left := deadline - time.monotonic()) > 0:
            while waiting and len(busy) < count:
                worker = idle.pop() if idle else Worker(jobs, is_spoiled)
                busy[worker] = waiting.popleft()
                with suppress(OSError):  # A dead worker shows below.
                    worker.pipe.send(busy[worker])
            ready = wait([worker.pipe for worker in busy], left)
            for worker, index in [item for item in busy.items() if item[0].pipe in ready]:
                try:
                    message = worker.pipe.recv()
                except (EOFError, OSError):
                    del busy[worker]
                    outcomes[index].append(jobs[index].outcome(Status.FAILED, worker.end()))
                    continue
                if isinstance(message, Outcome):
                    outcomes[index].append(message)
                    continue
                del busy[worker]
                if message:
                    idle.append(worker)
                else:
                    worker.end()
    finally:
        for worker in (*idle, *busy):
            worker.end()
    for index in (*busy.values(), *waiting):
        outcomes[index].append(jobs[index].outcome(Status.LATE, "the deadline came first"))
    return [outcome for some in outcomes for outcome in some]
