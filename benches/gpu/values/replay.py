"""Repeats a recorded launch on the GPU, and judges what it leaves."""

import ctypes
import json
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from benches.compare import WrongResult
from benches.toolchain import ToolError

from ..device import Addresses, Call, Gpu
from ..kopt import NOT_JUDGED, Kopt
from ..outcome import Outcome, Status
from ..session import Session
from ..workers import Job
from .item import Item

# The simulator's buffers lie further apart than this, and no number in a test comes near one.
REACH = 1 << 39


def printed_by(work: Callable[[], None]) -> str:
    """What a kernel prints, which the driver writes to this process's standard output."""
    sys.stdout.flush()
    with tempfile.TemporaryFile() as file:
        saved = os.dup(1)
        os.dup2(file.fileno(), 1)
        try:
            work()
        finally:
            ctypes.CDLL(None).fflush(None)
            os.dup2(saved, 1)
            os.close(saved)
        file.seek(0)
        return file.read().decode(errors="replace")


def relocated(parameter: bytes, old: list[int], new: Addresses) -> bytes:
    """A parameter for the GPU: a pointer into one of the simulator's buffers becomes one into ours."""
    value = int.from_bytes(parameter, "little")
    for index, start in enumerate(old):
        if len(parameter) == 8 and start <= value < start + REACH:
            return (new[index] + value - start).to_bytes(8, "little")
    return parameter


def repeat(gpu: Gpu, recording: dict[str, Any]) -> tuple[list[list[int]], str]:
    """The bytes of the buffers after the launch, and what it printed."""
    buffers = {index: np.array(values, np.uint8) for index, values in enumerate(recording["before"])}
    call = Call(recording["entry"], recording["grid"], recording["block"], recording["shared_bytes"])
    with gpu.loaded(recording["ptx"]) as module, gpu.allocated(buffers) as addresses:
        gpu.upload(addresses, buffers)
        arguments = [relocated(bytes(each), recording["addresses"], addresses) for each in recording["parameters"]]
        start = gpu.launcher(module, call, arguments)

        def work() -> None:
            start()
            gpu.download(addresses, buffers)

        printed = printed_by(work)
    return [buffer.tolist() for buffer in buffers.values()], printed


def first_difference(found: list[list[int]], *references: list[list[int]]) -> str | None:
    """Where the GPU's bytes first differ from any of the simulator's."""
    for reference in references:
        for index, (ours, theirs) in enumerate(zip(found, reference, strict=True)):
            if ours != theirs:
                at = int(np.argmax(np.not_equal(ours, theirs))) // 4 * 4
                new, old = (bytes(reversed(each[at : at + 4])).hex() for each in (ours, theirs))
                return f"buffer {index} has 0x{new} at byte {at}, and 0x{old} on the simulator"
    return None


def verdict(job: Job, checked: str, difference: str) -> Outcome:
    """The outcome of a difference that `kopt check` accepts. It passes only if the check compared everything."""
    if gap := NOT_JUDGED.search(checked):
        return job.outcome(Status.SKIPPED, f"it differs where no value is fixed: {difference}; {gap[1]}")
    return job.outcome(Status.PASSED, f"it differs as its flags allow: {difference}")


def replay(session: Session, kopt: Kopt, item: Item, job: Job) -> Iterator[Outcome]:
    """An entry passes if it gives the bits that it and the general entry give on the simulator.

    Rounding, approximations and the order of atomics may change them. Then the stand-in driver hands these very
    buffers to `kopt check`, which knows how far the source lets each value move.
    """
    recording, general = item.recording(kopt.bundle), item.recording(kopt.bundle, item.general)
    with session.watched() as gpu:
        found, printed = repeat(gpu, recording)
    # Threads print in any order.
    if sorted(printed.splitlines()) != sorted(recording["printed"].splitlines()):
        raise WrongResult(f"it prints {printed[:500]!r}, and {recording['printed'][:500]!r} on the simulator")
    difference = first_difference(found, recording["after"], general["after"])
    if not difference:
        yield job.outcome(Status.PASSED)
        return
    if item.is_foreign(kopt.bundle):
        raise WrongResult(difference)
    with tempfile.NamedTemporaryFile("w") as answer:
        json.dump({"entry": item.entry, "after": found}, answer)
        answer.flush()
        words = ["check", *item.words(kopt.bundle)]
        try:
            checked = kopt.on_stand_in(words, kopt.bundle / item.folder, KOPT_STAND_IN_PLAY=answer.name)
        except ToolError as error:
            raise WrongResult(f"{difference}; {error}") from error
    yield verdict(job, checked, difference)
