"""Has kopt itself launch an entry on the GPU, which tries its own use of the driver."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benches.compare import WrongResult

from ..kopt import Kopt
from ..outcome import Outcome, Status
from ..workers import Job
from .item import Item
from .replay import verdict


def launch(kopt: Kopt, item: Item, job: Job) -> Iterator[Outcome]:
    """It passes if `kopt run` prints what it prints for the simulator, or else if `kopt check` passes on the GPU."""
    words, folder = item.words(kopt.bundle), kopt.bundle / item.folder
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "stats.json")
        found = kopt.output(["run", *words, "--show=all", "--on=cuda", f"--stats={file}"], folder)
        stats = json.loads(file.read_text())
    if stats["entry"] != item.entry or "device" not in stats:
        raise WrongResult(f"it is another launch, or not on the GPU: {stats}")
    simulated = kopt.on_stand_in(["run", *words, "--show=all"], folder)
    if sorted(found.splitlines()) == sorted(simulated.splitlines()):
        yield job.outcome(Status.PASSED, **stats)
    elif item.is_foreign(kopt.bundle) or item.recording(kopt.bundle)["printed"]:
        raise WrongResult(f"it prints {found[:500]!r}, and {simulated[:500]!r} on the simulator")
    else:
        yield verdict(job, kopt.output(["check", *words, "--on=cuda"], folder), "kopt run prints other values")
