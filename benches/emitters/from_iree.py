"""IREE: `linalg` on tensors, as its importers write it. kopt's input is the LLVM IR from which it prints its PTX.

The chip is sm_80, since IREE has no description of sm_90. The launches come from its dumps, which stay in `dump/`.
"""

# mypy: disable-error-code="import-not-found"

import re
from pathlib import Path

from iree.compiler import compile_str

from .manifest import Address, KernelLaunch, Manifest, Number, Parameter
from .programs import GELU_CUBIC, GELU_FACTOR, SCALE, Program

# Each body makes %result of %in0, %in1 and %empty. T is the element's type, and IN0, IN1 and OUT are the tensors'.
BODIES = {
    "axpy": f"""
        %scale = arith.constant {SCALE} : T
        %result = linalg.map ins(%in0, %in1 : IN0, IN1) outs(%empty : OUT) (%x: T, %y: T, %unused: T) {{
          %scaled = arith.mulf %scale, %x : T
          %sum = arith.addf %scaled, %y : T
          linalg.yield %sum : T
        }}""",
    "gelu": f"""
        %half = arith.constant 0.5 : T
        %one = arith.constant 1.0 : T
        %factor = arith.constant {GELU_FACTOR} : T
        %cubic = arith.constant {GELU_CUBIC} : T
        %result = linalg.map ins(%in0 : IN0) outs(%empty : OUT) (%x: T, %unused: T) {{
          %square = arith.mulf %x, %x : T
          %cube = arith.mulf %square, %x : T
          %term = arith.mulf %cubic, %cube : T
          %sum = arith.addf %x, %term : T
          %inner = arith.mulf %factor, %sum : T
          %tanh = math.tanh %inner : T
          %gate = arith.addf %one, %tanh : T
          %halved = arith.mulf %half, %x : T
          %value = arith.mulf %halved, %gate : T
          linalg.yield %value : T
        }}""",
    "sum": """
        %zero = arith.constant 0.0 : T
        %zeros = linalg.fill ins(%zero : T) outs(%empty : OUT) -> OUT
        %result = linalg.reduce { arith.addf } ins(%in0 : IN0) outs(%zeros : OUT) dimensions = [1]""",
    "softmax": """
        %result = linalg.softmax dimension(1) ins(%in0 : IN0) outs(%empty : OUT) -> OUT""",
    "matmul": """
        %zero = arith.constant 0.0 : T
        %zeros = linalg.fill ins(%zero : T) outs(%empty : OUT) -> OUT
        %result = linalg.matmul ins(%in0, %in1 : IN0, IN1) outs(%zeros : OUT) -> OUT""",
}

DISPATCH = re.compile(
    r"hal\.command_buffer\.dispatch<.*?\)\[(?P<function>%\w+)\] workgroups\(\[(?P<grid>.*?)\]\)"
    r"(?: constants\(\[(?P<constants>.*?)\]\))? bindings\(\[(?P<bindings>.*?)\]\) flags",
    re.DOTALL,
)


def function_text(program: Program) -> str:
    """The program in MLIR."""
    operation = program.operation
    shapes = {f"IN{position}": shape for position, shape in enumerate(operation.inputs)} | {"OUT": operation.output}
    types = {name: f"tensor<{'x'.join(map(str, shape))}x{program.element}>" for name, shape in shapes.items()}
    parameters = ", ".join(f"%in{position}: IN{position}" for position in range(len(operation.inputs)))
    body = f"%empty = tensor.empty() : OUT {BODIES[operation.name]}\nreturn %result : OUT"
    text = f"func.func @main({parameters}) -> OUT {{\n{body}\n}}\n"
    return re.sub(r"\b(T|IN\d|OUT)\b", lambda name: types.get(name[0], program.element), text)


def constants(text: str) -> list[int]:
    """The values of the constants in some IR, which MLIR names for their values, as in `%c32`."""
    return [int(number) for number in re.findall(r"%c(\d+)", text)]


def read_memory(host: str) -> tuple[Manifest, list[Address]]:
    """The buffers that `main` uses, and the table through which its commands name them."""
    sizes = re.findall(r"hal\.buffer\.assert<%(\w+) .* minimum_length\(%c(\d+)\)", host)
    sizes += re.findall(r"%(\w+) = hal\.device\.queue\.alloca<.*\{%c(\d+)\}", host)
    inputs = [Address(name) for name in re.findall(r"%(\w+) = hal\.buffer_view\.buffer<%arg", host)]
    place = r"%(\w+) : !hal\.buffer\)\[%c(\d+)"
    (output,) = (Address(name, int(offset)) for name, offset in re.findall(rf"create buffer\({place}", host))
    table = [Address(name, int(offset)) for name, offset in re.findall(rf"(?m)^ *\({place}", host)]
    return Manifest({name: int(size) for name, size in sizes}, inputs, output), table


def emit(program: Program, folder: Path) -> Manifest:
    """A kernel takes its bindings, then its constants."""
    dump = folder / "dump"
    flags = ["--iree-hal-target-device=cuda", "--iree-cuda-target=sm_80"]
    flags += [f"--iree-hal-dump-executable-files-to={dump}", f"--dump-compilation-phases-to={dump}"]
    compile_str(function_text(program), extra_args=flags)
    (phase,) = dump.glob("*.hal.mlir")
    host = phase.read_text()
    (phase,) = dump.glob("*.executable-targets.mlir")
    exports = dict(re.findall(r"(?s)hal\.executable\.export public @(\w+) .*?(<workgroup_size.*?>)", phase.read_text()))
    if other := re.search(r"hal\.(command_buffer|device\.queue)\.(fill|copy|update)\w*", host):
        raise ValueError(f"IREE does something other than launch a kernel: {other[0]}")

    manifest, table = read_memory(host)
    modules: dict[str, str] = {}
    for ptx in dump.glob("*.ptx"):
        source = ptx.with_suffix(".optimized.ll").read_text()
        manifest.add_module(folder, ptx.stem, {f"{ptx.stem}.ll": source}, ptx.read_text())
        modules |= dict.fromkeys(re.findall(r"\.entry (\w+)", ptx.read_text()), ptx.stem)
    kernels = dict(re.findall(r"(%\w+) = hal\.executable\.lookup\.function .*@(\w+)\)", host))
    for dispatch in DISPATCH.finditer(host):
        kernel = kernels[dispatch["function"]]
        arguments: list[Parameter] = []
        for binding in dispatch["bindings"].strip().splitlines():
            slot, offset, _ = constants(binding)
            arguments.append(Address(table[slot].buffer, table[slot].offset + offset))
        arguments += [Number("i32", number) for number in constants(dispatch["constants"] or "")]
        grid = tuple(constants(dispatch["grid"]))
        block = tuple(map(int, re.findall(r"(\d+) : index", exports[kernel])))
        shared = re.search(r"workgroup_local_memory = (\d+)", exports[kernel])
        launch = KernelLaunch(modules[kernel], kernel, grid, block, int(shared[1]) if shared else 0, arguments)
        manifest.launches.append(launch)
    return manifest
