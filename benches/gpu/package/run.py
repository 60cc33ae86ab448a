"""Runs each trial in an interpreter of its own, as a user's script would be."""

import json
import os
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from benches.toolchain import ToolError, attempt

from ..outcome import Outcome, Skip, Status, is_selected
from ..report import table
from ..session import Session
from ..unpack import PACKAGES
from ..workers import Job
from .trials import TRIALS

# Importing PyTorch from a cold disk is slow.
PATIENCE_FACTOR = 3


def pack(only: Sequence[str]) -> list[str]:
    """The names of the trials."""
    return [name for name in TRIALS if is_selected(f"python/{name}", only)]


def start(session: Session, bundle: Path, name: str, job: Job) -> Iterator[Outcome]:
    """The trial prints one line of JSON last."""
    path = os.pathsep.join(map(str, [bundle / PACKAGES, *sys.path]))
    variables = {"PYTHONPATH": path, "CUDA_HOME": str(bundle / "cuda"), "KOPT_CACHE": "0"}
    seconds = PATIENCE_FACTOR * session.patience
    done = attempt(sys.executable, "-BPS", "-m", f"{__package__}.trials", name, variables=variables, seconds=seconds)
    if done.status:
        # The table has room only for the start, and a traceback ends with its cause.
        lines = done.printed.strip().splitlines() or [f"Python exits with {done.status}"]
        raise ToolError("\n".join([lines[-1], *lines[-20:-1]]))
    figures = json.loads(done.stdout.splitlines()[-1])
    if "skipped" in figures:
        raise Skip(figures["skipped"])
    yield job.outcome(Status.PASSED, **figures)


def run(session: Session, bundle: Path, names: Sequence[str], deadline: float) -> list[Outcome]:
    """One at a time, since some are timed."""
    jobs = [Job("package", f"python/{name}", "", partial(start, session, bundle, name)) for name in names]
    return session.run([job for job in jobs if is_selected(job.name, session.only)], deadline, 1)


def each_launch(outcomes: Sequence[Outcome]) -> str:
    """A line for each time on the host."""
    times = [(each.name, *item) for each in outcomes for item in each.figures.get("microseconds", {}).items()]
    rows = [[name, launcher, f"{time:.1f}"] for name, launcher, time in times]
    return table(["Trial", "Launcher", "Host time, us"], rows, labels=2) if rows else ""
