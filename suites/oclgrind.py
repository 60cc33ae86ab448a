"""Runs each kernel of a file under kopt and under Oclgrind, on the same made-up arguments."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import tools
from piglit import TYPES
from tools import Outcome, Settings, Verdict

ELEMENTS = 16384
LOCAL_BYTES = 8192
DEFAULT_NUMBER = "20"
# Oclgrind fuses other products than kopt does.
TOLERANCE = 1e-3


@dataclass(frozen=True)
class Parameter:
    name: str
    dtype: np.dtype
    lanes: int
    is_pointer: bool
    is_local: bool


@dataclass(frozen=True)
class Kernel:
    name: str
    # Empty if one of them is a struct.
    parameters: list[Parameter]
    block: list[int]


def read_kernels(source: Path, flags: Sequence[str]) -> list[Kernel]:
    """The kernels, as clang describes them. A block has as many dimensions as its kernel asks about."""
    options = ["-nogpulib", "-O1", "-cl-kernel-arg-info", "-S", "-emit-llvm", "-o", "-"]
    module = tools.run(*tools.clang_command(*flags), *options, source, folder=source.parent).output

    def node(head: str, kind: str) -> list[str]:
        number = re.search(rf"!{kind} (!\d+)", head)
        line = number and re.search(rf"(?m)^{number[1]} = !{{(.*)}}", module)
        return ["".join(entry) for entry in re.findall(r'!"([^"]*)"|i32 (\d+)', line[1])] if line else []

    kernels = []
    for name, head in re.findall(r"(?m)^define .*ptx_kernel void @(\w+)(.*)", module):
        body = "".join(re.findall(rf"(?ms)^define [^\n]*@(?:__clang_ocl_kern_imp_)?{name}\(.*?^}}", module))
        last_axis = max(map(int, re.findall(r"get_\w+_idj\(i32 noundef ([012])", body)), default=0)
        block = [int(side) for side in node(head, "reqd_work_group_size")] or [[16], [8, 8], [4, 4, 4]][last_axis]
        parameters: list[Parameter] = []
        for own, ty, space in zip(
            *(node(head, f"kernel_arg_{kind}") for kind in ("name", "base_type", "addr_space")), strict=True
        ):
            found = re.fullmatch(r"(\w+)(?: __attribute__\(\(ext_vector_type\((\d+)\)\)\))?(\*?)", ty)
            if not found or found[1] not in TYPES:
                parameters = []
                break
            lanes = 4 if found[2] == "3" else int(found[2] or 1)
            parameters.append(Parameter(own, np.dtype(TYPES[found[1]]), lanes, bool(found[3]), space == "3"))
        kernels.append(Kernel(name, parameters, block))
    return kernels


def make_up(parameter: Parameter, numbers: Mapping[str, str], random: np.random.Generator) -> np.ndarray:
    if not parameter.is_pointer:
        return np.full(parameter.lanes, float(numbers.get(parameter.name, DEFAULT_NUMBER))).astype(parameter.dtype)
    values = random.uniform(1, 2, ELEMENTS) if parameter.dtype.kind == "f" else random.integers(1, 30, ELEMENTS)
    return values.astype(parameter.dtype)


def ask_oclgrind(
    source: Path, flags: Sequence[str], kernel: Kernel, values: list[np.ndarray], grid: list[int], scratch: Path
) -> dict[int, np.ndarray] | str:
    """Each buffer after the launch, or Oclgrind's complaint."""
    block = [*kernel.block, 1, 1][:3]
    whole = [blocks * side for blocks, side in zip([*grid, 1, 1], block, strict=False)]
    lines, dumped = [source.name, kernel.name, " ".join(map(str, whole)), " ".join(map(str, block))], []
    for index, (parameter, value) in enumerate(zip(kernel.parameters, values, strict=True)):
        if parameter.is_local:
            lines.append(f"<size={LOCAL_BYTES}>")
        elif parameter.is_pointer:
            lines.append(f"<size={value.nbytes} ulong dump> {' '.join(map(str, value.view(np.uint64).tolist()))}")
            dumped.append(index)
        else:
            lines.append(f"<size={value.nbytes} uchar> {' '.join(map(str, value.view(np.uint8).tolist()))}")
    (scratch / "launch.sim").write_text("\n".join(lines) + "\n")
    options = ["--data-races", "--uninitialized", "--max-errors", "1", "--num-threads", "1"]
    options += ["--build-options", " ".join(["-w", *(flag for flag in flags if not flag.startswith("--"))])]
    done = tools.run(tools.find("oclgrind-kernel"), *options, scratch / "launch.sim", folder=source.parent)
    if done.status or done.errors.strip():
        return re.split(r" at | \(", done.errors.strip().split("\n")[0])[0] or "Oclgrind fails"
    dumps = [re.findall(r"\] = (\d+)", part) for part in done.output.split("Argument '")[1:]]
    return {
        index: np.array(list(map(int, dump)), np.uint64).view(values[index].dtype)
        for index, dump in zip(dumped, dumps, strict=True)
    }


def compare(
    settings: Settings, file: str, source: Path, flags: Sequence[str], numbers: Mapping[str, str], scratch: Path
) -> list[Outcome]:
    """`numbers` has values for parameters, by name."""

    def check(kernel: Kernel) -> Outcome:
        name, random = f"{file}: {kernel.name}", np.random.default_rng(0)
        if not kernel.parameters:
            return Outcome(name, Verdict.UNCHECKED, "its arguments cannot be made up")
        values = [make_up(parameter, numbers, random) for parameter in kernel.parameters]
        grid = [math.ceil(24 / side) if len(kernel.block) < 3 else 2 for side in kernel.block]
        expected = ask_oclgrind(source, flags, kernel, values, grid, scratch)
        if isinstance(expected, str):
            return Outcome(name, Verdict.UNCHECKED, expected)
        if all(np.array_equal(buffer, values[index]) for index, buffer in expected.items()):
            return Outcome(name, Verdict.UNCHECKED, "it changes nothing")

        words = []
        for index, (parameter, value) in enumerate(zip(kernel.parameters, values, strict=True)):
            np.save(path := scratch / f"in{index}.npy", value)
            words.append(f"local:{LOCAL_BYTES}" if parameter.is_local else str(value[0] if value.size == 1 else path))
        launch = [f"--kernel={kernel.name}", f"--grid={tools.sizes(grid)}", f"--block={tools.sizes(kernel.block)}"]
        options = [f"--on={settings.on}", f"--out-dir={scratch}", f"--chip={settings.chip}"]
        done = tools.run(
            settings.kopt,
            "run",
            *tools.input_for(settings, source, flags, scratch),
            *options,
            *launch,
            *words,
            folder=source.parent,
        )
        if done.status:
            return Outcome(name, Verdict.FAILED, done.cause(), done.first_error())
        for index, wanted in expected.items():
            found, slack = np.load(scratch / f"arg{index}.npy"), TOLERANCE * (wanted.dtype.kind == "f")
            agrees = np.isclose(found, wanted, slack, slack / 100, equal_nan=True) if slack else found == wanted
            if (bad := np.flatnonzero(~agrees)).size:
                detail = f"argument {index}[{bad[0]}] is {found[bad[0]]!s}, not {wanted[bad[0]]!s}"
                return Outcome(name, Verdict.WRONG, detail=detail)
        return Outcome(name, Verdict.PASSED)

    return [check(kernel) for kernel in read_kernels(source, flags)]
