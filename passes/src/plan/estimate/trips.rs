//! How often code runs, as a product of the kernel's parameters over sides of the launch.
//!
//! `for (c = threadIdx.x; c < cols; c += blockDim.x)` runs `cols / block.x` times. Only the leading term counts.

use kopt_dialects::{Axis, Block, Kind, Loop, Op, Predicate, Value, WARP_SIZE};

use crate::{
    analysis::conditions::Literal,
    cost,
    loops::{batch::LEFT_OVER, strided::Strided},
};

/// How far back a bound is followed.
const MAX_DEPTH: u32 = 12;

/// Stands for a size that is no product of parameters.
const USUAL_SIZE: f64 = 256.0;

/// A loop with a barrier or a shuffle and no counter is probably a reduction tree.
const TREE_LEVELS: f64 = 8.0;

/// In the sides of a launch, the block's follow the grid's.
const BLOCK: usize = 3;

#[derive(Clone, PartialEq)]
pub(super) struct Count {
    pub factor: f64,
    /// Positions of parameters, in order.
    pub parameters: Vec<usize>,
    /// The power of each side of the launch.
    powers: [i8; 6],
}

impl Count {
    pub fn number(factor: f64) -> Self {
        Self { factor, parameters: Vec::new(), powers: [0; 6] }
    }

    fn sides(sides: &[usize], power: i8) -> Self {
        Self { powers: std::array::from_fn(|side| if sides.contains(&side) { power } else { 0 }), ..Self::number(1.0) }
    }

    pub fn times(&self, other: &Self) -> Self {
        let mut parameters = [&self.parameters[..], &other.parameters].concat();
        parameters.sort_unstable();
        let powers = std::array::from_fn(|side| self.powers[side].saturating_add(other.powers[side]));
        Self { factor: self.factor * other.factor, parameters, powers }
    }

    /// The quotient, where a divisor that depends on parameters is taken to have the usual size.
    fn over(&self, other: &Self) -> Self {
        // A side of the launch makes up for a small factor, as in `gridDim.x * blockDim.x / 32`.
        let least = if other.powers == [0; 6] { 1.0 } else { 1.0 / USUAL_SIZE };
        let divisor = other.factor.max(least) * USUAL_SIZE.powi(other.parameters.len() as i32);
        self.times(&Self {
            factor: 1.0 / divisor,
            parameters: Vec::new(),
            powers: other.powers.map(i8::saturating_neg),
        })
    }

    /// The sides that divide it, and its factor with a usual size for each side that multiplies it.
    pub fn divisors(&self) -> (Vec<u8>, f64) {
        let sides = (0..).zip(self.powers).flat_map(|(side, power)| (power..0).map(move |_| side));
        let multipliers: i32 = self.powers.iter().map(|&power| i32::from(power.max(0))).sum();
        (sides.collect(), self.factor * USUAL_SIZE.powi(multipliers))
    }

    /// The iterations of a loop.
    pub fn of_loop(op: Op<'_>) -> Self {
        if let Some(trips) = op.number(LEFT_OVER) {
            return Self::number(trips as f64);
        }
        let Some(Loop { lower, upper, step, .. }) = Loop::of(op) else {
            return Self::of_while(op).unwrap_or_else(|| Self::number(cost::trip_count(op)));
        };
        if cost::is_remainder_loop(op) {
            return Self::number(1.0);
        }
        let beyond_lower = upper.def_of(Kind::AddI).filter(|sum| sum.operand(0) == lower).map(|sum| sum.operand(1));
        let length = match (lower.signed_constant(), upper.signed_constant()) {
            (Some(lower), Some(upper)) => Some(Self::number((upper as f64 - lower as f64).max(0.0))),
            _ => size(beyond_lower.unwrap_or(upper), MAX_DEPTH),
        };
        match (length, size(step, MAX_DEPTH)) {
            (Some(length), Some(step)) => length.over(&step),
            _ => Self::number(cost::trip_count(op)),
        }
    }

