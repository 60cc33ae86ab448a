"""Checks each form of each case against nvcc's values, and times it."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from benches.compare import Buffers, WrongResult
from benches.suite import Launch
from benches.toolchain import ToolError

from .. import bench
from ..device import Addresses, Call, Start
from ..outcome import Outcome, Skip, Status
from ..session import Session
from ..workers import Job
from .case import INSIDE, SMALL, Case, Form, cases, from_ptx, from_ptx_with_descriptors

REFERENCE, COPY = "nvcc", "copy"
# They take turns on the GPU, while the others make data and compare it.
MOST_PROCESSES = 6


class Trial:
    """One case on its bench."""

    def __init__(self, case: Case, launch: Launch, table: bench.Bench, codes: dict[str, Any]) -> None:
        self.case, self.launch, self.bench, self.codes = case, launch, table, codes
        self.expected: Buffers = {}
        self.found = {index: buffer.copy() for index, buffer in table.buffers.items()}
        self.traffic = sum(each.nbytes * (1 + (at in case.kernel.updated)) for at, each in table.buffers.items())

    def compiled(self, compiler: str, call: Call | None = None) -> Form:
        """A compiler's code, by default with the source's own launch."""
        if "error" in self.codes[compiler]:
            raise ToolError(self.codes[compiler]["error"])
        call = call or Call(self.case.kernel.source.stem, self.launch.grid, self.launch.block)
        loader = from_ptx_with_descriptors if compiler == "mlir-opt" else from_ptx
        return partial(loader, self.codes[compiler]["ptx"], call)

    def measure(self, form: Form, job: Job, **facts: object) -> Iterator[Outcome]:
        """A form's time, if its values are right. The first form's values are the right ones."""
        with form(self.bench.session.gpu(), self.launch) as bind:
            self.bench.launch(bind, self.found)
            if self.expected:
                bench.require(self.found, self.expected)
            elif all(np.array_equal(self.found[index], old) for index, old in self.bench.buffers.items()):
                raise WrongResult("it changes no buffer, so there is nothing to compare with")
            else:
                self.expected = {index: buffer.copy() for index, buffer in self.found.items()}
            yield job.outcome(Status.PASSED, **self.bench.time(bind), bytes=self.traffic, **facts)

    def compiler(self, job: Job) -> Iterator[Outcome]:
        """Another compiler's code."""
        return self.measure(self.compiled(job.part), job, launch=str(self.launch))

    def entry(self, plan: dict[str, Any], job: Job) -> Iterator[Outcome]:
        """One of kopt's entries."""
        call = plan["entries"][job.part]
        if isinstance(call, str):
            raise Skip(f"the entry does not fit the launch: {call}")
        return self.measure(self.compiled("kopt", Call(**call)), job, call=call, is_chosen=job.part == plan["chosen"])

    def copy(self, job: Job) -> Iterator[Outcome]:
        """A copy that moves as many bytes as the kernel must."""
        session, data = self.bench.session, np.resize(np.arange(251, dtype=np.uint8), self.traffic // 2)

        def bind(addresses: Addresses) -> Start:
            return partial(session.gpu().copy, addresses[0], addresses[1], data.nbytes)

        with bench.set_up(session, {0: ~data, 1: data}, is_cold=self.case.group != INSIDE) as table:
            found = {0: np.zeros_like(data)}
            table.launch(bind, found)
            bench.require(found, {0: data})
            yield job.outcome(Status.PASSED, **table.time(bind), bytes=2 * data.nbytes)


def try_case(session: Session, case: Case, packed: dict[str, Any], job: Job) -> Iterator[Outcome]:
    """An outcome for each form. A wrong one does not stop those after it."""
    plan, codes = packed["plans"][case.name], packed["codes"][case.kernel.source.stem]
    if "error" in plan:
        raise ToolError(plan["error"])
    launch = case.launch()
    with bench.set_up(session, launch.buffers(), is_cold=case.group != INSIDE) as table:
        trial = Trial(case, launch, table, codes)
        works: list[tuple[str, Callable[[Job], Iterator[Outcome]]]] = [
            *((entry, partial(trial.entry, plan)) for entry in plan["entries"]),
            (COPY, trial.copy),
            *((name, trial.compiler) for name in codes if name not in (REFERENCE, "kopt")),
            *((name, partial(trial.measure, form)) for name, form in case.kernel.peers.items()),
        ]
        yield from Job(job.group, job.name, REFERENCE, trial.compiler).attempt()
        for part, work in works:
            form = Job(job.group, job.name, part, work)
            if not trial.expected:
                yield form.outcome(Status.SKIPPED, "nvcc's code gives no values to compare with")
            elif session.gpu().has_faulted():
                yield form.outcome(Status.SKIPPED, "an earlier form faulted")
            else:
                yield from form.attempt()


def run(session: Session, packed: dict[str, Any], deadline: float) -> list[Outcome]:
    """The outcomes of the packed cases that suit the session's size."""
    jobs = [
        Job(case.group, case.name, "", partial(try_case, session, case, packed))
        for case in cases(session.only)
        if case.name in packed["plans"] and (case.group == SMALL) == session.is_small
    ]
    return session.run(jobs, deadline, MOST_PROCESSES)
