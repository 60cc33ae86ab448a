//! Roughly how far each value moves from one thread to the next. It only feeds estimates, so it ignores wrapping.

use kopt_dialects::{Axis, Function, Kind, Loop, Op, Value};
use rustc_hash::FxHashMap;

use super::operator::is_id;

/// The stride of a value that follows no pattern.
pub(crate) const SCATTERED: f64 = 1e6;

const SECTOR_BYTES: f64 = 32.0;
const LINE_BYTES: f64 = 128.0;
const WARP: f64 = 32.0;

pub(crate) struct Strides<'a>(FxHashMap<Value<'a>, f64>);

impl<'a> Strides<'a> {
    /// For threads that follow each other along `axis`.
    pub fn new(function: Function<'a>, axis: Axis) -> Self {
        let (mut strides, has_one_thread) = (Self(FxHashMap::default()), function.block_size() == Some([1; 3]));
        for op in function.0.walk() {
            match (op.kind(), Loop::of(op)) {
                (_, Some(counted)) => {
                    strides.pass(&[counted.index], &[counted.lower]);
                    strides.pass(&counted.carried, &counted.initial);
                }
                (Kind::While, _) => strides.pass(&op.body().arguments(), &op.operands()),
                (Kind::Condition | Kind::Yield, _) => {
                    let (holder, passed) = (op.parent().expect("it ends a region"), op.operands());
                    match (op.kind(), holder.kind()) {
                        (Kind::Condition, _) => {
                            strides.pass(&holder.blocks()[1].arguments(), &passed[1..]);
                            strides.pass(&holder.results(), &passed[1..]);
                        }
                        (_, Kind::While) => {}
                        _ => strides.pass(&holder.results(), &passed),
                    }
                }
                (kind, _) if is_id(kind) && op.keyword::<Axis>() == axis => {
                    let moves =
                        matches!(kind, Kind::ThreadId | Kind::GlobalId) || kind == Kind::BlockId && has_one_thread;
                    strides.0.insert(op.result(), moves.into());
                }
                _ if op.region_count() == 0 => {
                    let stride = strides.after(op);
                    strides.0.extend(op.results().into_iter().map(|result| (result, stride)));
                }
                _ => {}
            }
        }
        strides
    }

    /// How many sectors a warp touches with one access at `address`, if it starts `shift` bytes past a sector's start.
    pub fn sectors(&self, address: Value<'a>, shift: u64) -> f64 {
        let stride = self.of(address);
        let spills = (1.0..SECTOR_BYTES).contains(&stride) && (shift % SECTOR_BYTES as u64) as f64 >= stride;
        self.pieces(address, SECTOR_BYTES) + f64::from(spills)
    }

    /// How many cache lines it touches.
    pub fn lines(&self, address: Value<'a>) -> f64 {
        self.pieces(address, LINE_BYTES)
    }

    fn pieces(&self, address: Value<'a>, bytes: f64) -> f64 {
        (self.of(address).abs() * WARP / bytes).clamp(1.0, WARP)
    }

    pub fn of(&self, value: Value<'a>) -> f64 {
        self.0.get(&value).copied().unwrap_or_default()
    }

    fn pass(&mut self, targets: &[Value<'a>], sources: &[Value<'a>]) {
        for (&target, &source) in targets.iter().zip(sources) {
            self.0.insert(target, self.largest(&[target, source]));
        }
    }

    fn largest(&self, values: &[Value<'a>]) -> f64 {
        values.iter().map(|&value| self.of(value)).fold(0.0, |a, b| if b.abs() > a.abs() { b } else { a })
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
            ShRSI | ShRUI => power().map(|divisor| self.of(operands[0]) / divisor),
            // The quotient by a size changes once a row.
            DivSI | DivUI => Some(
                number(1)
                    .filter(|&divisor| divisor.abs() < WARP)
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
