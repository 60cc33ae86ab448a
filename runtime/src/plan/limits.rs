//! The constants used in choosing an entry. The host code that kopt writes for MLIR uses the same.

/// A block of this many threads can be launched however many registers each takes.
pub const SAFE_BLOCK: u64 = 256;

/// An entry replaces the best so far only at this fraction of its time. A smaller gain is within the model's error.
pub const CLEAR_GAIN: f64 = 0.98;

/// The multiprocessors that the model spreads a launch over. With no device, each gets many copies of it.
pub fn multiprocessors(device: Option<u32>) -> f64 {
    device.map_or(1.0 / 4096.0, |count| count.max(1).into())
}
