"""Runs kopt and NVIDIA's tools, and sorts out what went wrong."""

import os
import re
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

TIMEOUT_SECONDS = 300


class Verdict(Enum):
    """What became of a file or a case."""

    PASSED = "passed"
    REFUSED = "refused"
    FAILED = "crashed, faulted or did not assemble"
    WRONG = "wrong"
    UNLAUNCHABLE = "not launchable"
    IMAGES = "left out: images or samplers"
    INVALID = "left out: clang rejects it"
    UNCHECKED = "left out: nothing to compare with"

    @property
    def counts(self) -> bool:
        return not self.value.startswith("left out")


@dataclass(frozen=True)
class Outcome:
    """A verdict on something named. Outcomes are grouped by their cause."""

    name: str
    verdict: Verdict
    cause: str = ""
    detail: str = ""


@dataclass(frozen=True)
class Finished:
    """A process that has ended. Its time and memory include its children's."""

    status: int
    output: str
    errors: str
    cpu_seconds: float
    megabytes: float

    def first_error(self) -> str:
        lines = self.errors.splitlines() or [f"exit status {self.status}"]
        return next((line for line in lines if "error" in line), lines[0])

    def cause(self) -> str:
        """The first error, without its place."""
        return re.sub(r"^.*?error\s*: ", "", self.first_error())


@dataclass(frozen=True)
class Settings:
    """What the command line chose."""

    kopt: Path
    chip: str
    flags: Sequence[str]
    on: str
    # clang's target and flags, if kopt is to get OpenCL C as the LLVM IR that they give. For CUDA, only flags.
    through: Sequence[str]


def cuda_home() -> Path:
    data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share")
    return Path(os.environ.get("CUDA_HOME") or data / "kopt/nvidia/cu13")


def find(*names: str) -> str:
    """The first of these programs that is among NVIDIA's tools or on PATH."""
    path = os.pathsep.join([str(cuda_home() / "bin"), *os.get_exec_path()])
    for name in names:
        if found := shutil.which(name, path=path):
            return found
    raise SystemExit(f"{names[0]} is neither in $CUDA_HOME/bin nor on PATH")


def run(*command: str | Path, folder: Path | None = None) -> Finished:
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=errors, cwd=folder)
        timer = threading.Timer(TIMEOUT_SECONDS, process.kill)
        timer.start()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        timer.cancel()
        output.seek(0)
        errors.seek(0)
        texts = [stream.read().decode(errors="replace") for stream in (output, errors)]
    return Finished(process.returncode, texts[0], texts[1], usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def clang_command(*flags: str) -> list[str]:
    """clang, for OpenCL C with the extensions that kopt has."""
    extensions = "-cl-ext=+cl_khr_fp16,+cl_khr_int64_base_atomics,+cl_khr_int64_extended_atomics"
    fixed = ["-x", "cl", "-cl-std=CL1.2", "-target", "nvptx64--nvidiacl", "-Xclang", extensions]
    fixed.append("-D__OPENCL_VERSION__=120")
    return [find("clang-22", "clang"), *fixed, *(flag for flag in flags if not flag.startswith("--"))]


def cuda_command(chip: str, scratch: Path, *flags: str) -> list[str]:
    """clang, for a CUDA file's device code."""
    # clang includes this header of cuRAND's whether or not a program uses it.
    (scratch / "curand_mtgp32_kernel.h").touch()
    fixed = ["-x", "cuda", "--cuda-device-only", f"--cuda-gpu-arch={chip}", f"--cuda-path={cuda_home()}", "-w"]
    fixed += ["-Xclang", "-target-feature", "-Xclang", "+ptx88", f"-I{scratch}", f"-I{cuda_home()}/include/cccl"]
    return [find("clang-22", "clang"), *fixed, *flags]


def input_for(settings: Settings, source: Path, flags: Sequence[str], scratch: Path) -> list[str | Path]:
    """The words that give kopt a file."""
    if settings.through and source.suffix not in (".ll", ".bc", ".mlir"):
        bitcode, options = scratch / "clang.bc", ["-target", *settings.through, "-nogpulib", "-c", "-emit-llvm"]
        if not run(*clang_command(*flags), *options, source, "-o", bitcode, folder=source.parent).status:
            return [bitcode, *settings.flags]
    return [source, *settings.flags, *flags]


def compile_file(
    settings: Settings, name: str, source: Path, flags: Sequence[str], ptx: Path
) -> tuple[Outcome, Finished | None]:
    """Compiles to PTX, which ptxas must accept."""
    if source.suffix == ".cu":
        command = cuda_command(settings.chip, ptx.parent, "-O2", "-gline-tables-only", *settings.through, *flags)
        bitcode = ptx.with_suffix(".bc")
        parsed = run(*command, "-nocudalib", "-c", "-emit-llvm", source, "-o", bitcode, folder=source.parent)
        if parsed.status:
            return Outcome(name, Verdict.INVALID, parsed.cause()), None
        source, flags = bitcode, []
    words = input_for(settings, source, flags, ptx.parent)
    done = run(settings.kopt, *words, f"--chip={settings.chip}", "-o", ptx, folder=source.parent)
    if done.status == 0:
        assembled = run(find("ptxas"), "-O0", f"-arch={settings.chip}", ptx, "-o", os.devnull)
        if assembled.status:
            return Outcome(name, Verdict.FAILED, f"ptxas: {assembled.cause()}"), done
        return Outcome(name, Verdict.PASSED), done
    if re.search(r"no images or samplers|no textures or surfaces", done.errors):
        verdict = Verdict.IMAGES
    elif done.status != 1 or "internal" in done.errors:
        verdict = Verdict.FAILED
    elif (
        source.suffix == ".cl"
        and run(*clang_command(*flags), "-nogpulib", "-fsyntax-only", source, folder=source.parent).status
    ):
        verdict = Verdict.INVALID
    else:
        verdict = Verdict.REFUSED
    return Outcome(name, verdict, done.cause(), done.first_error()), done


def sizes(numbers: Sequence[int]) -> str:
    return ",".join(map(str, numbers))
