"""Packs a small bundle, and runs it on the stand-in driver: as it is, and with faults planted in it.

KOPT=target/debug/kopt python3 -m benches.gpu.selftest

The stand-in and the generator are in `$KOPT_EXAMPLES`, by default `examples` beside kopt.
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from benches import HERE, ROOT

from . import workers
from .kopt import preferring
from .outcome import Outcome, Status
from .timing.tables import Row

KOPT = Path(os.environ["KOPT"]).resolve()
EXAMPLES = Path(os.environ.get("KOPT_EXAMPLES", KOPT.parent / "examples"))
PACKED = ["plan/coarsening.cl", "opencl/printf.cl", "random/[0-3]", "saxpy@small", "copy4", "latency@l2", "python/*"]
SCRATCH = tempfile.TemporaryDirectory()
BUNDLE, UNPACKED = Path(SCRATCH.name, "bundle.pyz"), Path(SCRATCH.name, "unpacked")

Statuses = dict[tuple[str, str], str]


def setUpModule() -> None:
    """Packs the bundle."""
    unittest.addModuleCleanup(SCRATCH.cleanup)
    options: list[str | Path] = ["--kopt", KOPT, "--examples", EXAMPLES, "--no-compress", "--seeds=4", "-o", BUNDLE]
    subprocess.run([ROOT / "scripts/gpu-bundle", *options, "--only", *PACKED], check=True)
    subprocess.run([sys.executable, BUNDLE, "--unpack", UNPACKED], check=True)


class Bundle(unittest.TestCase):
    """Each run is in an empty folder, with nothing on `PATH` and no package but NumPy."""

    def start(self, status: int, *words: str | Path, **variables: str) -> tuple[str, Statuses]:
        """What Python prints for these arguments, and each outcome's status by its name and part."""
        with tempfile.TemporaryDirectory() as packages, tempfile.TemporaryDirectory() as folder:
            for part in Path(np.__file__).parent.parent.glob("numpy*"):
                Path(packages, part.name).symlink_to(part)
            environment = {"PATH": folder, "HOME": folder, "PYTHONPATH": packages, **variables}
            command = [sys.executable, "-BS", *words, "--json=all.json"]
            done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)
            self.assertEqual(done.returncode, status, done.stdout + done.stderr)
            saved = json.loads(Path(folder, "all.json").read_text())
        self.assertFalse(saved["is_gpu_time"])
        self.assertEqual(saved["device"]["multiprocessors"], 132)
        outcomes = [outcome for stage in saved["stages"].values() for outcome in stage]
        return done.stdout, {(f"{it['group']}: {it['name']}", it["part"]): it["status"] for it in outcomes}

    def edit(self, file: Path, change: Callable[[Any], None]) -> None:
        """Changes a JSON file until the test ends."""
        old = file.read_text()
        self.addCleanup(file.write_text, old)
        change(contents := json.loads(old))
        file.write_text(json.dumps(contents))

    def plant(self, code: dict[str, str], entry: str, old: str, new: str) -> None:
        """Changes the first such text in an entry."""
        before, start, rest = code["ptx"].partition(f".entry {entry}(")
        self.assertIn(old, rest)
        code["ptx"] = before + start + rest.replace(old, new, 1)

    def recording(self, name: str, entry: str) -> Path:
        """The file of an entry's launch."""
        index = json.loads((UNPACKED / "values.json").read_text())
        return next(UNPACKED / it["folder"] / f"{entry}.launch" for it in index if it["name"].startswith(name))

    def failures(self, statuses: Statuses) -> set[tuple[str, str]]:
        """What failed."""
        return {key for key, status in statuses.items() if status == Status.FAILED}

    def test_passes_and_skips_what_needs_a_gpu(self) -> None:
        printed, statuses = self.start(0, BUNDLE, "--stand-in", "--sample=2")
        self.assertIn("NOT GPU TIME", printed)
        expected = {
            ("run-tests: plan/coarsening.cl@0", "scale__plan1"): Status.PASSED,
            ("kopt run: plan/coarsening.cl@0", "scale__plan1"): Status.PASSED,
            ("random: random/3", "random"): Status.PASSED,
            ("small: saxpy@small", "saxpy__plan2"): Status.PASSED,
            ("published: copy4", ""): Status.PASSED,
            ("memory: latency@l2", ""): Status.PASSED,
            ("package: python/numpy", ""): Status.PASSED,
            ("package: python/pointer", ""): Status.PASSED,
            ("package: python/fault", ""): Status.PASSED,
            ("package: python/torch", ""): Status.SKIPPED,
            ("memcheck: a planted fault", ""): Status.SKIPPED,
            ("small: saxpy@small", "cuBLAS"): Status.SKIPPED,
            ("small: saxpy@small", "Triton 1024"): Status.SKIPPED,
        }
        self.assertEqual({key: statuses.get(key) for key in expected}, expected)

    def test_wrong_kernels_fail_and_stop_nothing_else(self) -> None:
        self.edit(self.recording("plan/", "scale__plan1"), lambda it: self.plant(it, "scale__plan1", ", 5;", ", 6;"))
        self.edit(self.recording("plan/", "scale"), lambda it: self.plant(it, "scale", "ret;", "trap;"))
        self.edit(self.recording("opencl/", "print"), lambda it: it.update(printed="something else"))
        swap = ("saxpy__plan1", "fma.rn", "fma.rn.sat")
        self.edit(UNPACKED / "time.json", lambda it: self.plant(it["codes"]["saxpy"]["kopt"], *swap))
        self.edit(
            UNPACKED / "calibration.json",
            lambda it: it["codes"].update({"published.cu": it["codes"]["published.cu"].replace("st.global", "// ")}),
        )
        trials = UNPACKED / "benches/gpu/package/trials.py"
        self.addCleanup(trials.write_text, text := trials.read_text())
        trials.write_text(text.replace("a * x[i] + y[i]", "a * x[i]"))
        _, statuses = self.start(1, UNPACKED, "--stand-in", "--sample=0", "-j1")
        planted = {
            ("run-tests: plan/coarsening.cl@0", "scale"),
            ("run-tests: plan/coarsening.cl@0", "scale__plan1"),
            ("run-tests: opencl/printf.cl@0", "print"),
            ("small: saxpy@small", "saxpy__plan1"),
            ("published: copy4", ""),
            ("package: python/numpy", ""),
        }
        self.assertEqual(self.failures(statuses), planted)
        self.assertEqual(statuses["small: saxpy@small", "saxpy__plan2"], Status.PASSED)

    def test_kopt_check_decides_where_the_simulator_differs(self) -> None:
        self.edit(self.recording("plan/", "scale"), lambda it: it.update(after=it["before"]))
        self.start(0, UNPACKED, "values", "--stand-in", "--sample=0", "--only", "plan/coarsening.cl@0")

    def test_a_stage_runs_alone_and_fails_when_late(self) -> None:
        _, statuses = self.start(1, UNPACKED, "calibration", "--stand-in", "--seconds=0")
        self.assertEqual(list(statuses.values()), [Status.LATE] * 2)

    def test_gpu_time_takes_the_entries_of_an_h100(self) -> None:
        file, script = Path(SCRATCH.name, "time.json"), HERE / "gpu-time"
        subprocess.run([script, "pack", file, "--kopt", KOPT, "--only", "saxpy@inside", "saxpy@small"], check=True)
        chosen = {name: plan["chosen"] for name, plan in json.loads(file.read_text())["plans"].items()}
        self.assertEqual(chosen, {"saxpy@inside": "saxpy__plan1", "saxpy@small": "saxpy"})
        self.start(0, script, "run", file, **preferring(UNPACKED / "stand-in"))


class Parts(unittest.TestCase):
    """What the stand-in cannot provoke."""

    def test_a_worker_that_dies_or_hangs_stops_no_other(self) -> None:
        def work(job: workers.Job) -> Iterator[Outcome]:
            if job.name == "dies":
                signal.raise_signal(signal.SIGALRM)
            time.sleep(60 if job.name == "hangs" else 0)
            yield job.outcome(Status.PASSED)

        jobs = [workers.Job("", name, "", work) for name in ("hangs", "dies", "works")]
        outcomes = workers.run(jobs, 2, time.monotonic() + 3, lambda: False)
        self.assertEqual([outcome.status for outcome in outcomes], [Status.LATE, Status.FAILED, Status.PASSED])

    def test_the_chooser_loses_only_beyond_noise(self) -> None:
        rows = (Row("", "k@x", {"planned": 1}, {"k": general, "k__plan1": 1}) for general in (2, 0.99, 0.5))
        self.assertEqual([row.verdict() for row in rows], ["yes", "yes", "no: 2.00 x k"])


if __name__ == "__main__":
    unittest.main()
