//! Turns a launch's totals into time.

use std::time::Duration;

use kopt_target::{Gpu, SECTOR_BYTES};

use super::cost::{Busy, Unit};
use super::{Bound, Estimate, Occupancy};

/// Sums over all blocks.
#[derive(Default)]
pub struct Totals {
    pub l2_sectors: u64,
    pub dram_sectors: u64,
    pub partial_stores: u64,
    pub atomic_updates: u64,
    pub most_updates_in_a_line: u64,
    busy: Busy,
    /// The cycles of blocks that never queue, and of the longest of them.
    lives: u64,
    longest_life: u64,
    /// The cycles of blocks that queue in each phase behind the others on their multiprocessor.
    queued_lives: f64,
}

fn largest(cycles: &[f64]) -> f64 {
    cycles.iter().copied().fold(0.0, f64::max)
}

impl Totals {
    /// A barrier keeps one phase's work from hiding the latency of another. A multiprocessor's blocks start together,
    /// and are taken to stay in step, so they do not hide it for each other either.
    pub fn add_phase(&mut self, occupancy: &Occupancy, cycles: u64, busy: Busy) {
        self.queued_lives += (largest(&busy) * occupancy.resident as f64).max(cycles as f64);
        self.busy.iter_mut().zip(busy).for_each(|(total, more)| *total += more);
    }

    pub fn add_block(&mut self, cycles: u64) {
        self.lives += cycles;
        self.longest_life = self.longest_life.max(cycles);
    }

    pub fn estimate(&self, gpu: &Gpu, occupancy: &Occupancy) -> Estimate {
        let Gpu { memory, startup, .. } = gpu;
        let (blocks, share) = (occupancy.blocks as f64, occupancy.share as f64);
        let multiprocessors = f64::from(occupancy.multiprocessors);
        let idle = f64::from(startup.block_idle + startup.warp_idle * occupancy.warps);
        let in_waves = |lives: f64| (idle + lives / blocks) * share / occupancy.resident as f64;
        let bytes = |sectors: u64| (sectors * SECTOR_BYTES) as f64 / multiprocessors;
        let updating = |sectors: u64| sectors as f64 * memory.update_cycles / multiprocessors;
        // A launch on part of the GPU stands for one that fills it, whose other parts update the same lines.
        let parts = (f64::from(gpu.multiprocessors) / multiprocessors).max(1.0);
        let contention = self.most_updates_in_a_line as f64 * memory.same_line_atomic_cycles * parts;

        let latency = in_waves(self.lives as f64).max(idle + self.longest_life as f64);
        let dram = bytes(self.dram_sectors) / memory.dram_bytes_per_cycle;
        let bounds = [
            (Bound::Issue, largest(&self.busy[..Unit::L1 as usize]) * share / blocks),
            (Bound::Latency, latency),
            (Bound::Launch, share * f64::from(startup.block_interval)),
            (Bound::L1, self.busy[Unit::L1 as usize] * share / blocks),
            (Bound::L2, (bytes(self.l2_sectors) / memory.l2_bytes_per_cycle).max(updating(self.partial_stores))),
            (Bound::Dram, dram),
            (Bound::Atomic, updating(self.atomic_updates).max(contention)),
        ];
        let larger = |a: (Bound, f64), b: (Bound, f64)| if b.1 > a.1 { b } else { a };
        let (bound, cycles) = bounds.into_iter().fold(bounds[0], larger);
        // Latency grows as DRAM gets busy, so where the two are close, the time is well above both.
        let cycles = largest(&[cycles, latency.hypot(dram), in_waves(self.queued_lives)]);

        let duration = |microseconds: f64| Duration::from_nanos((microseconds * 1e3).round() as u64);
        let overhead = duration(startup.launch_microseconds);
        Estimate {
            time: overhead + duration(cycles / gpu.megahertz),
            bound,
            bounds: bounds.map(|(bound, cycles)| (bound, duration(cycles / gpu.megahertz))).into(),
            overhead,
            gpu: gpu.name,
            multiprocessors: occupancy.multiprocessors,
        }
    }
}
