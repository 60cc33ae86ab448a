"""Counts the machine instructions and spills of kopt's PTX and of clang's."""

import statistics
from collections.abc import Sequence
from pathlib import Path

from benches import sass, toolchain
from benches.toolchain import ProcessError, static_instructions

from .compiling import Settings

Comparison = dict[str, tuple[sass.Entry, sass.Entry]]  # kopt's code and clang's, by kernel.


def clang_ptx(source: Path, flags: Sequence[str], chip: str, scratch: Path) -> str:
    """clang's PTX at -O3, of OpenCL C or of CUDA."""
    if source.suffix != ".cu":
        return toolchain.clang(source, flags, chip=chip)
    command = toolchain.cuda_command(chip, scratch, "-O3", *flags)
    return toolchain.run(*command, "-S", source, "-o", "-", folder=source.parent).stdout


def compare(settings: Settings, name: str, source: Path, flags: Sequence[str], ptx: Path) -> Comparison:
    """kopt's code and clang's, for each kernel that both compile."""
    try:
        theirs = toolchain.assemble(clang_ptx(source, flags, settings.chip, ptx.parent), settings.chip)
    except ProcessError:
        return {}
    ours = toolchain.assemble(ptx.read_text(), settings.chip)
    return {f"{name}: {kernel}": (ours[kernel], code) for kernel, code in theirs.items() if kernel in ours}


def report(kernels: Comparison, verbose: bool) -> None:
    """Prints the mean ratio, the spills, and the worst kernels or all."""
    counts = {name: [static_instructions(entry) for entry in pair] for name, pair in kernels.items()}
    ratios = {name: ours / theirs for name, (ours, theirs) in counts.items()}
    print(f"\nstatic instructions, kopt / clang: {statistics.geometric_mean(ratios.values()):.3f}", end="")
    print(f" (geometric mean of {len(ratios)} kernels)")
    spills = [sum(pair[side].spill_bytes for pair in kernels.values()) for side in (0, 1)]
    print(f"spilled bytes in all: kopt {spills[0]}, clang {spills[1]}")
    for name in sorted(ratios, key=lambda name: -ratios[name])[: None if verbose else 3]:
        print(f"  {ratios[name]:.2f}  {counts[name][0]} / {counts[name][1]}  {name}")
