"""Counts the machine instructions and spills of kopt's PTX and of clang's."""

import os
import re
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import tools
from tools import Settings


@dataclass(frozen=True)
class Code:
    """One kernel, with the subroutines that it calls."""

    instructions: int
    spilled_bytes: int


Comparison = dict[str, tuple[Code, Code]]


def measure(ptx: Path, chip: str) -> dict[str, Code]:
    cubin = ptx.with_suffix(".cubin")
    log = tools.run(tools.find("ptxas"), "-v", f"-arch={chip}", ptx, "-o", cubin)
    if log.status:
        return {}
    pattern = r"properties for (\S+)\n.*?(\d+) bytes spill stores, (\d+) bytes spill loads"
    spills = {name: int(stores) + int(loads) for name, stores, loads in re.findall(pattern, log.errors)}
    parts = re.split(r"Function : (\S+)", tools.run(tools.find("cuobjdump"), "-sass", cubin).output)
    counts = (len(re.findall(r"(?m)^\s+/\*[0-9a-f]{4,}\*/\s+(?!NOP|\s)", text)) for text in parts[2::2])
    return {name: Code(count, spills[name]) for name, count in zip(parts[1::2], counts, strict=True)}


def compile_with_clang(source: Path, flags: Sequence[str], chip: str, ptx: Path) -> None:
    """clang at -O3 with libclc and libdevice. It would leave each kernel's body out of line; this inlines it."""
    libclc = Path(os.environ.get("KOPT_LIBCLC") or "/usr/lib/clc")
    options = ["-O3", f"-march={chip}", f"--cuda-path={tools.cuda_home()}", "-Xclang", "-disable-llvm-passes"]
    libraries = [(libclc if libclc.is_dir() else libclc.parent) / "nvptx64--nvidiacl.bc"]
    for library in [*libraries, tools.cuda_home() / "nvvm/libdevice/libdevice.10.bc"]:
        options += ["-Xclang", "-mlink-builtin-bitcode", "-Xclang", str(library)]
    module = tools.run(
        *tools.clang_command(*flags), *options, "-S", "-emit-llvm", source, "-o", "-", folder=source.parent
    )
    text = re.sub(r"(?m)^define dso_local(?!.*ptx_kernel)", "define internal", module.output.replace(" noinline ", " "))
    unoptimised, optimised = ptx.with_suffix(".ll"), ptx.with_suffix(".bc")
    unoptimised.write_text(text)
    tools.run(tools.find("opt-22", "opt"), "-O3", unoptimised, "-o", optimised)
    tools.run(tools.find("llc-22", "llc"), "-O3", f"-mcpu={chip}", optimised, "-o", ptx)


def compare(settings: Settings, name: str, source: Path, flags: Sequence[str], ptx: Path) -> Comparison:
    """kopt's code and clang's, for each kernel that both compile."""
    peer = ptx.with_name("clang.ptx")
    if source.suffix == ".cu":
        command = tools.cuda_command(settings.chip, ptx.parent, "-O3", *flags)
        tools.run(*command, "-S", source, "-o", peer, folder=source.parent)
    else:
        compile_with_clang(source, flags, settings.chip, peer)
    ours, theirs = measure(ptx, settings.chip), measure(peer, settings.chip)
    return {f"{name}: {kernel}": (ours[kernel], code) for kernel, code in theirs.items() if kernel in ours}


def report(kernels: Comparison, verbose: bool) -> None:
    ratios = {name: ours.instructions / theirs.instructions for name, (ours, theirs) in kernels.items()}
    print(f"\nstatic instructions, kopt / clang: {statistics.geometric_mean(ratios.values()):.3f}", end="")
    print(f" (geometric mean of {len(ratios)} kernels)")
    spills = [sum(pair[side].spilled_bytes for pair in kernels.values()) for side in (0, 1)]
    print(f"spilled bytes in all: kopt {spills[0]}, clang {spills[1]}")
    for name in sorted(ratios, key=lambda name: -ratios[name])[: None if verbose else 3]:
        print(f"  {ratios[name]:.2f}  {kernels[name][0].instructions} / {kernels[name][1].instructions}  {name}")
