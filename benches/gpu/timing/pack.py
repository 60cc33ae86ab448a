"""Compiles each kernel in every way, and asks kopt for the launch of each entry at each size."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

from benches import HERE, toolchain
from benches.toolchain import ToolError

from ..device import Call
from ..kopt import UNFIT, entries_of
from .case import MULTIPROCESSORS, Case, cases


def cached_kopt(kopt: Path, source: Path, *words: str) -> Path:
    """A folder with what `kopt WORDS` prints, as `output`, and the plan."""

    def produce(folder: Path) -> None:
        done = toolchain.run(kopt, *words, f"--plan={folder / 'plan.json'}")
        (folder / "output").write_text(done.stdout)

    return toolchain.cached([kopt], [source.read_text(), *words], produce)


def flags(source: Path, fast: bool) -> list[str]:
    """nvcc fuses a product with a sum in any expression, so kopt may too."""
    return [str(source), f"--chip={toolchain.CHIP}", "--fp=fast" if fast else "--fp=contract"]


@cache
def compile_kernel(kopt: Path, source: Path, fast: bool) -> dict[str, dict[str, str]]:
    """For each compiler, the `ptx` or the `error`."""
    compilers: dict[str, Callable[[], str]] = {
        "nvcc": lambda: toolchain.nvcc(source, [HERE / "cuda_shim.h"], fast),
        "kopt": lambda: (cached_kopt(kopt, source, *flags(source, fast)) / "output").read_text(),
        "clang": lambda: toolchain.clang(source, fast=fast),
    }
    if (upstream := HERE / "mlir" / f"{source.stem}.mlir").exists():
        compilers["mlir-opt"] = lambda: next(iter(toolchain.mlir_opt(upstream).values()))
    codes = {}
    for name, compiler in compilers.items():
        try:
            codes[name] = {"ptx": compiler()}
        except ToolError as error:
            codes[name] = {"error": str(error)}
    return codes


def plan_case(kopt: Path, case: Case, fast: bool) -> dict[str, Any]:
    """The entry that an H100 would choose, and each entry's launch or why it has none."""
    source = case.kernel.source
    words = [
        "run",
        *flags(source, fast),
        "--on=sim",
        "--dry-run",
        f"--kernel={source.stem}",
        *case.launch().words(None),
    ]

    def dry_run(flag: str) -> tuple[Call, Path]:
        folder = cached_kopt(kopt, source, *words, flag)
        return Call(**json.loads((folder / "output").read_text())), folder / "plan.json"

    chosen, plan = dry_run(f"--multiprocessors={MULTIPROCESSORS}")
    entries: dict[str, Any] = {}
    for entry in (source.stem, *entries_of(plan, source.stem)):
        try:
            entries[entry] = asdict(chosen if entry == chosen.entry else dry_run(f"--entry={entry}")[0])
        except ToolError as error:
            if UNFIT not in str(error):
                raise
            entries[entry] = str(error).split(UNFIT)[1]
    return {"chosen": chosen.entry, "entries": entries}


def pack(kopt: Path, only: Sequence[str], fast: bool) -> dict[str, Any]:
    """All that `run` needs, for JSON. What fails here fails there, and stops nothing else."""
    codes, plans = {}, {}
    for case in cases(only):
        codes[case.kernel.source.stem] = compile_kernel(kopt, case.kernel.source, fast)
        try:
            plans[case.name] = plan_case(kopt, case, fast)
        except ToolError as error:
            plans[case.name] = {"error": str(error)}
    return {"fast": fast, "codes": codes, "plans": plans}


def problems(packed: dict[str, Any]) -> list[str]:
    """What could not be compiled or planned."""
    codes = {f"{kernel} {name}": code for kernel, some in packed["codes"].items() for name, code in some.items()}
    return [f"{name}: {item['error']}" for name, item in (codes | packed["plans"]).items() if "error" in item]
