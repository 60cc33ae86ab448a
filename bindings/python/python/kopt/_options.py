"""The keywords of `compile`."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

from ._toolkit import wheels_home

Language = Literal["cuda", "opencl", "llvm", "mlir"]
FilePath = str | os.PathLike[str]


class Options(TypedDict, total=False):
    """How to compile. Each key mirrors a flag of the command, and None is as if it were absent."""

    chip: str | None
    """Such as `sm_90`, or `native` for the current GPU's. By default the one that the source names, else `sm_75`."""
    ptx_version: str | None
    """Such as `8.0`. By default the oldest that fits the chip."""
    fp: Literal["strict", "contract", "fast"] | None
    """By default the source decides."""
    defines: Mapping[str, object] | Sequence[str] | None
    """Macros, as `{"N": 4, "FAST": None}` or `["N=4", "FAST"]`."""
    includes: Sequence[FilePath] | None
    """Folders to search for headers."""
    headers: Mapping[str, str] | None
    """Headers in memory, as `{"tile.h": "#define TILE 16"}`. They hide those on the disk."""
    std: str | None
    """The language's version, such as `c++20` or `CL2.0`."""
    clang_flags: Sequence[str] | None
    """`-cl-*`, `-U`, `-w` and `-W…`."""
    kernels: Sequence[str] | None
    """Compile only these, by symbol or by name in the source."""
    keep_going: bool | None
    """Leave out the kernels that are refused, with a warning."""
    max_registers: int | None
    """As nvcc's `-maxrregcount`."""
    plan: bool | None
    """Also emit specialised entries, which launches then take. It is on by default."""
    cache: bool | FilePath | None
    """Whether to use the cache on disk, or its folder. It is on by default, unless `KOPT_CACHE` is `0`."""
    line_tables: bool | None
    """Put line tables in the PTX, as `-g` does."""
    module: str | None
    """Compile only this `gpu.module`."""
    tf32: bool | None
    bare_ptr: bool | None
    """Pass each `memref` as one pointer."""
    whole_program: bool | None
    """The module holds every launch of its kernels."""
    relocatable: bool | None
    """Export device functions, and allow undefined ones."""
    rules: Sequence[str] | None
    """More rewrite rules."""
    verify_each: bool | None
    """Verify the IR after every pass."""
    threads: int | None
    """Share the kernels among this many threads, as `-j` does."""
    isolate: FilePath | None
    """A `kopt` command that reads LLVM IR and MLIR first, so that a damaged file cannot crash this process."""
    cuda_home: FilePath | None
    """NVIDIA's toolkit. By default `CUDA_HOME`, or else the wheels that the package depends on."""
    clang: FilePath | None
    """A clang 22 to run as a process of its own, in place of the one that is built in."""
    libclc: FilePath | None
    """libclc's bitcode or its folder. By default the one that is built in."""


def with_defaults(options: Options) -> dict[str, Any]:
    """The options as the native half reads them. That checks each."""
    defaults = {"plan": True, "cache": os.environ.get("KOPT_CACHE") != "0", "cuda_home": wheels_home()}
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    if isinstance(defines := given.get("defines"), Mapping):
        given["defines"] = [_define(name, value) for name, value in defines.items()]
    if isinstance(headers := given.get("headers"), Mapping):
        given["headers"] = dict(headers)
    for name in ("defines", "includes", "clang_flags", "kernels", "rules"):
        if isinstance(given.get(name), str | os.PathLike):
            given[name] = [given[name]]
    if "includes" in given:
        # A module compiles again for its report, perhaps in another working folder.
        given["includes"] = [os.path.abspath(folder) for folder in given["includes"]]
    return defaults | given


def _define(name: str, value: object) -> str:
    return name if value is None else f"{name}={int(value) if isinstance(value, bool) else value}"