    fn of_while(op: Op<'_>) -> Option<Self> {
        if op.walk().iter().any(|inner| inner.kind().is_convergent()) && Strided::of(op).is_none() {
            return Some(Self::number(TREE_LEVELS));
        }
        let (batch, strided) = Strided::of_batches(op).or_else(|| Some((1, Strided::of(op)?)))?;
        if batch == 1 && strided.is_remainder() {
            return Some(Self::number(1.0));
        }
        Some(size(strided.bound, MAX_DEPTH)?.over(&size(strided.step, MAX_DEPTH)?.times(&Self::number(batch as f64))))
    }

    /// The share of warps that enter an arm of a branch.
    pub fn of_arm(branch: Op<'_>, arm: usize) -> Self {
        let is_narrow = |op: Op<'_>, holds| {
            op.kind() == Kind::If
                && Literal { condition: op.operand(0), holds }.conjuncts().into_iter().any(admits_one_warp)
        };
        let is_within = |inner: Op<'_>| {
            inner.parent().is_some_and(|op| is_narrow(op, inner.block() == op.blocks().first().copied()))
        };
        if is_narrow(branch, arm == 0) && !branch.ancestors().any(is_within) {
            Self { factor: WARP_SIZE.into(), ..Self::sides(&[BLOCK, BLOCK + 1, BLOCK + 2], -1) }
        } else {
            Self::number(1.0)
        }
    }
}

/// Whether a condition is like `threadIdx.x == 0` or `threadIdx.x < 32`.
fn admits_one_warp(literal: Literal<'_>) -> bool {
    use Predicate::*;
    let Some((Eq | Ult | Slt, mut left, right)) = literal.comparison() else { return false };
    while let Some(op) =
        left.def().filter(|op| matches!(op.kind(), Kind::ExtSI | Kind::ExtUI | Kind::TruncI | Kind::MulI))
    {
        left = op.operand(0);
    }
    left.def_of(Kind::ThreadId).is_some() && right.constant().is_some_and(|bound| bound <= WARP_SIZE.into())
}

/// Roughly how large an integer is.
fn size(value: Value<'_>, depth: u32) -> Option<Count> {
    use Kind::*;
    if let Some(number) = value.signed_constant() {
        return Some(Count::number((number as f64).abs()));
    }
    let depth = depth.checked_sub(1)?;
    let Some(op) = value.def() else {
        let owner = value.block().and_then(Block::parent)?;
        return match Loop::of(owner) {
            Some(counted) if counted.index == value => Some(size(counted.upper, depth)?.over(&Count::number(2.0))),
            _ => (owner.kind() == Func).then(|| Count { parameters: vec![value.position()], ..Count::number(1.0) }),
        };
    };
    let (operand, axis) = (|index| size(op.operand(index), depth), || op.keyword::<Axis>() as usize);
    let power = || Some(Count::number(f64::from(op.operand(1).constant()?.min(62) as u32).exp2()));
    match op.kind() {
        BlockDim => Some(Count::sides(&[BLOCK + axis()], 1)),
        GridDim => Some(Count::sides(&[axis()], 1)),
        GlobalSize => Some(Count::sides(&[axis(), BLOCK + axis()], 1)),
        AndI if op.operand(1).signed_constant().is_some_and(|mask| (0..1 << 16).contains(&mask)) => {
            Some(operand(1)?.over(&Count::number(2.0)))
        }
        ExtSI | ExtUI | TruncI | Freeze | Assume | SubI | AndI => operand(0),
        MulI => Some(operand(0)?.times(&operand(1)?)),
        ShLI => Some(operand(0)?.times(&power()?)),
        DivSI | DivUI => Some(operand(0)?.over(&operand(1)?)),
        ShRSI | ShRUI => Some(operand(0)?.over(&power()?)),
        MinSI | MinUI if op.operand(1).constant().is_some() => operand(1),
        AddI | MinSI | MinUI | MaxSI | MaxUI if op.operand(1).constant().is_some() => operand(0),
        AddI | MinSI | MinUI | MaxSI | MaxUI => {
            operand(0).filter(|it| !it.parameters.is_empty()).or_else(|| operand(1))
        }
        _ => None,
    }
}
