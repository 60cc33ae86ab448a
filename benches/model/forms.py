"""Models nvcc's code for a case, kopt's general entry and its planned one, and checks their values."""

import json
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import geometric_mean

from benches import HERE, sass, toolchain
from benches.compare import TOLERANCE, WrongResult, compare
from benches.gpu.timing.pack import flags
from benches.suite import Launch
from benches.toolchain import ToolError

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


def compile_forms(kopt: Path, case: Case) -> dict[str, tuple[sass.Entry, Launch]]:
    """Each form's machine code and launch. The planned entry is the one that a single multiprocessor would choose."""
    launch, words = case.launch(), flags(case.source, fast=False)
    with tempfile.TemporaryDirectory() as scratch:
        ours = toolchain.assemble(toolchain.run(kopt, *words, f"--plan={scratch}/plan.json").stdout)
    dry_run = ["run", *words, "--on=sim", "--dry-run", "--multiprocessors=1", *launch.words(None)]
    chosen = json.loads(toolchain.run(kopt, *dry_run).stdout)
    planned = ours[chosen["entry"]]
    theirs = toolchain.assemble(toolchain.nvcc(case.source, [HERE / "cuda_shim.h"], fast=False))
    return {
        "nvcc": (theirs[case.kernel], launch),
        "general": (ours[case.kernel], launch),
        "planned": (
            replace(planned, shared_bytes=planned.shared_bytes + chosen["shared_bytes"]),
            replace(launch, grid=tuple(chosen["grid"]), block=tuple(chosen["block"])),
        ),
    }


def measure(kopt: Path, case: Case) -> Comparison:
    """There is no figure unless each form leaves the values that nvcc's does."""
    forms, times, buffers = compile_forms(kopt, case), {}, {}
    for form, (entry, launch) in forms.items():
        try:
            times[form], buffers[form] = model(entry, launch, case.in_l2)
        except sass.Fault as error:
            raise WrongResult(f"{case.name}, {form}: {error}") from error
        except sass.Unsupported as error:
            raise ToolError(f"{case.name}, {form}: the interpreter cannot run it: {error}") from error
        compare(buffers[form], buffers["nvcc"], TOLERANCE, f"{case.name}, {form}")
    return Comparison(times["nvcc"], times["general"], times["planned"], forms["planned"][0].name)


def summarise(comparisons: Sequence[Comparison]) -> dict[str, float]:
    """The geometric mean of each ratio, and as `worst` the ratio of the slowest entry."""
    rows = [comparison.ratios() for comparison in comparisons]
    means = {name: geometric_mean(row[name] for row in rows) for name in RATIOS}
    return means | {"worst": max(max(row["general"], row["planned"]) for row in rows)}
