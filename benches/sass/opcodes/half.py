"""Pairs of f16 or bf16 in one register. Arithmetic is done in f64 and then rounded."""

import re
from functools import reduce

import numpy as np
from numpy import float16, float64, uint16, uint32

from ..machine import NUMBER, Machine
from ..program import Instruction
from .floating import RELATIONS
from .table import combine, compare, is_predicate, opcode

ONE = 0x3C00  # The bits of 1.0.
SWIZZLED = re.compile(r"(.*)\.H([01])_H([01])")


def is_bfloat(instruction: Instruction) -> bool:
    """Whether its pairs are of bf16."""
    return instruction.has("BF16") or instruction.has("BF16_V2")


def pair(machine: Machine, operand: str, bfloat: bool) -> np.ndarray:
    """A register's or a constant's two halves as rows, the low one first. `.H1_H1` takes the high one twice."""
    if swizzle := SWIZZLED.fullmatch(operand):
        return pair(machine, swizzle[1], bfloat)[[int(swizzle[3]), int(swizzle[2])]]
    if operand[0] == "-":
        return -pair(machine, operand[1:], bfloat)
    if operand[0] == "|":
        return np.abs(pair(machine, operand[1:-1], bfloat))
    bits = machine.u32(operand).view(uint16).reshape(-1, 2).T
    return ((bits.astype(uint32) << 16).view(np.float32) if bfloat else bits.view(float16)).astype(float64)


def sources(machine: Machine, instruction: Instruction) -> list[np.ndarray]:
    """The pairs that an instruction reads. An immediate is two operands, the high half first."""
    operands = (operand for operand in instruction.operands[1:] if not is_predicate(operand))
    dtype = np.float32 if is_bfloat(instruction) else float16
    return [
        np.array([machine.real(next(operands), dtype), machine.real(operand, dtype)], float64)
        if NUMBER.fullmatch(operand)
        else pair(machine, operand, is_bfloat(instruction))
        for operand in operands
    ]


def write(machine: Machine, instruction: Instruction, value: np.ndarray) -> None:
    """Rounds a pair into the result."""
    if is_bfloat(instruction):
        # Scaled so that the last place of a bf16 is 1, the nearest even integer is its rounding.
        place = np.exp2(np.maximum(np.frexp(value)[1] - 8, -133))
        low, high = (np.rint(value / place) * place).astype(np.float32).view(uint32) >> 16
    else:
        low, high = value.astype(float16).view(uint16).astype(uint32)
    machine.write(instruction.operands[0], high << 16 | low)


@opcode("HADD2", "F32 BF16_V2")
def add(machine: Machine, instruction: Instruction) -> None:
    """`x + y`. Under F32 the result is the low sum as a float, which is how ptxas widens a half."""
    x, y = sources(machine, instruction)
    if instruction.has("F32"):
        machine.write(instruction.operands[0], (x + y)[0].astype(np.float32))
    else:
        write(machine, instruction, x + y)


@opcode("HMUL2 HFMA2", "MMA BF16_V2")
def multiply(machine: Machine, instruction: Instruction) -> None:
    """`x * y` or `x * y + z`. ptxas also loads a constant as `-0 * 0 + z`, on an idle pipe."""
    x, y, *addend = sources(machine, instruction)
    write(machine, instruction, x * y + addend[0] if addend else x * y)


@opcode("HMNMX2 VHMNMX", "NAN BF16_V2")
def extreme(machine: Machine, instruction: Instruction) -> None:
    """The minimum of two or three pairs if the last operand is true, else the maximum."""
    values = sources(machine, instruction)
    least, most = (np.minimum, np.maximum) if instruction.has("NAN") else (np.fmin, np.fmax)
    is_minimum = machine.predicate(instruction.operands[-1])
    write(machine, instruction, np.where(is_minimum, reduce(least, values), reduce(most, values)))


@opcode("HSETP2", RELATIONS.removesuffix(" FTZ"))
def compare_to_predicates(machine: Machine, instruction: Instruction) -> None:
    """Compares the low halves into the first predicate, and the high ones into the second."""
    results = compare(instruction.modifiers[0], *sources(machine, instruction))
    other = machine.predicate(instruction.operands[-1])
    for predicate, result in zip(instruction.operands[:2], results, strict=True):
        machine.write_predicate(predicate, combine(instruction, result, other))


@opcode("HSET2", f"BF {RELATIONS.removesuffix(' FTZ')}")
def compare_to_register(machine: Machine, instruction: Instruction) -> None:
    """A comparison that gives each half all ones or zeros, or under BF 1.0 or 0.0."""
    relation = next(name for name in instruction.modifiers if name != "BF")
    results = compare(relation, *sources(machine, instruction))
    low, high = combine(instruction, results, machine.predicate(instruction.operands[-1])).astype(uint32)
    machine.write(instruction.operands[0], (high << 16 | low) * (ONE if instruction.has("BF") else 0xFFFF))


@opcode("F2FP", "F16 BF16 F32 PACK_AB")
def pack(machine: Machine, instruction: Instruction) -> None:
    """Two floats as a pair, the high one first."""
    high, low = (machine.real(operand) for operand in instruction.operands[1:])
    write(machine, instruction, np.array([low, high]))
