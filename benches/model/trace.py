"""Runs a launch in the SASS interpreter, and records what the model needs of it."""

import importlib
import re
from collections import Counter
from dataclasses import dataclass, field
from enum import Enum, auto
from unittest import mock

import numpy as np

from benches.sass import Entry
from benches.sass.execute import issue, run_to_end
from benches.sass.machine import WARP, Machine
from benches.sass.memory import GLOBAL_BASE, Memory
from benches.sass.opcodes import access, matrix
from benches.sass.program import Instruction
from benches.suite import Launch

from .banks import distinct, row_wavefronts, wavefronts
from .h100 import SECTOR_BYTES


class Kind(Enum):
    """What a global access does."""

    LOAD = auto()
    STORE = auto()
    ATOMIC = auto()


GLOBAL_OPCODES = {
    "LDG": Kind.LOAD,
    "LD": Kind.LOAD,
    "STG": Kind.STORE,
    "ST": Kind.STORE,
    "REDG": Kind.ATOMIC,
    "ATOMG": Kind.ATOMIC,
}
MEMORY_OPCODES = {*GLOBAL_OPCODES, "LDS", "STS", "ATOMS", "LDL", "STL", "ATOM", "RED"}


@dataclass(frozen=True)
class Access:
    """One global instruction of all warps: pairs of a warp and a sector that it touches, sorted by warp."""

    kind: Kind
    warps: np.ndarray
    sectors: np.ndarray


class Wait:
    """An instruction reads the result of a load in flight, so each warp waits for all of its own."""


@dataclass
class Trace:
    """What a launch did. An instruction counts once for each warp that issues it."""

    memory: Memory
    opcodes: Counter[str] = field(default_factory=Counter)
    wavefronts: float = 0
    events: list[Access | Wait] = field(default_factory=list)
    loading: set[int] = field(default_factory=set)  # The registers that loads in flight will write.

    def issue(self, machine: Machine, instruction: Instruction, active: np.ndarray) -> None:
        """Records an instruction, and has the interpreter issue it."""
        has_result = not instruction.opcode.startswith(("ST", "RED"))
        sources = " ".join(instruction.operands[has_result:])
        needs_load = self.loading & {int(number) for number in re.findall(r"\bR(\d+)", sources)}
        if needs_load or instruction.opcode == "DEPBAR":
            self.events.append(Wait())
            self.loading.clear()
        machine.mask = active & machine.predicate(instruction.guard)
        if instruction.opcode in MEMORY_OPCODES and machine.mask.any():
            self.record_access(machine, instruction)
        if instruction.opcode in ("LDSM", "LDGSTS") and machine.mask.any():
            self.record_staging(machine, instruction)
        before = machine.counts.instructions
        issue(machine, instruction, active)
        self.opcodes[instruction.opcode] += machine.counts.instructions - before

    def record_access(self, machine: Machine, instruction: Instruction) -> None:
        """Records a load, store or atomic of the threads in the machine's mask."""
        dtype, words = access.shape(instruction)
        kind = GLOBAL_OPCODES.get(instruction.opcode)
        addresses = by_warp(machine, instruction, GLOBAL_BASE if kind else 0)
        self.wavefronts += wavefronts(addresses, dtype.itemsize * words, is_global=kind is not None)
        if kind:
            self.record_sectors(kind, addresses)
        if kind is Kind.LOAD:
            first = int(instruction.operands[0][1:])
            self.loading.update(range(first, first + words))

    def record_staging(self, machine: Machine, instruction: Instruction) -> None:
        """Records an `ldmatrix`, or an asynchronous copy, which passes through L1 once."""
        if instruction.opcode == "LDSM":
            self.wavefronts += row_wavefronts(by_warp(machine, instruction, 0)[:, : 8 * matrix.tile_count(instruction)])
            return
        store, load, predicate = matrix.copy_halves(instruction)
        self.wavefronts += wavefronts(by_warp(machine, store, 0), 4 * access.shape(store)[1], is_global=False)
        machine.mask = machine.mask & machine.predicate(predicate)
        self.record_sectors(Kind.LOAD, by_warp(machine, load, GLOBAL_BASE))

    def record_sectors(self, kind: Kind, addresses: np.ndarray) -> None:
        """Records what each warp touches in global memory."""
        sectors = distinct(addresses // SECTOR_BYTES)
        warps, lanes = np.nonzero(sectors >= 0)
        self.events.append(Access(kind, warps, sectors[warps, lanes]))


def by_warp(machine: Machine, instruction: Instruction, base: int) -> np.ndarray:
    """Each active thread's address less `base`, and -1 for the others, with a row for each warp."""
    threads = np.full(machine.size, -1, np.int64)
    threads[machine.mask] = access.address(machine, instruction) - base
    return threads.reshape(-1, WARP)


def record(entry: Entry, launch: Launch) -> Trace:
    """Runs a launch, with all warps in step."""
    grid, block = (*launch.grid, 1, 1)[:3], (*launch.block, 1, 1)[:3]
    trace = Trace(Memory(entry, grid, block, launch.arguments, {}))
    scheduler = importlib.import_module(run_to_end.__module__)  # In `sass`, a function hides this module's name.
    with mock.patch.object(scheduler, "issue", trace.issue), np.errstate(all="ignore"):
        run_to_end(Machine(trace.memory, grid, block), entry, staggered=False)
    return trace
