"""Runs kopt's PTX of a program and the producer's own, checks both against NumPy, and counts their instructions."""

import json
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum
from pathlib import Path

import numpy as np

from benches import sass, toolchain
from benches.compare import Buffers, WrongResult, difference
from benches.sass.memory import POISON, round_up
from benches.suite import Launch
from benches.toolchain import ProcessError, ToolError

from .manifest import Address, KernelLaunch, Manifest, Module, Number
from .programs import Program

NUMBERS: dict[str, Callable[..., sass.Argument]] = {"i32": int, "i64": np.int64, "f32": float}

# Runs a launch, and gives the instructions that it executes and the buffers after it.
Machine = Callable[[KernelLaunch, Launch], tuple[int, Buffers]]


class NotRun(Exception):
    """The code may be right, but the machine lacks an instruction of it."""


class Status(Enum):
    """How far one compiler's code of a program gets."""

    REFUSED = "refused"
    NOT_RUN = "compiled, not run"
    WRONG = "wrong"
    RIGHT = "right"


@dataclass(frozen=True)
class Outcome:
    """A status, the instructions executed where they are known, and why any of that falls short."""

    status: Status
    ptx_instructions: int | None = None
    machine_instructions: int | None = None
    note: str = ""


class Memory:
    """The buffers of one run of a program. What the inputs do not cover starts as NaN."""

    def __init__(self, manifest: Manifest, inputs: list[np.ndarray]) -> None:
        self.buffers = {name: np.full(size, POISON, np.uint8) for name, size in manifest.buffers.items()}
        for address, values in zip(manifest.inputs, inputs, strict=True):
            self.view(address, values.dtype, values.size)[:] = values.ravel()

    def view(self, address: Address, dtype: np.dtype, count: int) -> np.ndarray:
        """The elements that start at an address."""
        return self.buffers[address.buffer][address.offset :][: count * dtype.itemsize].view(dtype)

    def bind(self, launch: KernelLaunch) -> Launch:
        """A launch on views of this memory. A buffer's lowest argument holds it, and the others point into that."""
        addresses = [(position, at) for position, at in enumerate(launch.arguments) if isinstance(at, Address)]
        lowest = {at.buffer: (position, at) for position, at in sorted(addresses, key=lambda pair: -pair[1].offset)}
        arguments: list[sass.Argument] = []
        for position, argument in enumerate(launch.arguments):
            if isinstance(argument, Number):
                arguments.append(NUMBERS[argument.type](argument.value))
                continue
            holder, start = lowest[argument.buffer]
            if holder == position:
                arguments.append(self.buffers[start.buffer][start.offset :])
            else:
                arguments.append(sass.Pointer(holder, argument.offset - start.offset))
        return Launch(arguments, launch.grid, launch.block)


@dataclass(frozen=True)
class Comparison:
    """One program from one producer, whose files are in `folder`."""

    kopt: Path
    program: Program
    folder: Path
    manifest: Manifest

    def theirs(self) -> Outcome:
        """The outcome of the producer's own PTX."""
        return self.judge({name: self.folder / module.ptx for name, module in self.manifest.modules.items()})

    def ours(self, *, with_flags: bool) -> Outcome:
        """The outcome of kopt's general entries. Their PTX stays in the folder, as `MODULE.kopt.ptx`."""
        files = {name: self.folder / f"{name}.kopt.ptx" for name in self.manifest.modules}
        for name, module in self.manifest.modules.items():
            files[name].unlink(missing_ok=True)
            flags = [f"--chip={module.chip}", *(module.flags if with_flags else [])]
            done = toolchain.attempt(self.kopt, *module.sources, *flags, "-o", files[name].name, folder=self.folder)
            if done.status:
                return Outcome(Status.REFUSED, note=done.first_error())
        return self.judge(files)

    def judge(self, files: dict[str, Path]) -> Outcome:
        """Assembles each module's PTX, then runs the program as PTX and as machine code."""
        try:
            entries = {name: assemble(files[name], module) for name, module in self.manifest.modules.items()}
        except ToolError as error:
            return Outcome(Status.REFUSED, note=str(error))
        ptx_instructions = None
        try:
            ptx_instructions = self.run(lambda launch, bound: self.simulate(files[launch.module], launch, bound))
            machine_instructions = self.run(lambda launch, bound: interpret(entries[launch.module], launch, bound))
        except NotRun as error:
            status = Status.NOT_RUN if ptx_instructions is None else Status.RIGHT
            return Outcome(status, ptx_instructions, note=str(error))
        except WrongResult as error:
            return Outcome(Status.WRONG, note=f"as {'PTX' if ptx_instructions is None else 'machine code'}: {error}")
        return Outcome(Status.RIGHT, ptx_instructions, machine_instructions)

    def run(self, machine: Machine) -> int:
        """The instructions of all launches. They must give NumPy's output, and leave the inputs as they are."""
        inputs, expected = self.program.inputs(), self.program.expected().ravel()
        memory, total = Memory(self.manifest, inputs), 0
        for launch in self.manifest.launches:
            bound = memory.bind(launch)
            instructions, results = machine(launch, bound)
            total += instructions
            for position, view in bound.buffers().items():
                view[:] = results[position]
        found = memory.view(self.manifest.output, self.program.dtype, expected.size)
        fast_math = any("--fp=fast" in module.flags for module in self.manifest.modules.values())
        if wrong := difference(found, expected, self.program.tolerance(fast_math=fast_math)):
            raise WrongResult(f"output{wrong}")
        for position, (address, values) in enumerate(zip(self.manifest.inputs, inputs, strict=True)):
            if not np.array_equal(memory.view(address, values.dtype, values.size), values.ravel()):
                raise WrongResult(f"input {position} changes")
        return total

    def simulate(self, ptx: Path, launch: KernelLaunch, bound: Launch) -> tuple[int, Buffers]:
        """Runs a launch on the PTX simulator, and again to count, since counting hides a missing warp barrier."""
        with tempfile.NamedTemporaryFile("r") as stats:
            flags = ["--on=sim", f"--kernel={launch.kernel}", f"--shared={launch.shared_bytes}"]
            try:
                buffers = toolchain.launch(self.kopt, [ptx, *flags], bound)
                toolchain.launch(self.kopt, [ptx, *flags, f"--stats={stats.name}"], bound)
            except ProcessError as error:
                cause = error.finished.cause()
                if "the simulator lacks" in cause:
                    raise NotRun(cause.partition(" [PTX line")[0]) from error
                raise WrongResult(cause) from error
            return json.loads(Path(stats.name).read_text())["warp_instructions"], buffers


def assemble(ptx: Path, module: Module) -> dict[str, sass.Entry]:
    """The machine code for sm_90, which is all that the interpreter reads. PTX for older chips runs there too."""
    chip = module.chip if module.chip.startswith(toolchain.CHIP) else toolchain.CHIP
    return toolchain.assemble(ptx.read_text(), chip)


def interpret(entries: dict[str, sass.Entry], launch: KernelLaunch, bound: Launch) -> tuple[int, Buffers]:
    """Runs a launch on the SASS interpreter. Dynamic shared memory follows the entry's own."""
    entry = entries[launch.kernel]
    entry = replace(entry, shared_bytes=round_up(entry.shared_bytes, 16) + launch.shared_bytes)
    try:
        counts, buffers = sass.execute(entry, bound.grid, bound.block, bound.arguments, staggered=False)
    except sass.Unsupported as error:
        raise NotRun(f"the SASS interpreter stops: {str(error).partition(', in `')[0]}") from error
    except sass.Fault as error:
        raise WrongResult(str(error)) from error
    return counts.instructions, buffers
