"""Replays a trace's global accesses through L1 and one multiprocessor's share of L2."""

from collections import Counter, OrderedDict
from collections.abc import Collection, Hashable
from dataclasses import dataclass

import numpy as np

from benches.sass.memory import Memory

from . import h100
from .trace import Kind, Trace, Wait

MAX_TABLE_BYTES = 16384

# Where a sector is before a block reads it: in DRAM; in L2, where other multiprocessors keep it; or in a small table,
# which is in L2 too, and which the blocks share in L1.
IN_DRAM, IN_L2, IN_TABLE = range(3)


@dataclass(frozen=True)
class Occupancy:
    """The blocks of a launch, the warps of each, the blocks that run at once, and the L1 that they leave."""

    blocks: int
    warps: int
    resident: int
    l1_bytes: int


class Cache:
    """A fully associative cache of sectors, which evicts the least recently used."""

    def __init__(self, size: int) -> None:
        self.capacity = size // h100.SECTOR_BYTES
        self.keys: OrderedDict[Hashable, None] = OrderedDict()

    def touch(self, key: Hashable) -> bool:
        """Whether it held the sector. It does now."""
        if key in self.keys:
            self.keys.move_to_end(key)
            return True
        self.keys[key] = None
        if len(self.keys) > self.capacity:
            self.keys.popitem(last=False)
        return False


def homes(memory: Memory, in_l2: Collection[int]) -> list[int]:
    """Where each sector starts."""
    home = np.full(memory.ends.max() // h100.SECTOR_BYTES + 1, IN_DRAM, np.int8)
    for buffer, (start, end) in enumerate(zip(memory.starts, memory.ends, strict=True)):
        place = IN_TABLE if end - start <= MAX_TABLE_BYTES else IN_L2 if buffer in in_l2 else IN_DRAM
        home[start // h100.SECTOR_BYTES : end // h100.SECTOR_BYTES + 1] = place
    return home.tolist()


class Traffic:
    """What a launch asks of the memory system. Blocks share L2, and not L1.

    `in_l2` has the buffers, counted from 0, that the other multiprocessors keep in L2.
    """

    def __init__(self, trace: Trace, occupancy: Occupancy, in_l2: Collection[int]) -> None:
        self.homes = homes(trace.memory, in_l2)
        self.l1, self.l2 = Cache(occupancy.l1_bytes), Cache(h100.L2_BYTES)
        self.l2_requests = self.dram_reads = 0
        self.read: set[int] = set()
        self.written: set[int] = set()
        self.atomics: Counter[int] = Counter()
        self.waited = np.zeros(occupancy.blocks * occupancy.warps)  # Cycles, by warp.
        for first in range(0, occupancy.blocks, occupancy.resident):
            self.replay(trace, range(first, min(first + occupancy.resident, occupancy.blocks)), occupancy.warps)

    def replay(self, trace: Trace, wave: range, block_warps: int) -> None:
        """Makes the accesses of blocks that run at once."""
        low, high = wave.start * block_warps, wave.stop * block_warps
        slowest = [0] * (high - low)  # The latency of each warp's loads in flight.
        for event in trace.events:
            if isinstance(event, Wait):
                self.waited[low:high] += slowest
                slowest = [0] * (high - low)
                continue
            part = slice(*np.searchsorted(event.warps, (low, high)))
            sectors = event.sectors[part].tolist()
            if event.kind is Kind.ATOMIC:
                self.atomics.update(sectors)
            elif event.kind is Kind.STORE:
                for sector in sectors:
                    self.store(sector)
            else:
                for warp, sector in zip(event.warps[part].tolist(), sectors, strict=True):
                    slowest[warp - low] = max(slowest[warp - low], self.load(warp // block_warps, sector))

    def store(self, sector: int) -> None:
        """Writes through to L2."""
        self.l2_requests += 1
        self.l2.touch(sector)
        self.written.add(sector)

    def load(self, block: int, sector: int) -> int:
        """Reads a sector, and gives the latency."""
        home = self.homes[sector]
        if home == IN_DRAM and sector not in self.written:
            self.read.add(sector)
        if self.l1.touch(sector if home == IN_TABLE else (block, sector)):
            return h100.L1_LATENCY
        self.l2_requests += 1
        if home != IN_DRAM or self.l2.touch(sector):
            return h100.L2_LATENCY
        self.dram_reads += 1
        return h100.DRAM_LATENCY

    @property
    def l2_bytes(self) -> int:
        """What moves between L1 and L2."""
        return h100.SECTOR_BYTES * self.l2_requests

    @property
    def dram_bytes(self) -> int:
        """What moves between L2 and DRAM. A sector is written back once."""
        return h100.SECTOR_BYTES * (self.dram_reads + len(self.written))

    @property
    def compulsory_bytes(self) -> int:
        """The same, with caches that never evict."""
        return h100.SECTOR_BYTES * (len(self.read) + len(self.written))
