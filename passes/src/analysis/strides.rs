//! Stride analysis: roughly how far each value moves from one thread to the next.
//!
//! In `a[2 * id + k]` with 4-byte elements the address has a stride of 8, so a warp touches 8 sectors. Strides only
//! feed estimates. So they ignore wrapping, may be fractions, and are those of a loop's first iteration.

use kopt_dialects::{
    Axis, Function, Kind, Loop, Op, Value, WARP_SIZE,
    target::{CACHE_LINE_BYTES, SECTOR_BYTES},
};

use super::{
    dataflow::{Dataflow, Solution},
    flow::EdgeKind,
};

/// The stride of a value that follows no pattern.
pub(crate) const SCATTERED: f64 = 1e6;

pub(crate) struct Strides<'a> {
    solution: Solution<'a, f64>,
    axis: Axis,
    /// If so, strides are measured from one block to the next.
    has_one_thread_blocks: bool,
}

impl<'a> Dataflow<'a> for Strides<'a> {
    type Fact = f64;

    fn solution(&mut self) -> &mut Solution<'a, f64> {
        &mut self.solution
    }

    fn join(one: f64, other: f64) -> f64 {
        if other.abs() > one.abs() { other } else { one }
    }

    fn top(_: Value<'a>) -> f64 {
        SCATTERED
    }

    fn transfer(&self, op: Op<'a>) -> Option<f64> {
        let moves = match op.kind() {
            Kind::ThreadId | Kind::GlobalId => true,
            Kind::LaneId => return Some((self.axis == Axis::X).into()),
            Kind::BlockId => self.has_one_thread_blocks,
            _ => return Some(self.after(op)),
        };
        Some((moves && op.keyword::<Axis>() == self.axis).into())
    }

    fn induction_variable(&self, counted: &Loop<'a>) -> f64 {
        self.of(counted.lower)
    }

    fn incoming(&self, source: Value<'a>, edge: EdgeKind) -> Option<f64> {
        (edge != EdgeKind::Back).then(|| self.of(source))
    }
}

impl<'a> Strides<'a> {
    /// The strides between consecutive threads along `axis`.
    pub fn new(function: Function<'a>, axis: Axis) -> Self {
        let has_one_thread_blocks = function.block_size() == Some([1; 3]);
        Self { solution: Solution::default(), axis, has_one_thread_blocks }.solve(function.body())
    }

    /// How many sectors a warp touches with one access at `address`, if it starts `shift` bytes past a sector's start.
    pub fn sectors(&self, address: Value<'a>, shift: u64) -> f64 {
        let stride = self.of(address);
        let spills = (1.0..SECTOR_BYTES as f64).contains(&stride) && (shift % SECTOR_BYTES) as f64 >= stride;
        self.pieces(address, SECTOR_BYTES) + f64::from(spills)
    }

    /// How many cache lines it touches.
    pub fn lines(&self, address: Value<'a>) -> f64 {
        self.pieces(address, CACHE_LINE_BYTES)
    }

    fn pieces(&self, address: Value<'a>, bytes: u64) -> f64 {
        let lanes = f64::from(WARP_SIZE);
        (self.of(address).abs() * lanes / bytes as f64).clamp(1.0, lanes)
    }

    pub fn of(&self, value: Value<'a>) -> f64 {
        self.solution.get(&value).copied().unwrap_or_default()
    }

    fn largest(&self, values: &[Value<'a>]) -> f64 {
        values.iter().map(|&value| self.of(value)).fold(0.0, Self::join)
    }

    fn after(&self, op: Op<'a>) -> f64 {
        use Kind::*;
        let operands = op.operands();
        if self.largest(&operands) == 0.0 {
            return 0.0;
        }
        let number = |index: usize| operands[index].signed_constant().map(|number| number as f64);
        let power = || operands[1].constant().map(|by| (1_u64 << by.min(63)) as f64);
        let stride = match op.kind() {
            AddI | PtrAdd => Some(self.of(operands[0]) + self.of(operands[1])),
            SubI => Some(self.of(operands[0]) - self.of(operands[1])),
            MulI => number(1).or(number(0)).map(|factor| factor * self.largest(&operands)),
            ShLI => power().map(|factor| factor * self.of(operands[0])),
            // As for `thread_id / 32`.
            ShRSI | ShRUI if power() >= Some(WARP_SIZE.into()) && self.of(operands[0]).abs() <= 8.0 => Some(0.0),
            ShRSI | ShRUI => power().map(|divisor| self.of(operands[0]) / divisor),
            // A quotient by a large or unknown size is nearly constant in a warp.
            DivSI | DivUI => Some(
                number(1)
                    .filter(|&divisor| divisor.abs() < WARP_SIZE.into())
                    .map_or(0.0, |divisor| self.of(operands[0]) / divisor.abs().max(1.0)),
            ),
            Select => Some(self.largest(&operands[1..])),
            RemSI | RemUI | AndI | OrI | XOrI | MinSI | MaxSI | MinUI | MaxUI => Some(self.largest(&operands)),
            ExtSI | ExtUI | TruncI | Cast | Assume | Freeze => Some(self.of(operands[0])),
            _ => None,
        };
        stride.unwrap_or(SCATTERED).clamp(-SCATTERED, SCATTERED)
    }
}
