//! The lattice of range analysis and known bits, and its transfer function.
//!
//! A range describes a value wherever it is not poison. `thread_id * 4 + 8` is in 8..=4100, with two trailing zeros.

use kopt_dialects::{
    Flags, Kind, Predicate, Scalar, WARP_SIZE,
    target::{MAX_BLOCK, MAX_GRID},
};
use smallvec::SmallVec;

use super::fold::fold;
use super::operator::Operator;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Range {
    /// Bounds on the value as a signed number.
    pub min: i64,
    pub max: i64,
    /// How many of its low bits are zero.
    pub zeros: u32,
}

impl Range {
    pub fn unknown(ty: Scalar) -> Self {
        let unused = 64 - ty.bits().clamp(1, 64);
        Self { min: i64::MIN >> unused, max: i64::MAX >> unused, zeros: 0 }
    }

    pub fn exactly(ty: Scalar, bits: u64) -> Self {
        let number = ty.signed(bits);
        Self { min: number, max: number, zeros: number.trailing_zeros() }
    }

    pub fn constant(self) -> Option<i64> {
        (self.min == self.max).then_some(self.min)
    }

    pub fn with_zeros(self, zeros: u32) -> Self {
        Self { zeros: self.zeros.max(zeros), ..self }
    }

    /// The join: the smallest range that contains both.
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max), zeros: self.zeros.min(other.zeros) }
    }

    /// The meet. If that is empty the value is poison, so either range is valid.
    pub fn intersection(self, other: Self) -> Self {
        let both =
            Self { min: self.min.max(other.min), max: self.max.min(other.max), zeros: self.zeros.max(other.zeros) };
        if both.min <= both.max { both } else { self }
    }

    fn bounds(self) -> (i128, i128) {
        (self.min.into(), self.max.into())
    }

    fn unsigned_bounds(self, ty: Scalar) -> (i128, i128) {
        let modulus = 1 << ty.bits();
        match self.bounds() {
            (min, max) if min >= 0 => (min, max),
            (min, max) if max < 0 => (min + modulus, max + modulus),
            _ => (0, modulus - 1),
        }
    }

    /// The range of `operator`'s result. `block` is the kernel's declared block.
    pub fn after(operator: Operator, operands: &[(Scalar, Self)], block: Option<[i64; 3]>) -> Self {
        let unknown = Self::unknown(operator.ty);
        if operator.ty.is_float() {
            return unknown;
        }
        if let (Kind::Select, &[(_, condition), (_, yes), (_, no)]) = (operator.kind, operands) {
            return condition.constant().map_or(yes.union(no), |holds| if holds != 0 { yes } else { no });
        }
        let constant =
            |&(ty, range): &(Scalar, Self)| Some((ty, ty.truncate(range.constant().filter(|_| ty.is_int())? as u64)));
        let constants = operands.iter().map(constant).collect::<Option<SmallVec<[_; 3]>>>();
        if let Some(bits) =
            constants.filter(|all| !all.is_empty() && operator.ty.is_int()).and_then(|all| fold(operator, &all))
        {
            return Self::exactly(operator.ty, bits);
        }
        let (least, most) = unknown.bounds();
        let range = match exact_bounds(operator, operands, block) {
            Some((min, max)) if least <= min && max <= most => Some((min, max)),
            Some((min, max)) if operator.flags.contains(Flags::NSW) && min <= most && least <= max => {
                Some((min.max(least), max.min(most)))
            }
            _ => None,
        };
        let (min, max) = range.map_or((unknown.min, unknown.max), |(min, max)| (min as i64, max as i64));
        let zeros = if min == max { min.trailing_zeros() } else { trailing_zeros(operator, operands).min(64) };
        Self { min, max, zeros }
    }

    /// Whether the operands' ranges rule out signed overflow.
    pub fn never_overflows(operator: Operator, operands: &[(Scalar, Self)]) -> bool {
        let (least, most) = Self::unknown(operator.ty).bounds();
        exact_bounds(operator, operands, None).is_some_and(|(min, max)| least <= min && max <= most)
    }
}

