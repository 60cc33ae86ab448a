"""Finds programs and libraries."""

import os
import shutil
from functools import cache
from pathlib import Path

from benches import ROOT

from .process import ToolError

TARGET = ROOT / os.environ.get("CARGO_TARGET_DIR", "target")


@cache
def find(*names: str) -> Path:
    """The first of these programs that is in $CUDA_HOME/bin, on PATH, or among those that scripts/setup installs."""
    data = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")
    folders = [*os.get_exec_path(), f"{data}/kopt/nvidia/cu13/bin"]
    if home := os.environ.get("CUDA_HOME"):
        folders.insert(0, f"{home}/bin")
    for name in names:
        if found := shutil.which(name, path=os.pathsep.join(folders)):
            return Path(found).absolute()
    raise ToolError(f"{names[-1]} is neither in $CUDA_HOME/bin nor on PATH")


def find_llvm(name: str) -> Path:
    """An LLVM program, version 22 for choice."""
    return find(f"{name}-22", name)


def find_kopt(named: str | None = None) -> Path:
    """The kopt to measure: the one named, else $KOPT, else the release build, else the one on PATH."""
    named = named or os.environ.get("KOPT")
    for candidate in [f"./{named}", named] if named else [str(TARGET / "release/kopt"), "kopt"]:
        if found := shutil.which(candidate):
            return Path(found).resolve()
    raise ToolError(f"no kopt at {named or TARGET / 'release/kopt'}")


def cuda_home() -> Path:
    """The root of the CUDA installation."""
    return find("nvcc").resolve().parent.parent


def libdevice() -> Path:
    """NVIDIA's math library."""
    return cuda_home() / "nvvm/libdevice/libdevice.10.bc"


def libclc() -> Path:
    """OpenCL's library for clang, in the folder that $KOPT_LIBCLC gives or in Debian's."""
    given = Path(os.environ.get("KOPT_LIBCLC") or "/usr/lib/clc")
    return (given if given.is_dir() else given.parent) / "nvptx64--nvidiacl.bc"
