"""This model and the simulator's estimate, on the kernels of `gpu.probes.published`, whose rates others measured."""

import json
import tempfile
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benches import toolchain
from benches.gpu.probes.published import PROBES, SOURCE
from benches.gpu.timing.case import MULTIPROCESSORS
from benches.suite import Launch, floats, integers
from benches.toolchain import ToolError

from . import h100
from .bounds import model
from .cases import K, restart_random

TOLERANCE = 0.25


@dataclass(frozen=True)
class Share:
    """One multiprocessor's share of a launch, its bytes or operations, and the buffers that others keep in L2."""

    launch: Launch
    work: int
    in_l2: Collection[int] = ()


@dataclass(frozen=True)
class Rate:
    """A whole GPU's GB/s or GFLOP/s by some model, and the bound that decides it."""

    value: float
    bound: str


@dataclass(frozen=True)
class Row:
    """A kernel's published rate, and the rates by this model and by the simulator."""

    name: str
    unit: str
    published: float
    model: Rate
    simulator: Rate

    def agrees(self, rate: Rate) -> bool:
        """Whether a rate is within `TOLERANCE` of the published one."""
        return abs(rate.value / self.published - 1) <= TOLERANCE


def shares() -> dict[str, Share]:
    """Each kernel's share, by name."""
    restart_random()
    n, found = 48 * K, {}
    for width in (1, 2, 4, 8, 16):
        launch = Launch([integers(n * width), integers(n * width), n], (48,), (K,))
        found[f"copy{width}"] = Share(launch, 2 * n * width)
    found["tree"] = Share(Launch([integers(n, np.int32), integers(96, np.int32), n], (96,), (512,)), 4 * n)
    for name, rows in {"direct": 32, "tile": 32, "padded": 32, "2_rows": 16, "4_rows": 8}.items():
        launch = Launch([floats(320 * 320), floats(320 * 320), 320], (10, 10), (32, rows))
        found[f"transpose_{name}"] = Share(launch, 8 * 320 * 320)
    for name, size in {"global": 64 * K, "shared": 512 * K, "wide": 512 * K}.items():
        launch = Launch([integers(size), integers(256, np.int32), size], (4,), (512,))
        found[f"histogram_{name}"] = Share(launch, size)
    launch = Launch([floats(32 * 512), floats(512 * 64), floats(32 * 64), 64, 512], (2, 1), (K,))
    found["gemm_direct"] = found["gemm_tile"] = Share(launch, 2 * 32 * 64 * 512, in_l2=(0, 1))
    return found


def simulated(kopt: Path, ptx: str, name: str, share: Share) -> Rate:
    """The rate by `kopt run --stats`. A launch's fixed cost is left out, since the published launches are long."""
    with tempfile.TemporaryDirectory() as scratch:
        source, stats = Path(scratch, "published.ptx"), Path(scratch, "stats.json")
        source.write_text(ptx)
        words = [str(source), f"--kernel={name}", "--on=sim", "--multiprocessors=1", f"--stats={stats}"]
        toolchain.launch(kopt, words, share.launch)
        estimate = json.loads(stats.read_text()).get("estimate")
    if not estimate:
        raise ToolError(f"{kopt} gives no estimate")
    nanoseconds = 1000 * (estimate["microseconds"] - estimate["overhead_microseconds"])
    return Rate(MULTIPROCESSORS * share.work / nanoseconds, estimate["bound"])


def rows(kopt: Path) -> Iterator[Row]:
    """Both models take nvcc's code: this one its machine code, and the simulator its PTX."""
    ptx = toolchain.nvcc(SOURCE, [], fast=False)
    entries, by_name = toolchain.assemble(ptx), shares()
    for probe in PROBES:
        if probe.published:
            share = by_name[probe.name]
            time, _ = model(entries[probe.entry], share.launch, share.in_l2)
            modelled = Rate(share.work / time.cycles * h100.GIGACYCLES, time.bound)
            yield Row(probe.name, probe.unit, probe.published, modelled, simulated(kopt, ptx, probe.entry, share))
