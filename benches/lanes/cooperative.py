"""Counts the machine instructions of kopt's reductions and scans, and of nvcc's for cooperative groups.

Each kernel is `out[t] = operation(in[t])` in a declared block of 128. The count is of the whole kernel, without the
padding after its last exit. It exits with 1 if kopt has more anywhere.
"""

import itertools
import tempfile
from pathlib import Path

from benches import command
from benches.toolchain import assemble, find_kopt, nvcc, run, static_instructions

CHIPS = ["sm_75", "sm_90"]
TYPES = {"i32": "int", "i64": "long long", "f32": "float", "f64": "double"}
COMBINERS = {"add": "plus", "max": "greater", "or": "bit_or"}
FORMS = ["reduce", "exclusive_scan", "inclusive_scan"]
CASES = [(ty, word) for ty, word in itertools.product(TYPES, COMBINERS) if ty[0] == "i" or word != "or"]

CUDA_HEAD = """
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
namespace cg = cooperative_groups;
"""


def cuda(form: str, ty: str, word: str) -> str:
    c = TYPES[ty]
    # `cg::greater` is a comparison and a select, so with a NaN its result depends on the lane.
    is_fmax = ty[0] == "f" and word == "max"
    operator = f"[]({c} a, {c} b) {{ return fmax(a, b); }}" if is_fmax else f"cg::{COMBINERS[word]}<{c}>()"
    return f"""
extern "C" __global__ void __launch_bounds__(128) {form}_{word}_{ty}({c} *out, const {c} *in) {{
  auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  out[threadIdx.x] = cg::{form}(warp, in[threadIdx.x], {operator});
}}"""


def spmd(form: str, ty: str, word: str) -> str:
    return f"""
func.func @{form}_{word}_{ty}(%out: !spmd.ptr<global>, %in: !spmd.ptr<global>)
    attributes {{spmd.kernel, spmd.block_size = array<i32: 128, 1, 1>}} {{
  %t = spmd.thread_id x : i64
  %x = spmd.gather %in[%t] : !spmd.ptr<global>, i64 -> {ty}
  %y = spmd.{form} {word} %x : {ty}
  spmd.scatter %out[%t], %y : !spmd.ptr<global>, i64, {ty}
  return
}}"""


def counts(ptx: str, chip: str) -> dict[str, int]:
    """Each kernel's instructions, but for no-ops and the branch to itself that ends it."""
    return {name: static_instructions(entry) - 1 for name, entry in assemble(ptx, chip).items()}


def measure(kopt: Path, chip: str, folder: Path) -> list[dict[str, int]]:
    """kopt's counts, then nvcc's."""
    kernels = [(form, *case) for form in FORMS for case in CASES]
    (folder / "k.mlir").write_text("".join(spmd(*kernel) for kernel in kernels))
    (folder / "k.cu").write_text(CUDA_HEAD + "".join(cuda(*kernel) for kernel in kernels))
    ours = run(kopt, f"--chip={chip}", folder / "k.mlir").stdout
    return [counts(ptx, chip) for ptx in (ours, nvcc(folder / "k.cu", [], fast=False, chip=chip))]


def main() -> int:
    kopt = find_kopt(command.parser(__doc__).parse_args().kopt)
    with tempfile.TemporaryDirectory() as folder:
        measured = {chip: measure(kopt, chip, Path(folder)) for chip in CHIPS}
    columns = list(itertools.product(CHIPS, FORMS))
    print("| kopt / nvcc |", " | ".join(f"`{form}`, {chip}" for chip, form in columns), "|")
    print("| --- |" + " ---: |" * len(columns))
    losses = 0
    for ty, word in CASES:
        pairs = [[side[f"{form}_{word}_{ty}"] for side in measured[chip]] for chip, form in columns]
        losses += sum(ours > theirs for ours, theirs in pairs)
        print(f"| `{word}`, `{ty}` |", " | ".join(f"{ours} / {theirs}" for ours, theirs in pairs), "|")
    return int(losses > 0)


if __name__ == "__main__":
    command.start("lanes.cooperative", main)
