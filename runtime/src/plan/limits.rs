//! The constants used in choosing an entry. The host code that kopt writes for MLIR uses the same.

/// A block of this many threads can be launched however many registers each takes.
pub const SAFE_BLOCK: u64 = 256;

/// With fewer threads than this, a multiprocessor has too few warps to hide memory latency.
pub const MIN_THREADS_PER_MULTIPROCESSOR: u64 = 512;
