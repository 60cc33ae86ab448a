"""tinygrad: tensor operations, scheduled for its null device. kopt's input is its CUDA C++, and NVRTC makes its PTX."""

# mypy: disable-error-code="import-not-found"

from collections.abc import Callable
from pathlib import Path
from typing import Any

from tinygrad import Context, Device, Tensor
from tinygrad.codegen import to_program
from tinygrad.engine.realize import resolve_params
from tinygrad.runtime.support.compiler_cuda import NVRTCCompiler
from tinygrad.uop.ops import Ops, UOp

from .manifest import Address, KernelLaunch, Manifest, Parameter
from .programs import SCALE, Program

CHIP = "sm_90"
FUNCTIONS: dict[str, Callable[..., Tensor]] = {
    "axpy": lambda x, y: SCALE * x + y,
    "gelu": lambda x: x.gelu(),
    "sum": lambda x: x.sum(axis=1),
    "softmax": lambda x: x.softmax(axis=1),
    "matmul": lambda a, b: a @ b,
}


class Allocations:
    """Names tinygrad's allocations in the order of their first use."""

    def __init__(self) -> None:
        self.names: dict[Any, str] = {}
        self.sizes: dict[str, int] = {}

    def address(self, value: UOp) -> Address:
        """Where a tensor lies. It may be a view of a larger allocation."""
        buffer = value.buffer
        name = self.names.setdefault(buffer.base, f"buffer{len(self.names)}")
        self.sizes[name] = buffer.base.nbytes
        return Address(name, buffer.offset)


@Context(DEV=f"NULL:CUDA:{CHIP}", CACHELEVEL=0)
def emit(program: Program, folder: Path) -> Manifest:
    """One module for each kernel of the schedule."""
    inputs = [Tensor.empty(*shape, dtype=program.dtype.name).realize() for shape in program.operation.inputs]
    output = FUNCTIONS[program.operation.name](*inputs)
    schedule = output.schedule_linear()
    memory = Allocations()
    manifest = Manifest(memory.sizes, [memory.address(tensor.uop) for tensor in inputs], memory.address(output.uop))
    for index, call in enumerate(schedule.src):
        kernel = to_program(call.src[0], Device.default.renderer)
        (source,) = (part.arg for part in kernel.src if part.op is Ops.SOURCE)
        ptx = NVRTCCompiler(CHIP).compile(source).decode().rstrip("\0")
        module, info, buffers = f"kernel{index}", kernel.arg, resolve_params(call, ())
        manifest.add_module(folder, module, {f"{module}.cu": source}, ptx)
        arguments: list[Parameter] = [memory.address(buffers[position]) for position in info.globals]
        grid, block = info.launch_dims({})
        manifest.launches.append(KernelLaunch(module, info.function_name, tuple(grid), tuple(block), 0, arguments))
    return manifest
