"""Runs kopt under compute-sanitizer."""

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from benches.compare import WrongResult
from benches.toolchain import Finished

from ..kopt import Kopt
from ..outcome import Outcome, Skip, Status
from ..session import Session
from ..workers import Job
from .item import Item

FAULTY = Path(__file__).with_name("faulty.ptx")
# Each tool, and what it prints of its kernel in that file.
TOOLS = {"memcheck": r"Invalid __global__ write", "racecheck": r"Race reported|hazard detected"}


def sanitize(kopt: Kopt, tool: str, words: Sequence[str], folder: Path) -> Finished:
    """`kopt run WORDS` under one tool."""
    places = [*os.get_exec_path(), os.path.join(os.environ.get("CUDA_HOME", ""), "bin"), "/usr/local/cuda/bin"]
    program = shutil.which("compute-sanitizer", path=os.pathsep.join(places))
    if not program:
        raise Skip("compute-sanitizer is not installed")
    under = [program, "--tool", tool, "--error-exitcode", "1"]
    return kopt.start(["run", *words, "--on=cuda"], folder, under)


def try_tool(session: Session, kopt: Kopt, job: Job) -> Iterator[Outcome]:
    """Passes if the tool finds a planted fault. On some virtual machines it sees nothing."""
    if not session.device.is_real:
        raise Skip("compute-sanitizer needs a real GPU")
    done = sanitize(kopt, job.group, [FAULTY.name, f"--kernel={job.group}", "--block=64", "zeros:i32:4"], FAULTY.parent)
    if not done.status or not re.search(TOOLS[job.group], done.printed):
        raise Skip(f"compute-sanitizer misses a planted fault here: {done.printed[:2000]}")
    yield job.outcome(Status.PASSED)


def launch(kopt: Kopt, item: Item, job: Job) -> Iterator[Outcome]:
    """Passes if the tool runs the entry to its end, and reports no error."""
    done = sanitize(kopt, job.group, item.words(kopt.bundle), kopt.bundle / item.folder)
    if done.status or "SUMMARY" not in done.printed:
        raise WrongResult(done.printed[:4000])
    yield job.outcome(Status.PASSED)
