//! A GPU product's sizes, rates and latencies, for models of time.
//!
//! kopt has measured none of them. benches/model/README.md says which are published, fitted or assumed.

/// One product. Times are in a multiprocessor's clock cycles, and rates are for each cycle.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Gpu {
    /// The product's name.
    pub name: &'static str,
    /// Its multiprocessors.
    pub multiprocessors: u32,
    /// Their clock.
    pub megahertz: f64,
    /// What one multiprocessor holds at once.
    pub capacity: Capacity,
    /// The rates of one multiprocessor's pipes.
    pub pipes: Pipes,
    /// The caches and DRAM.
    pub memory: MemorySystem,
    /// What a warp waits for.
    pub latency: Latencies,
    /// What it costs to start work.
    pub startup: Startup,
}

/// What one multiprocessor holds at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Capacity {
    /// Blocks.
    pub blocks: u32,
    /// Warps.
    pub warps: u32,
    /// The shared memory of all its blocks.
    pub shared_bytes: u64,
    /// The shared memory that each block takes beyond its own.
    pub reserved_shared_bytes: u64,
    /// L1 and shared memory together.
    pub l1_bytes: u64,
}

/// The warp instructions that one multiprocessor starts in a cycle.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Pipes {
    /// Of any kind.
    pub issue: f64,
    /// Sums, products and `fma`s of `f32` and narrower floats.
    pub float: f64,
    /// The same of `f64`.
    pub double: f64,
    /// Integer products.
    pub multiply: f64,
    /// Integer sums, logic, shifts, comparisons and selections.
    pub logic: f64,
    /// Approximate functions, conversions and bit counts.
    pub special: f64,
    /// Not instructions, but the tensor cores' multiply-adds of 16-bit elements.
    pub tensor_products: f64,
    /// The same of `f64`.
    pub double_tensor_products: f64,
}

/// One multiprocessor's share of the caches and DRAM.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct MemorySystem {
    /// The size of its share of L2.
    pub l2_bytes: u64,
    /// Its share of L2's bandwidth.
    pub l2_bytes_per_cycle: f64,
    /// Its share of DRAM's bandwidth.
    pub dram_bytes_per_cycle: f64,
    /// The cycles that its share of L2 takes to update a sector: for an atomic, or a store to part of the sector.
    pub update_cycles: f64,
    /// The cycles between two atomic updates in one line, from any multiprocessors.
    pub same_line_atomic_cycles: f64,
}

/// The cycles that a warp waits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Latencies {
    /// Between two independent instructions.
    pub issue: u32,
    /// For the result of arithmetic.
    pub arithmetic: u32,
    /// For a load from L1 or shared memory.
    pub l1: u32,
    /// For a load from L2.
    pub l2: u32,
    /// For a load from DRAM.
    pub dram: u32,
    /// At a block's barrier, once its last warp has arrived.
    pub barrier: u32,
}

/// What it costs to start a launch and its blocks.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Startup {
    /// The time of a launch that does nothing.
    pub launch_microseconds: f64,
    /// The cycles between the starts of two blocks on one multiprocessor.
    pub block_interval: u32,
    /// The cycles for which a block's slot is empty before the next block runs.
    pub block_idle: u32,
    /// What each warp of the block adds to that.
    pub warp_idle: u32,
}

impl Gpu {
    /// An H100 SXM.
    pub const H100: Self = {
        let (multiprocessors, megahertz) = (132, 1980.0);
        let gigacycles = multiprocessors as f64 * megahertz / 1e3;
        Self {
            name: "H100 SXM",
            multiprocessors,
            megahertz,
            capacity: Capacity {
                blocks: 32,
                warps: 64,
                shared_bytes: 228 << 10,
                reserved_shared_bytes: 1 << 10,
                l1_bytes: 256 << 10,
            },
            pipes: Pipes {
                issue: 4.0,
                float: 4.0,
                double: 2.0,
                multiply: 2.0,
                logic: 2.0,
                special: 0.5,
                tensor_products: 2048.0,
                double_tensor_products: 128.0,
            },
            memory: MemorySystem {
                l2_bytes: 200 << 10,
                l2_bytes_per_cycle: 5500.0 / gigacycles,
                dram_bytes_per_cycle: 3100.0 / gigacycles,
                update_cycles: 4.0,
                same_line_atomic_cycles: 6.0,
            },
            latency: Latencies { issue: 2, arithmetic: 4, l1: 34, l2: 265, dram: 657, barrier: 130 },
            startup: Startup { launch_microseconds: 2.5, block_interval: 158, block_idle: 430, warp_idle: 14 },
        }
    };

    /// How many blocks of this many warps and this much shared memory a multiprocessor holds, if it has the registers.
    pub fn resident_blocks(&self, warps: u32, shared_bytes: u64) -> u32 {
        let Capacity { blocks, warps: max_warps, shared_bytes: max_shared, reserved_shared_bytes, .. } = self.capacity;
        let by_shared = max_shared / shared_bytes.saturating_add(reserved_shared_bytes);
        blocks.min(max_warps / warps.max(1)).min(by_shared as u32)
    }
}
