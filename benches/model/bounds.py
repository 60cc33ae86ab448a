"""The cycles that each resource needs for a launch. The largest is the launch's time."""

from collections.abc import Collection
from dataclasses import dataclass
from math import hypot, prod

from benches import sass
from benches.compare import Buffers
from benches.sass.machine import WARP
from benches.sass.memory import round_up
from benches.suite import Launch

from . import h100
from .caches import Occupancy, Traffic
from .trace import Trace, record


@dataclass(frozen=True)
class Time:
    """A launch's cycles by bound. `limit` is the cycles to move each byte once, or for the f32 arithmetic alone."""

    bounds: dict[str, float]
    limit: float

    @property
    def bound(self) -> str:
        """The bound that decides."""
        return max(self.bounds, key=self.bounds.__getitem__)

    @property
    def cycles(self) -> float:
        """The modelled time."""
        return self.bounds[self.bound]


def occupancy_of(entry: sass.Entry, launch: Launch) -> Occupancy:
    """How a launch fits on a multiprocessor."""
    warps = -(-prod(launch.block) // WARP)
    shared = entry.shared_bytes + h100.RESERVED_SHARED_BYTES
    warps_by_registers = h100.REGISTERS_PER_LANE // round_up(entry.registers, h100.REGISTER_GRANULE) * h100.SCHEDULERS
    resident = min(h100.MAX_BLOCKS, min(h100.MAX_WARPS, warps_by_registers) // warps, h100.SHARED_BYTES // shared)
    if not resident:
        raise sass.Fault(f"a GPU refuses {launch.block} at {entry.registers} registers and {shared} shared bytes")
    return Occupancy(prod(launch.grid), warps, resident, h100.L1_BYTES - resident * shared)


def issue_cycles(trace: Trace) -> float:
    """The cycles of the schedulers, or of the busiest pipe."""
    pipes = (cycles * sum(trace.opcodes[name] for name in names) for names, cycles in h100.PIPES.items())
    return max(trace.opcodes.total() / h100.SCHEDULERS, *pipes)


def latency_cycles(trace: Trace, traffic: Traffic, occupancy: Occupancy) -> float:
    """The life of a block that never queues for a resource, times the waves of blocks."""
    running = h100.BARRIER * trace.opcodes["BAR"] + h100.INSTRUCTION * trace.opcodes.total()
    idle = h100.BLOCK_IDLE + h100.WARP_IDLE * occupancy.warps
    life = idle + float(traffic.waited.mean()) + running / (occupancy.blocks * occupancy.warps)
    return life * max(1, occupancy.blocks / occupancy.resident)


def model(entry: sass.Entry, launch: Launch, in_l2: Collection[int] = ()) -> tuple[Time, Buffers]:
    """The time of one multiprocessor's share of a launch, and the buffers after it."""
    occupancy = occupancy_of(entry, launch)
    trace = record(entry, launch)
    traffic = Traffic(trace, occupancy, in_l2)
    latency, dram = latency_cycles(trace, traffic, occupancy), traffic.dram_bytes / h100.DRAM_BYTES_PER_CYCLE
    contended = max(traffic.atomics.values(), default=0)
    bounds = {
        "issue": issue_cycles(trace),
        "tensor": h100.MMA * trace.opcodes["HMMA"],
        "l1": trace.wavefronts + trace.opcodes["SHFL"],
        "l2": traffic.l2_bytes / h100.L2_BYTES_PER_CYCLE,
        "launch": occupancy.blocks * h100.BLOCK_INTERVAL,
        "atomic": max(h100.SAME_SECTOR_ATOMIC * contended, h100.ATOMIC * traffic.atomics.total()),
        # Latency grows as DRAM gets busy, so these two make one bound, named after the larger.
        "dram" if dram > latency else "latency": hypot(latency, dram),
    }
    arithmetic = h100.PIPES[h100.FLOAT_OPCODES] * sum(trace.opcodes[name] for name in h100.FLOAT_OPCODES)
    limit = max(traffic.compulsory_bytes / h100.DRAM_BYTES_PER_CYCLE, arithmetic)
    return Time(bounds, limit), trace.memory.buffers