/// Bounds on the result in infinite precision.
fn exact_bounds(operator: Operator, operands: &[(Scalar, Range)], block: Option<[i64; 3]>) -> Option<(i128, i128)> {
    use Kind::*;
    let Some(&(ty, x)) = operands.first() else { return id_bounds(operator, block) };
    if !ty.is_int() || !operator.ty.is_int() {
        return None;
    }
    let y = operands.get(1).map_or(x, |&(_, range)| range);
    let ((a, b), (c, d)) = (x.bounds(), y.bounds());
    let shift = y.constant().filter(|&by| (0..ty.bits().into()).contains(&by));
    let (unsigned_min, unsigned_max) = x.unsigned_bounds(ty);
    Some(match operator.kind {
        AddI => (a + c, b + d),
        SubI => (a - d, b - c),
        MulI => [a * d, b * c, b * d].into_iter().fold((a * c, a * c), |(min, max), end| (min.min(end), max.max(end))),
        ShLI => (a << shift?, b << shift?),
        ShRSI => (a >> shift?, b >> shift?),
        ShRUI => (unsigned_min >> shift?, unsigned_max >> shift?),
        DivSI if c > 0 => ((a / c).min(a / d), (b / c).max(b / d)),
        DivUI if c > 0 => (unsigned_min / d, unsigned_max / c),
        RemSI if c > 0 => (a.clamp(1 - d, 0), b.clamp(0, d - 1)),
        RemUI if c > 0 => (0, unsigned_max.min(d - 1)),
        AndI | MinUI if a >= 0 || c >= 0 => (0, unsigned_max.min(y.unsigned_bounds(ty).1)),
        OrI | XOrI if a >= 0 && c >= 0 => (0, (b.max(d) as u128 + 1).next_power_of_two() as i128 - 1),
        MinSI => (a.min(c), b.min(d)),
        MaxSI => (a.max(c), b.max(d)),
        CountOnes | CountLeadingZeros | CountTrailingZeros => (0, ty.bits().into()),
        ExtSI | TruncI => (a, b),
        ExtUI => (unsigned_min, unsigned_max),
        // As a signed `i1`, true is -1.
        CmpI => decide(operator.predicate(), ty, x, y).map(|holds| (-i128::from(holds), -i128::from(holds)))?,
        _ => return None,
    })
}

fn id_bounds(operator: Operator, block: Option<[i64; 3]>) -> Option<(i128, i128)> {
    let axis = usize::from(operator.detail);
    let (smallest, largest) = block.map_or((1, i64::from(MAX_BLOCK[axis])), |sides| (sides[axis], sides[axis]));
    let blocks = i64::from(MAX_GRID[axis]);
    let (min, max) = match operator.kind {
        Kind::LaneId => (0, i64::from(WARP_SIZE) - 1),
        Kind::ThreadId => (0, largest - 1),
        Kind::BlockDim => (smallest, largest),
        Kind::BlockId => (0, blocks - 1),
        Kind::GridDim => (1, blocks),
        Kind::GlobalId => (0, blocks * largest - 1),
        Kind::GlobalSize => (smallest, blocks * largest),
        _ => return None,
    };
    Some((min.into(), max.into()))
}

/// A comparison's outcome, if the ranges decide it.
fn decide(predicate: Predicate, ty: Scalar, x: Range, y: Range) -> Option<bool> {
    use Predicate::*;
    let bounds = |range: Range| if predicate.is_unsigned() { range.unsigned_bounds(ty) } else { range.bounds() };
    let ((a, b), (c, d)) = (bounds(x), bounds(y));
    match predicate {
        Eq if b < c || d < a => Some(false),
        Eq => (a == b && c == d).then_some(true),
        Slt | Ult if b < c => Some(true),
        Slt | Ult => (a >= d).then_some(false),
        Sgt | Ugt => decide(predicate.swapped(), ty, y, x),
        Ne | Sle | Ule | Sge | Uge => decide(predicate.negated(), ty, x, y).map(|holds| !holds),
    }
}

fn trailing_zeros(operator: Operator, operands: &[(Scalar, Range)]) -> u32 {
    use Kind::*;
    let Some(&(_, x)) = operands.first() else { return 0 };
    let y = operands.get(1).map_or(x, |&(_, range)| range);
    let shift = y.constant().and_then(|by| u32::try_from(by).ok()).map(|by| by.min(64));
    match operator.kind {
        AddI | SubI | OrI | XOrI | MinSI | MaxSI | MinUI | MaxUI | RemSI | RemUI | PtrAdd => x.zeros.min(y.zeros),
        MulI => x.zeros + y.zeros,
        AndI => x.zeros.max(y.zeros),
        ShLI => x.zeros + shift.unwrap_or(0),
        ShRSI | ShRUI => shift.map_or(0, |by| x.zeros.saturating_sub(by)),
        ExtSI | ExtUI | TruncI | PtrToInt | IntToPtr => x.zeros,
        // An address space's window in the generic space is taken to be aligned to only 1 KB.
        Cast => x.zeros.min(10),
        _ => 0,
    }
}
