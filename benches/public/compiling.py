"""Compiles a file with kopt, and tells a refusal from a crash and from an invalid input."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from benches import toolchain
from benches.toolchain import LONG_TIMEOUT_SECONDS, Finished, ProcessError, attempt, clang_command, cuda_command

from .outcome import Outcome, Verdict


@dataclass(frozen=True)
class Settings:
    """What the command line chose."""

    kopt: Path
    chip: str
    flags: Sequence[str]
    on: str
    # clang's target and flags, if kopt is to get OpenCL C as the LLVM IR that they give. For CUDA, only flags.
    through: Sequence[str]


def input_for(settings: Settings, source: Path, flags: Sequence[str], scratch: Path) -> list[str | Path]:
    """The words that give kopt a file."""
    if settings.through and source.suffix not in (".ll", ".bc", ".mlir"):
        bitcode, options = scratch / "clang.bc", ["-target", *settings.through, "-nogpulib", "-c", "-emit-llvm"]
        if not attempt(*clang_command(*flags), *options, source, "-o", bitcode, folder=source.parent).status:
            return [bitcode, *settings.flags]
    return [source, *settings.flags, *flags]


def compile_file(
    settings: Settings, name: str, source: Path, flags: Sequence[str], ptx: Path
) -> tuple[Outcome, Finished | None]:
    """Compiles to PTX, which ptxas must accept."""
    if source.suffix == ".cu":
        command = cuda_command(settings.chip, ptx.parent, "-O2", "-gline-tables-only", *settings.through, *flags)
        bitcode = ptx.with_suffix(".bc")
        parsed = attempt(*command, "-nocudalib", "-c", "-emit-llvm", source, "-o", bitcode, folder=source.parent)
        if parsed.status:
            return Outcome(name, Verdict.INVALID, parsed.cause()), None
        source, flags = bitcode, []
    words = input_for(settings, source, flags, ptx.parent)
    words += [f"--chip={settings.chip}", "-o", ptx]
    done = attempt(settings.kopt, *words, folder=source.parent, seconds=LONG_TIMEOUT_SECONDS)
    if done.status == 0:
        try:
            toolchain.validate(ptx, settings.chip)
        except ProcessError as error:
            return Outcome(name, Verdict.FAILED, f"ptxas: {error.finished.cause()}"), done
        return Outcome(name, Verdict.PASSED), done
    if re.search(r"no images or samplers|no textures or surfaces", done.stderr):
        verdict = Verdict.IMAGES
    elif done.status != 1 or "internal" in done.stderr:
        verdict = Verdict.FAILED
    elif (
        source.suffix == ".cl"
        and attempt(*clang_command(*flags), "-nogpulib", "-fsyntax-only", source, folder=source.parent).status
    ):
        verdict = Verdict.INVALID
    else:
        verdict = Verdict.REFUSED
    return Outcome(name, verdict, done.cause(), done.first_error()), done
