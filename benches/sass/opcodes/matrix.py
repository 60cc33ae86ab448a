"""The tensor cores' products of f16, and the loads and copies that feed them. A copy lands at once."""

import numpy as np
from numpy import float16, float32, float64, uint16, uint32

from ..errors import Fault
from ..machine import WARP, Machine, following
from ..memory import require_aligned
from ..program import Instruction
from .access import HINTS, address, locate_global, shape
from .table import is_predicate, opcode

ROW_BYTES = 16


def require_whole_warps(machine: Machine) -> None:
    """Faults unless each warp is here with all of its lanes, or with none."""
    warps = machine.mask.reshape(-1, WARP)
    if (warps.any(1) != warps.all(1)).any():
        raise Fault("part of a warp runs a matrix instruction")


def tiles(machine: Machine, first: str, count: int) -> list[np.ndarray]:
    """Each register as one tile of 8 by 8 halves for each warp."""
    return [
        machine.u32(following(first, word)).view(float16).reshape(-1, 8, 8).astype(float64) for word in range(count)
    ]


@opcode("HMMA", "16816 F32")
def multiply(machine: Machine, instruction: Instruction) -> None:
    """`d = a * b + c`, where `a` is 16 by 16. The sum is taken in f64."""
    require_whole_warps(machine)
    result, left, right, addend = instruction.operands
    a, b = tiles(machine, left, 4), tiles(machine, right, 2)
    sums = [machine.real(following(addend, word)) for word in range(4)]
    for half in range(2):
        product = (a[half] @ b[0].mT + a[half + 2] @ b[1].mT).reshape(-1, 2)
        for word in (2 * half, 2 * half + 1):
            machine.write(following(result, word), (product[:, word % 2] + sums[word]).astype(float32))


def tile_count(instruction: Instruction) -> int:
    """The registers that an LDSM fills."""
    return 4 if instruction.has("4") else 2 if instruction.has("2") else 1


@opcode("LDSM", "16 M88 MT88 2 4")
def load_tiles(machine: Machine, instruction: Instruction) -> None:
    """`ldmatrix`: lane 8t + r has the address of row r of tile t."""
    require_whole_warps(machine)
    count, blocks = tile_count(instruction), machine.block[machine.mask]
    rows, blocks = (it.reshape(-1, 4, 8)[:, :count] for it in (address(machine, instruction), blocks))
    require_aligned(rows, ROW_BYTES)
    starts = machine.memory.locate_shared(rows, ROW_BYTES, blocks) // 2
    halves = machine.memory.bytes.view(uint16)[starts[..., None] + np.arange(8)]
    words = np.ascontiguousarray(halves.mT if instruction.has("MT88") else halves).view(uint32)
    for tile in range(count):
        spread = np.zeros(machine.size, uint32)
        spread[machine.mask] = words[:, tile].ravel()
        machine.write(following(instruction.operands[0], tile), spread)


def copy_halves(instruction: Instruction) -> tuple[Instruction, Instruction, str]:
    """An LDGSTS as the store and the load that it stands for, and the predicate under which it reads."""
    target, source, *rest = instruction.operands
    widths = tuple(name for name in instruction.modifiers if name in ("64", "128"))
    store = Instruction(instruction.address, instruction.text, instruction.guard, "STS", widths, (target,))
    load = Instruction(instruction.address, instruction.text, instruction.guard, "LDG", ("E", *widths), (source,))
    return store, load, next(filter(is_predicate, rest), "PT")


@opcode("LDGSTS", f"BYPASS 64 128 {HINTS}")
def copy(machine: Machine, instruction: Instruction) -> None:
    """`cp.async`, which writes zeros where its predicate is false."""
    store, load, predicate = copy_halves(instruction)
    size, threads = 4 * shape(store)[1], machine.thread[machine.mask]
    targets, reads = address(machine, store), machine.predicate(predicate)[machine.mask]
    sources = address(machine, load)[reads]
    require_aligned(np.concatenate([targets, sources]), size)
    copied = np.zeros((len(threads), size), np.uint8)
    copied[reads] = machine.memory.bytes[
        locate_global(machine, sources, size, threads[reads])[:, None] + np.arange(size)
    ]
    positions = machine.memory.locate_shared(targets, size, machine.block[threads])
    machine.memory.bytes[positions[:, None] + np.arange(size)] = copied
