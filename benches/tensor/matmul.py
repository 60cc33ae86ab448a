"""A plain product of halves: what it executes, its main loop, and its modelled rate."""

import json
import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from benches import sass, toolchain
from benches.compare import WrongResult
from benches.model import bounds, h100
from benches.suite import RANDOM, Launch

SOURCE = Path(__file__).with_name("matmul.cu")
BLOCK = (32, 8)

# One multiprocessor's share of 4,096 cubed: 8 of its 1,024 tiles.
SHARE = (256, 512, 4096)


def flags(chip: str) -> list[str | Path]:
    """kopt's input."""
    return [SOURCE, f"--chip={chip}", "--fp=fast"]


def product(m: int, n: int, k: int) -> tuple[Launch, np.ndarray]:
    """The kernel's launch on small integers, and the result that it must give."""
    a, b = (RANDOM.integers(-2, 3, sides).astype(np.float16) for sides in [(m, k), (k, n)])
    arguments: list[np.ndarray | int] = [np.zeros(m * n, np.float16), a.ravel(), b.ravel(), m, n, k]
    want = a.astype(np.float32) @ b.astype(np.float32)
    return Launch(arguments, (n // BLOCK[0], m // BLOCK[1]), BLOCK), want.astype(np.float16).ravel()


def simulate(kopt: Path, words: Sequence[str | Path], sizes: tuple[int, int, int]) -> dict[str, Any]:
    """What `--stats` says of a launch in the PTX simulator, which must give the right result."""
    launch, want = product(*sizes)
    with tempfile.TemporaryDirectory() as scratch:
        stats = Path(scratch, "stats.json")
        if not np.array_equal(toolchain.launch(kopt, [*words, "--on=sim", f"--stats={stats}"], launch)[0], want):
            raise WrongResult(f"{words[0]} gives a wrong product")
        return json.loads(stats.read_text())


def executed(kopt: Path, side: int) -> tuple[int, int]:
    """The PTX instructions that kopt's code and nvcc's execute for a cube of this side."""
    with tempfile.TemporaryDirectory() as scratch:
        theirs = Path(scratch, "nvcc.ptx")
        theirs.write_text(toolchain.nvcc(SOURCE, [], fast=False))
        counts = [simulate(kopt, words, (side, side, side)) for words in (flags(toolchain.CHIP), [theirs])]
    return counts[0]["warp_instructions"], counts[1]["warp_instructions"]


def planned(kopt: Path, chip: str, sizes: tuple[int, int, int]) -> tuple[sass.Entry, dict[str, Any]]:
    """The machine code and the launch of the entry that kopt chooses for a product."""
    m, n, _ = sizes
    with tempfile.TemporaryDirectory() as scratch:
        entries = toolchain.assemble(toolchain.run(kopt, *flags(chip), f"--plan={scratch}/plan.json").stdout, chip)
    launch = [f"--grid={n // BLOCK[0]},{m // BLOCK[1]}", f"--block={toolchain.commas(BLOCK)}"]
    arguments = [*["zeros:f16:8"] * 3, *map(str, sizes)]  # The choice does not read a buffer's size.
    chosen = json.loads(toolchain.run(kopt, "run", *flags(chip), "--on=sim", "--dry-run", *launch, *arguments).stdout)
    return entries[chosen["entry"]], chosen


@dataclass(frozen=True)
class MainLoop:
    """The machine code of the loop that holds an entry's products."""

    instructions: int
    products: int
    registers: int
    spill_bytes: int

    @classmethod
    def of(cls, entry: sass.Entry) -> "MainLoop":
        """The shortest loop with an `HMMA`."""
        branches = ((it.address, int(it.operands[-1], 16)) for it in entry.code if it.opcode == "BRA")
        loops = [[it for it in entry.code if start <= it.address <= end] for end, start in branches]
        body = min((loop for loop in loops if any(it.opcode == "HMMA" for it in loop)), key=len)
        return cls(len(body), sum(it.opcode == "HMMA" for it in body), entry.registers, entry.spill_bytes)


def tritons(python: Path) -> sass.Entry:
    """Triton's kernel for sm_80. `python` is that of an environment that has Triton."""
    with tempfile.TemporaryDirectory() as scratch:
        variables = {"CUDA_HOME": str(toolchain.cuda_home()), "TRITON_HOME": scratch}
        ptx = toolchain.run(python, "-P", Path(__file__).with_name("triton_matmul.py"), variables=variables).stdout
    return toolchain.assemble(re.sub(r"(?m)^(\.target \w+), debug", r"\1", ptx), "sm_80")["matmul"]


def modelled(kopt: Path) -> tuple[float, str]:
    """The TFLOP/s of 4,096 cubed in the model of an H100, and their bound. The factors are taken to be in L2."""
    (entry, chosen), (launch, want) = planned(kopt, toolchain.CHIP, SHARE), product(*SHARE)
    time, buffers = bounds.model(entry, Launch(launch.arguments, chosen["grid"], chosen["block"]), in_l2=(1, 2))
    if not np.array_equal(buffers[0], want):
        raise WrongResult("the machine code gives a wrong product")
    return 2 * float(np.prod(SHARE)) / time.cycles * h100.GIGACYCLES / 1000, time.bound
