//! The target: what every NVIDIA GPU has in common, how each [`Chip`] differs, and how fast a [`Gpu`] is.
//!
//! The compiler and the runtime both read it, so it depends on neither MLIR nor LLVM.

mod chip;
mod chips;
mod gpu;
pub mod printf;

pub use chip::{Chip, Feature, Throughput};
pub use gpu::{Capacity, Gpu, Latencies, MemorySystem, Pipes, Startup};

/// The threads of a warp, and so the lanes of a gang.
pub const WARP_SIZE: u32 = 32;

/// The most threads in a block.
pub const MAX_BLOCK_THREADS: u32 = 1024;

/// The largest block, by axis.
pub const MAX_BLOCK: [u32; 3] = [1024, 1024, 64];

/// The largest grid, by axis.
pub const MAX_GRID: [u32; 3] = [i32::MAX as u32, 65535, 65535];

/// The widest load or store of one thread.
pub const MAX_ACCESS_BYTES: u64 = 16;

/// The unit in which global memory is fetched.
pub const SECTOR_BYTES: u64 = 32;

/// A line of the L1 cache.
pub const CACHE_LINE_BYTES: u64 = 128;

/// The shared memory that a kernel may declare. More must be dynamic.
pub const MAX_STATIC_SHARED_BYTES: u64 = 48 << 10;

/// The private memory of one thread.
pub const MAX_PRIVATE_BYTES: u64 = 512 << 10;

/// The constant bank of one module.
pub const MAX_BANK_BYTES: u64 = 64 << 10;

/// The parameters of a kernel that every driver and PTX version takes.
pub const PORTABLE_PARAMETER_BYTES: u64 = 4096;

/// The parameters of a kernel from PTX 8.1 on.
pub const MAX_PARAMETER_BYTES: u64 = 32764;
