//! The numbers that choosing an entry rests on. The host code that kopt writes for MLIR uses the same.

/// The largest block of every NVIDIA GPU, by axis. The first is also the most threads in all.
pub const LARGEST_BLOCK: [u64; 3] = [1024, 1024, 64];

/// The largest grid of every NVIDIA GPU, by axis.
pub const LARGEST_GRID: [u64; 3] = [i32::MAX as u64, 65535, 65535];

/// The threads of a warp.
pub const WARP: u64 = 32;

/// A block of this many threads can be launched however many registers each takes.
pub const SAFE_BLOCK: u64 = 256;

/// With fewer threads than this, a multiprocessor has too few warps to hide the wait for memory.
pub const LEAST_THREADS_PER_MULTIPROCESSOR: u64 = 512;
