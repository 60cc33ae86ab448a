//! The bits of a NaN result.
//!
//! The hardware's `f64` unit passes a NaN's sign and payload on. Its other units have one NaN for each format, which
//! `Format::narrow` gives. The host's own NaNs differ between machines, so they never reach a register.

use super::float::Format;

/// What `f64` arithmetic makes from operands that are numbers, as in ∞ − ∞.
const INVALID: u64 = 0xfff8 << 48;
const QUIET: u64 = 1 << 51;

/// The result of `f64` arithmetic. If it is a NaN, that is the first NaN among the operands, quieted.
#[inline(always)]
pub fn propagate<const N: usize>(result: u64, operands: [u64; N]) -> u64 {
    let is_nan = |bits| f64::from_bits(bits).is_nan();
    let nan = operands.into_iter().rev().fold(INVALID, |later, bits| if is_nan(bits) { bits | QUIET } else { later });
    if is_nan(result) { nan } else { result }
}

/// Converts a NaN to or from `f64`. It keeps its sign and the top of its payload, and is quieted.
pub fn convert(bits: u64, from: Format, to: Format) -> u64 {
    let payload = bits << (64 - from.fraction) | 1 << 63;
    let sign = if bits & from.sign() == 0 { 0 } else { to.sign() };
    sign | to.infinity() | payload >> (64 - to.fraction)
}
