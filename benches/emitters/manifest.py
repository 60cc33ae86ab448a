"""What a producer makes of one program: the files, and `launches.json`, which says how to run them."""

import json
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from math import prod
from pathlib import Path

from .programs import Program, Shape

FILE_NAME = "launches.json"


@dataclass(frozen=True)
class Address:
    """A place in a named buffer, in bytes."""

    buffer: str
    offset: int = 0


@dataclass(frozen=True)
class Number:
    """A parameter that is passed by value: `i32`, `i64` or `f32`."""

    type: str
    value: int | float


Parameter = Address | Number

OUTPUT = Address("out")


def input_address(position: int) -> Address:
    """Where an input lies, unless the producer lays out memory itself."""
    return Address(f"in{position}")


@dataclass(frozen=True)
class Module:
    """The files that kopt links and compiles with `flags`, and the file of the producer's own PTX for `chip`."""

    chip: str
    sources: list[str]
    flags: list[str]
    ptx: str


@dataclass(frozen=True)
class KernelLaunch:
    """One launch of a kernel in the named module. `shared_bytes` is dynamic shared memory."""

    module: str
    kernel: str
    grid: Shape
    block: Shape
    shared_bytes: int
    arguments: list[Parameter]


@dataclass
class Manifest:
    """The launches of a program in order, and the buffers, with their sizes in bytes, that they share."""

    buffers: dict[str, int]
    inputs: list[Address]
    output: Address
    modules: dict[str, Module] = field(default_factory=dict)
    launches: list[KernelLaunch] = field(default_factory=list)

    @classmethod
    def plain(cls, program: Program) -> "Manifest":
        """No launches yet, and one buffer for each input and for the output."""
        operation = program.operation
        inputs = [input_address(position) for position in range(len(operation.inputs))]
        places = zip([*inputs, OUTPUT], [*operation.inputs, operation.output], strict=True)
        return cls({at.buffer: prod(shape) * program.dtype.itemsize for at, shape in places}, inputs, OUTPUT)

    def add_module(self, folder: Path, name: str, sources: dict[str, str], ptx: str, flags: Sequence[str] = ()) -> None:
        """Writes a module's sources, given by file name, and its PTX."""
        (chip,) = re.findall(r"^\.target (\w+)", ptx, re.MULTILINE)
        module = Module(chip, list(sources), list(flags), f"{name}.ptx")
        for file, text in {**sources, module.ptx: ptx}.items():
            (folder / file).write_text(text)
        self.modules[name] = module

    def save(self, folder: Path) -> None:
        """Writes the JSON."""
        (folder / FILE_NAME).write_text(json.dumps(asdict(self), indent=1) + "\n")

    @classmethod
    def load(cls, folder: Path) -> "Manifest":
        """Reads what `save` writes."""
        saved = json.loads((folder / FILE_NAME).read_text())
        launches = []
        for launch in saved["launches"]:
            arguments = [Address(**each) if "buffer" in each else Number(**each) for each in launch["arguments"]]
            shape = {"grid": tuple(launch["grid"]), "block": tuple(launch["block"])}
            launches.append(KernelLaunch(**launch | shape | {"arguments": arguments}))
        return cls(
            buffers=saved["buffers"],
            inputs=[Address(**each) for each in saved["inputs"]],
            output=Address(**saved["output"]),
            modules={name: Module(**module) for name, module in saved["modules"].items()},
            launches=launches,
        )
