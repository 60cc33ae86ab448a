"""TVM: Relax operators under the default pipeline for CUDA. kopt's input is its CUDA C++, and NVRTC makes its PTX.

TVM gives NVRTC `--use_fast_math`, so kopt gets `--fp=fast`.
"""

# mypy: disable-error-code="import-not-found"

import os
import re
from pathlib import Path

import tvm
from tvm import relax
from tvm.support.nvcc import compile_cuda

from .manifest import Address, KernelLaunch, Manifest, Parameter
from .programs import SCALE, Program

TARGET = tvm.target.Target("nvidia/nvidia-h100")
FUNCTIONS = {
    "axpy": lambda x, y: relax.const(SCALE, x.ty.dtype) * x + y,
    "gelu": relax.op.nn.gelu_tanh,
    "sum": lambda x: relax.op.sum(x, axis=1),
    "softmax": relax.op.nn.softmax,
    "matmul": relax.op.matmul,
}

LAUNCH = re.compile(r'call_ffi_kernel\("(\w+)", (.*), launch_params=\[(.*?)\]')


@tvm.instrument.pass_instrument
class HostCode:
    """Keeps the text of the host's functions, at the point where their launches are explicit."""

    def __init__(self) -> None:
        self.functions: list[str] = []

    def run_after_pass(self, module: tvm.IRModule, info: tvm.transform.PassInfo) -> None:
        if info.name.endswith(".SplitHostDevice"):
            scripts = (function.script() for function in module.functions.values())
            self.functions += filter(LAUNCH.search, scripts)


def build(program: Program) -> tvm.IRModule:
    """The program in Relax."""
    shapes = enumerate(program.operation.inputs)
    inputs = [relax.Var(f"in{position}", relax.TensorType(shape, program.dtype.name)) for position, shape in shapes]
    builder = relax.BlockBuilder()
    with builder.function("main", inputs):
        with builder.dataflow():
            output = builder.emit_output(FUNCTIONS[program.operation.name](*inputs))
        builder.emit_func_output(output)
    return builder.get()


def read_launches(host: str, buffers: list[Address]) -> list[KernelLaunch]:
    """The launches in a host function, which takes these buffers."""
    addresses = dict(zip(re.findall(r"(\w+): T\.Buffer", host), buffers, strict=True))
    for view, parameter in re.findall(r"(\w+) = T\.decl_buffer\(.*data=(\w+)\.data", host):
        addresses[view] = addresses[parameter]
    launches = []
    for kernel, operands, tags in LAUNCH.findall(host):
        words, names = operands.split(", "), re.findall(r'"(.*?)"', tags)
        sizes = dict(zip(names, map(int, words[-len(names) :]), strict=True))
        grid, block = (tuple(sizes.get(f"{index}.{axis}", 1) for axis in "xyz") for index in ("blockIdx", "threadIdx"))
        arguments: list[Parameter] = [addresses[word.removesuffix(".data")] for word in words[: -len(names)]]
        shared = sizes.get("tirx.use_dyn_shared_memory", 0)
        launches.append(KernelLaunch("kernels", kernel, grid, block, shared, arguments))
    return launches


def emit(program: Program, folder: Path) -> Manifest:
    """Each program fuses into one host function, which takes the inputs and then the output."""
    host = HostCode()
    with tvm.transform.PassContext(instruments=[host]):
        (device_code,) = tvm.compile(build(program), TARGET).mod.imports[0].imports
    source = device_code.inspect_source()
    libcudacxx = f"-I{os.environ['CUDA_HOME']}/include/cccl"  # TVM finds it only in a full toolkit.
    with TARGET:
        ptx = compile_cuda(source, "ptx", options=[libcudacxx], compiler="nvrtc").decode().rstrip("\0")
    manifest = Manifest.plain(program)
    manifest.add_module(folder, "kernels", {"kernels.cu": source}, ptx, flags=["--fp=fast"])
    (function,) = host.functions
    manifest.launches = read_launches(function, [*manifest.inputs, manifest.output])
    return manifest
