"""The machine instructions that elementwise kernels on halves execute, beside nvcc's from hand-written `__half2`."""

import json
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from benches import sass, toolchain
from benches.compare import WrongResult
from benches.suite import RANDOM, Launch

SOURCE = Path(__file__).with_name("packed.cu")
HALVES, BLOCK = 1 << 15, 256
FORMS = ("__half2", "planned", "__half, planned")


def planned(kopt: Path, name: str, launch: Launch) -> tuple[str, Launch]:
    """The entry that kopt chooses, and its launch."""
    words = [f"--chip={toolchain.CHIP}", f"--kernel={name}", "--on=sim", "--dry-run", *launch.words(None)]
    chosen = json.loads(toolchain.run(kopt, "run", SOURCE, *words).stdout)
    return chosen["entry"], replace(launch, grid=tuple(chosen["grid"]), block=tuple(chosen["block"]))


def rows(kopt: Path) -> Iterator[tuple[str, list[float]]]:
    """For each kernel, the ratio of each of `FORMS`. There is none unless the values are nvcc's."""
    with tempfile.TemporaryDirectory() as scratch:
        words = [f"--chip={toolchain.CHIP}", f"--plan={scratch}/plan.json"]
        ours = toolchain.assemble(toolchain.run(kopt, SOURCE, *words).stdout)
    theirs = toolchain.assemble(toolchain.nvcc(SOURCE, [], fast=False))
    buffers = [RANDOM.integers(-4, 5, HALVES).astype(np.float16) for _ in range(3)]
    pairs, singles = (Launch([*buffers, 2.0, count], (count // BLOCK,), (BLOCK,)) for count in (HALVES // 2, HALVES))

    def execute(entry: sass.Entry, launch: Launch) -> tuple[int, np.ndarray]:
        counts, results = sass.execute(entry, launch.grid, launch.block, launch.arguments)
        return counts.instructions, results[0]

    for name in sorted(name for name in theirs if not name.startswith("plain_")):
        (baseline, want), ratios = execute(theirs[name], pairs), []
        for entry, launch in [(name, pairs), planned(kopt, name, pairs), planned(kopt, f"plain_{name}", singles)]:
            count, found = execute(ours[entry], launch)
            if not np.array_equal(found, want):
                raise WrongResult(f"{entry} differs from nvcc's {name}")
            ratios.append(count / baseline)
        yield name, ratios
