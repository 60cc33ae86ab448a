"""The model's constants. A rate is one multiprocessor's share, and a time is in its cycles."""

from benches.gpu.timing.case import MULTIPROCESSORS

GIGACYCLES = MULTIPROCESSORS * 1.98  # In a second, over all multiprocessors.

SECTOR_BYTES = 32
DRAM_BYTES_PER_CYCLE = 3100 / GIGACYCLES
L2_BYTES_PER_CYCLE = 5500 / GIGACYCLES
L2_BYTES = 200 * 1024
L1_BYTES = 256 * 1024  # With shared memory.
L1_LATENCY, L2_LATENCY, DRAM_LATENCY = 34, 265, 657

SCHEDULERS = 4
MAX_BLOCKS, MAX_WARPS = 32, 64
REGISTERS_PER_LANE = 512  # For each scheduler.
REGISTER_GRANULE = 8
SHARED_BYTES = 228 * 1024
RESERVED_SHARED_BYTES = 1024  # For each block.

BLOCK_IDLE = 430  # A block's slot is empty for this long,
WARP_IDLE = 14  # and for this long more for each of its warps.
BLOCK_INTERVAL = 158  # Between the starts of two blocks.
BARRIER = 130
INSTRUCTION = 2  # Between two instructions of one warp.
ATOMIC = 4  # For each sector.
SAME_SECTOR_ATOMIC = MULTIPROCESSORS  # One a cycle, which all multiprocessors share.
MMA = 1  # A product of 16 by 8 by 16 holds the tensor cores for this long.

FLOAT_OPCODES = ("FFMA", "FMUL", "FADD")
# The opcodes that share a pipe, and the cycles for which a warp's instruction holds it.
PIPES = {
    FLOAT_OPCODES: 0.25,
    ("IMAD", "HFMA2", "VIADD"): 0.5,
    ("MUFU", "F2I", "I2F", "F2F", "FRND", "POPC", "FLO"): 2.0,
    ("IADD3", "LOP3", "SHF", "LEA", "ISETP", "FSETP", "SEL", "FSEL", "FMNMX", "IMNMX", "VIMNMX", "PRMT"): 0.5,
}
