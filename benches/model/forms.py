"""Models nvcc's code for a case, kopt's general entry and its planned one, and checks their values."""

import json
import tempfile
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import numpy as np

from benches import HERE, sass, toolchain
from benches.compare import TOLERANCE, WrongResult, compare
from benches.gpu.timing.pack import flags
from benches.public.cuda_launch import BFLOAT_TOLERANCE, widened
from benches.suite import Launch
from benches.toolchain import LONG_TIMEOUT_SECONDS, ToolError

from .bounds import Time, model
from .cases import Case

RATIOS = ("general", "planned", "limit")


@dataclass(frozen=True)
class Comparison:
    """The time of each form of a case, and the name of the planned entry."""

    nvcc: Time
    general: Time
    planned: Time
    entry: str

    def ratios(self) -> dict[str, float]:
        """Each of `RATIOS`, to nvcc's time."""
        cycles = self.general.cycles, self.planned.cycles, self.nvcc.limit
        return {name: each / self.nvcc.cycles for name, each in zip(RATIOS, cycles, strict=True)}


@dataclass(frozen=True)
class Subject:
    """A kernel and a launch of it.

    symbol: its name in nvcc's PTX.
    words: what makes kopt compile it alone, when run in `folder`.
    reference: nvcc's PTX.
    in_l2: the buffers, counted from 0, that the other multiprocessors keep in L2.
    shared: its dynamic shared memory.
    """

    symbol: str
    words: Sequence[str]
    reference: str
    launch: Launch
    in_l2: Collection[int] = ()
    shared: int = 0
    folder: Path | None = None


def compile_forms(kopt: Path, subject: Subject) -> dict[str, tuple[sass.Entry, Launch]]:
    """Each form's machine code and launch. The planned entry is the one that a single multiprocessor would choose."""
    launch, run = subject.launch, partial(toolchain.run, kopt, folder=subject.folder, seconds=LONG_TIMEOUT_SECONDS)
    with tempfile.TemporaryDirectory() as scratch:
        ours = toolchain.assemble(run(*subject.words, f"--plan={scratch}/plan.json").stdout)
        general = json.loads(Path(scratch, "plan.json").read_text())["kernels"][0]["name"]
    dry_run = ["--on=sim", "--dry-run", "--multiprocessors=1", f"--shared={subject.shared}", *launch.words(None)]
    chosen = json.loads(run("run", *subject.words, *dry_run).stdout)
    reshaped = replace(launch, grid=tuple(chosen["grid"]), block=tuple(chosen["block"]))

    def with_shared(entry: sass.Entry, dynamic: int) -> sass.Entry:
        return replace(entry, shared_bytes=entry.shared_bytes + dynamic)

    return {
        "nvcc": (with_shared(toolchain.assemble(subject.reference)[subject.symbol], subject.shared), launch),
        "general": (with_shared(ours[general], subject.shared), launch),
        "planned": (with_shared(ours[chosen["entry"]], chosen["shared_bytes"]), reshaped),
    }


def measure(kopt: Path, case: Case) -> Comparison:
    """The comparison for one of the benchmark's cases."""
    reference = toolchain.nvcc(case.source, [HERE / "cuda_shim.h"], fast=False)
    return compare_forms(
        kopt, case.name, Subject(case.kernel, flags(case.source, fast=False), reference, case.launch(), case.in_l2)
    )


def compare_forms(kopt: Path, name: str, subject: Subject) -> Comparison:
    """There is no figure unless each form leaves the values that nvcc's does."""
    forms, times, buffers = compile_forms(kopt, subject), {}, {}
    for form, (entry, launch) in forms.items():
        try:
            times[form], buffers[form] = model(entry, launch, subject.in_l2)
        except sass.Fault as error:
            raise WrongResult(f"{name}, {form}: {error}") from error
        except sass.Unsupported as error:
            raise ToolError(f"{name}, {form}: the interpreter cannot run it: {error}") from error
        for index, expected in buffers["nvcc"].items():
            found, is_bfloat = buffers[form][index], expected.dtype == np.uint16
            pair = [{index: widened(it) if is_bfloat else it} for it in (found, expected)]
            compare(pair[0], pair[1], BFLOAT_TOLERANCE if is_bfloat else TOLERANCE, f"{name}, {form}")
    return Comparison(times["nvcc"], times["general"], times["planned"], forms["planned"][0].name)


def summarise(comparisons: Sequence[Comparison]) -> dict[str, float]:
    """The geometric mean of each ratio, and as `worst` the ratio of the slowest entry."""
    rows = [comparison.ratios() for comparison in comparisons]
    means = {name: geometric_mean(row[name] for row in rows) for name in RATIOS}
    return means | {"worst": max(max(row["general"], row["planned"]) for row in rows)}
