"""Checks each probe's values, and takes its figure."""

from collections.abc import Iterator, Sequence
from functools import partial
from statistics import median
from typing import Any

import numpy as np

from .. import bench
from ..device import Call
from ..outcome import Outcome, Status
from ..report import table
from ..session import Session
from ..timing.case import from_ptx
from ..timing.run import MOST_PROCESSES
from ..workers import Job
from .probe import CYCLES, MICROSECONDS, Probe, probes

CYCLE_SAMPLES = 7


def count_cycles(stand: bench.Bench, bind: bench.Bind) -> dict[str, float]:
    """The median of the kernel's own count. Each launch goes on from the last, so a chase meets new lines."""
    count, counts = np.zeros(1, np.int64), []
    for _ in range(CYCLE_SAMPLES):
        stand.launch(bind, {0: count}, restores=False)
        counts.append(int(count[0]))
    return {"cycles": median(counts), "least_cycles": min(counts), "most_cycles": max(counts)}


def try_probe(session: Session, probe: Probe, ptx: str, job: Job) -> Iterator[Outcome]:
    """The probe's figure, if its values are right."""
    experiment = probe.experiment(session.is_small)
    launch = experiment.launch
    found = {index: launch.buffers()[index].copy() for index in experiment.expected}
    with (
        bench.set_up(session, launch.buffers(), probe.is_cold) as stand,
        from_ptx(ptx, Call(probe.entry, launch.grid, launch.block), session.gpu(), launch) as bind,
    ):
        stand.launch(bind, found)
        bench.require(found, experiment.expected)
        figures = count_cycles(stand, bind) if probe.unit == CYCLES else stand.time(bind)
    if probe.unit == CYCLES:
        value = figures["cycles"] / experiment.work
    elif probe.unit == MICROSECONDS:
        value = 1e6 * figures["seconds"] / experiment.work
    else:
        value = experiment.work / figures["seconds"] / 1e9
    facts = {"value": value, "unit": probe.unit, "published": probe.published, "launch": str(launch)}
    yield job.outcome(Status.PASSED, **facts, work=experiment.work, **figures)


def run(session: Session, packed: dict[str, Any], deadline: float) -> list[Outcome]:
    """The outcomes of the packed probes."""
    jobs = [
        Job(probe.source.stem, probe.name, "", partial(try_probe, session, probe, packed["codes"][probe.source.name]))
        for probe in probes(session.only)
        if probe.name in packed["probes"]
    ]
    return session.run(jobs, deadline, MOST_PROCESSES)


def each_probe(outcomes: Sequence[Outcome]) -> str:
    """A line for each figure."""
    rows = [
        [each.name, each.figures["unit"], f"{each.figures['value']:.5g}", str(each.figures["published"] or "")]
        for each in outcomes
        if each.status == Status.PASSED
    ]
    return table(["Probe", "Unit", "Here", "Published"], rows, labels=2) if rows else ""
