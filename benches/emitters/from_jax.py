"""JAX: `jit` for an H100 that is only described. kopt's input is the LLVM IR from which XLA prints its PTX.

The launches come from XLA's dumps, which stay in `dump/`.
"""

# mypy: disable-error-code="import-not-found"

import os
import re
from pathlib import Path

import jax
from jax.experimental import topologies

from .manifest import Address, KernelLaunch, Manifest, Parameter
from .programs import SCALE, Program

FUNCTIONS = {
    "axpy": lambda x, y: SCALE * x + y,
    "gelu": jax.nn.gelu,
    "sum": lambda x: x.sum(axis=1),
    "softmax": jax.nn.softmax,
    "matmul": lambda a, b: a @ b,
}

H100 = """
platform_name: "CUDA"
device_description_str: "NVIDIA H100 80GB HBM3"
dnn_version_info { major: 9 minor: 10 }
gpu_device_info {
  cuda_compute_capability { major: 9 }
  core_count: 132  fpus_per_core: 128  clock_rate_ghz: 1.98
  threads_per_warp: 32  threads_per_block_limit: 1024  threads_per_core_limit: 2048
  block_dim_limit_x: 2147483647  block_dim_limit_y: 65535  block_dim_limit_z: 65535
  registers_per_block_limit: 65536  registers_per_core_limit: 65536
  shared_memory_per_block: 49152  shared_memory_per_block_optin: 232448  shared_memory_per_core: 233472
  l2_cache_size: 52428800  device_memory_size: 85000000000  memory_bandwidth: 3350000000000
}
"""

THUNK = re.compile(r"\] (\w+) grid: \[(.*?)\] threads: \[(.*?)\] +shared_memory: (\d+) bytes")


def compile_for_gpu(program: Program, dump: Path) -> str:
    """The optimised HLO."""
    jax.config.update("jax_platforms", "cpu")  # Otherwise the CUDA plugin wants a driver.
    topology = topologies.get_topology_desc("h100", "cuda", target_config=H100, topology="1x1x1")
    gpu = jax.sharding.SingleDeviceSharding(topology.devices[0])
    shapes = [jax.ShapeDtypeStruct(shape, program.dtype, sharding=gpu) for shape in program.operation.inputs]
    options = {"xla_dump_to": str(dump), "xla_gpu_cuda_data_dir": os.environ["CUDA_HOME"]}
    return jax.jit(FUNCTIONS[program.operation.name]).lower(*shapes).compile(options).as_text()


def read_dump(dump: Path, ending: str) -> str:
    """The one dump whose name ends so."""
    (path,) = dump.glob(f"*{ending}")
    return path.read_text()


def read_buffers(assignment: str) -> tuple[dict[str, int], dict[str, Address]]:
    """The size of each allocation in global memory, and the address of each HLO value."""
    sizes, addresses = {}, {}
    for number, size, kind, values in re.findall(r"allocation (\d+): size (\d+),(.*)\n((?: value.*\n)*)", assignment):
        if "thread-local" not in kind:
            buffer = f"allocation{number}"
            sizes[buffer] = int(size)
            for name, offset in re.findall(r"<\d+ (\S+) @0> \(size=\d+,offset=(\d+)\)", values):
                addresses[name] = Address(buffer, int(offset))
    return sizes, addresses


def emit(program: Program, folder: Path) -> Manifest:
    """One module and one launch for each fusion. A fusion's kernel takes its operands, then its result."""
    dump = folder / "dump"
    entry = compile_for_gpu(program, dump).partition("\nENTRY ")[2]
    sizes, addresses = read_buffers(read_dump(dump, "buffer-assignment.txt"))
    for name, operand in re.findall(r"%(\S+) = \S+ bitcast\(%(\S+?)\)", entry):
        addresses[name] = addresses[operand]
    parameters = {int(position): name for name, position in re.findall(r"%(\S+) = \S+ parameter\((\d+)\)", entry)}
    (root,) = re.findall(r"ROOT %(\S+)", entry)
    manifest = Manifest(sizes, [addresses[parameters[position]] for position in sorted(parameters)], addresses[root])

    arguments: dict[str, list[Parameter]] = {}
    for name, operands in re.findall(r"%(\S+) = \S+ fusion\((.*?)\)", entry):
        values = [*re.findall(r"%([^,]+)", operands), name]
        arguments[re.sub(r"\W", "_", name)] = list(dict.fromkeys(addresses[value] for value in values))
    for ptx in dump.glob("*.ptx"):
        for kernel in re.findall(r"\.entry (\w+)", ptx.read_text()):
            source = ptx.with_suffix(".ir-with-opt.ll").read_text()
            manifest.add_module(folder, kernel, {f"{kernel}.ll": source}, ptx.read_text())
    for line in read_dump(dump, "thunk_sequence.txt").strip().splitlines():
        if not (thunk := THUNK.search(line)):
            raise ValueError(f"XLA does something other than launch a kernel: {line}")
        kernel = thunk[1]
        grid, block = (tuple(map(int, sides.split(","))) for sides in thunk.group(2, 3))
        manifest.launches.append(KernelLaunch(kernel, kernel, grid, block, int(thunk[4]), arguments[kernel]))
    return manifest
