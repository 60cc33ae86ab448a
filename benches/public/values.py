"""Runs each kernel of a file under kopt and under Oclgrind, on the same made-up arguments."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benches import toolchain
from benches.compare import first_wrong
from benches.toolchain import Invocation, Local, ProcessError, Value, oclgrind

from .compiling import Settings, input_for
from .outcome import Outcome, Verdict
from .piglit import TYPES

ELEMENTS = 16384
LOCAL_BYTES = 8192
DEFAULT_NUMBER = "20"
# Oclgrind fuses other products than kopt does.
TOLERANCE = 1e-3


@dataclass(frozen=True)
class Parameter:
    """A number or a vector, or a pointer to some."""

    name: str
    dtype: np.dtype
    lanes: int
    is_pointer: bool
    is_local: bool


@dataclass(frozen=True)
class Kernel:
    """What is needed to make up a launch."""

    name: str
    # Empty if one of them is a struct.
    parameters: list[Parameter]
    block: list[int]


def read_kernels(source: Path, flags: Sequence[str]) -> list[Kernel]:
    """The kernels, as clang describes them. A block has as many dimensions as its kernel asks about."""
    options = ["-nogpulib", "-O1", "-cl-kernel-arg-info", "-S", "-emit-llvm", "-o", "-"]
    module = toolchain.attempt(*toolchain.clang_command(*flags), *options, source, folder=source.parent).stdout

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


def make_up(
    parameter: Parameter, numbers: Mapping[str, str], random: np.random.Generator
) -> np.ndarray | Value | Local:
    """An argument. Values are small and positive, so that many serve as sizes and indices."""
    if not parameter.is_pointer:
        number = float(numbers.get(parameter.name, DEFAULT_NUMBER))
        return Value(np.full(parameter.lanes, number).astype(parameter.dtype))
    if parameter.is_local:
        return Local(LOCAL_BYTES)
    values = random.uniform(1, 2, ELEMENTS) if parameter.dtype.kind == "f" else random.integers(1, 30, ELEMENTS)
    return values.astype(parameter.dtype)


def compare(
    settings: Settings, file: str, source: Path, flags: Sequence[str], numbers: Mapping[str, str], scratch: Path
) -> list[Outcome]:
    """An outcome for each kernel. `numbers` has values for parameters, by name."""

    def check(kernel: Kernel) -> Outcome:
        name, random = f"{file}: {kernel.name}", np.random.default_rng(0)
        if not kernel.parameters:
            return Outcome(name, Verdict.UNCHECKED, "its arguments cannot be made up")
        arguments = [make_up(parameter, numbers, random) for parameter in kernel.parameters]
        grid = tuple(math.ceil(24 / side) if len(kernel.block) < 3 else 2 for side in kernel.block)
        launch = Invocation(arguments, grid, tuple(kernel.block))
        options = ["-w", *(flag for flag in flags if not flag.startswith("--"))]
        expected = oclgrind.run_checked(source, launch, kernel.name, options)
        if isinstance(expected, str):
            return Outcome(name, Verdict.UNCHECKED, re.split(r" at | \(|\n", expected)[0])
        if all(np.array_equal(expected[index], buffer) for index, buffer in launch.buffers().items()):
            return Outcome(name, Verdict.UNCHECKED, "it changes nothing")

        words = input_for(settings, source, flags, scratch)
        words += [f"--kernel={kernel.name}", f"--on={settings.on}", f"--chip={settings.chip}"]
        try:
            results = toolchain.launch(settings.kopt, words, launch, source.parent)
        except ProcessError as error:
            return Outcome.failed(name, error)
        for index, wanted in expected.items():
            found, slack = results[index], TOLERANCE * (wanted.dtype.kind == "f")
            agrees = np.isclose(found, wanted, slack, slack / 100, equal_nan=True) if slack else found == wanted
            if wrong := first_wrong(found, wanted, agrees):
                return Outcome(name, Verdict.WRONG, detail=f"argument {index}{wrong}")
        return Outcome(name, Verdict.PASSED)

    return [check(kernel) for kernel in read_kernels(source, flags)]
