//! Finds a product of matrices: a loop of a flat kernel that only sums products, with one factor for each row of
//! instances and one for each column.
//!
//! An instance may have a rectangle of sums, and an iteration may add several terms to each, as a `vector.contract` does.

use indexmap::IndexSet;
use kopt_dialects::{Access, Axis, Builder, Factors, Function, Kind, Loop, Op, Predicate, Scalar, Space, Value, ops};

use crate::{
    analysis::{
        address::Addresses,
        products::{SumOfProducts, Term, uncast},
    },
    plan::{contraction::is_unwritten, guards::Guard, slice::Slice},
};

/// The most sums of an instance along one axis: the rows of one `mma`.
const MAX_COUNT: usize = 16;

/// The bytes of each factor's row that one stage of the pipeline holds.
pub(super) const DEPTH_BYTES: i64 = 64;

pub(super) struct Product<'a> {
    pub op: Op<'a>,
    pub counted: Loop<'a>,
    /// What each iteration adds to the index.
    pub step: i64,
    /// Computes the loop's bounds.
    pub bounds: Slice<'a>,
    /// Which instances run the loop. It is rectangular.
    pub guard: Guard<'a>,
    /// The format of the rows' factor, and then of the columns'.
    pub format: Factors,
    /// The factor that differs along x, and the one that differs along y.
    pub matrices: [Matrix<'a>; 2],
    /// The terms that an iteration adds to each sum.
    pub depth: i64,
    /// For each carried value, its column and row among the instance's sums.
    pub positions: Vec<[i64; 2]>,
    /// The type in which the loop sums.
    pub sum: Scalar,
    pub is_subtracted: bool,
}

/// The values that one factor takes.
pub(super) struct Matrix<'a> {
    pub axis: Axis,
    /// The rows or columns that one instance has.
    pub count: i64,
    pub source: Source<'a>,
    /// Computes the source's address or value.
    pub slice: Slice<'a>,
}

#[derive(Clone, Copy)]
pub(super) enum Source<'a> {
    /// Term `t` of the instance's row or column `r` is loaded from `address + offset + r * strides[0] + t * strides[1]`.
    Memory { address: Value<'a>, offset: i64, strides: [i64; 2], is_global: bool },
    /// An iteration has this one value, which is more than a load.
    Computed(Value<'a>),
}

/// The load that a value is some bytes of, and where those start.
fn loaded(value: Value<'_>) -> Option<(Access<'_>, i64)> {
    let op = uncast(value).def()?;
    let offset = match op.kind() {
        Kind::LowHalf => 0,
        Kind::HighHalf => 2,
        Kind::Extract => {
            ops::Extract(op).static_position().first().filter(|&&at| at >= 0)? * op.result().ty().bytes() as i64
        }
        _ => return Access::of(op).filter(|load| load.align >= value.ty().bytes()).map(|load| (load, 0)),
    };
    loaded(op.operand(0)).map(|(load, start)| (load, start + offset))
}

impl<'a> Product<'a> {
    pub fn find(function: Function<'a>, addresses: &Addresses<'a>) -> Option<Self> {
        let ops = function.0.walk();
        let is_flat = function.launch_ids().all(|id| matches!(id.kind(), Kind::GlobalId | Kind::GlobalSize));
        (is_flat && !ops.iter().any(|op| op.kind().sees_gangs())).then_some(())?;
        ops.iter().enumerate().find_map(|(position, &op)| Self::of(op, &ops[..position], addresses))
    }

    /// How many sums an instance has along x and along y.
    pub fn counts(&self) -> [u32; 2] {
        [0, 1].map(|axis| self.matrices[axis].count as u32)
    }

    /// Whether the loop runs at all, given its bounds.
    pub fn has_iterations(&self, builder: Builder<'a>, [lower, upper]: [Value<'a>; 2]) -> Value<'a> {
        builder.compare(if self.counted.unsigned { Predicate::Ult } else { Predicate::Slt }, lower, upper)
    }

    fn of(op: Op<'a>, earlier: &[Op<'a>], addresses: &Addresses<'a>) -> Option<Self> {
        let counted = Loop::of(op).filter(|it| it.index.scalar().bits() >= 32 && !it.carried.is_empty())?;
        let step = counted.step.signed_constant().filter(|&step| step > 0)?;
        let bounds = Slice::of(&[counted.lower, counted.upper], None)?;
        let only_reads =
            |op: Op<'a>| Access::of(op).map_or(op.is_effect_free(), |it| it.stored.is_none() && !it.volatile);
        let is_plain = counted.body.body().into_iter().all(|op| op.region_count() == 0 && only_reads(op));
        (is_plain && bounds.axes[..2] == [false; 2] && bounds.is_speculatable()).then_some(())?;
        let guard = Guard::of(op).filter(Guard::is_rectangular)?;

        let sums: Vec<_> =
            (0..counted.carried.len()).map(|at| SumOfProducts::carried_by(&counted, at)).collect::<Option<_>>()?;
        let axes = |value| Slice::of(&[value], Some(counted.index)).map(|slice| [slice.axes[0], slice.axes[1]]);
        let in_order = |term: &Term<'a>| match term.factors.map(axes) {
            [Some([false, true]), Some([true, false])] => Some(*term),
            [Some([true, false]), Some([false, true])] => Some(term.swapped()),
            _ => None,
        };
        let terms: Vec<Vec<_>> =
            sums.iter().map(|sum| sum.terms.iter().map(in_order).collect()).collect::<Option<_>>()?;
        let (format, depth, first) = (terms[0][0].format, terms[0].len(), &sums[0]);
        let is_like_first = |sum: &SumOfProducts<'a>| {
            (sum.terms.len(), sum.is_subtracted, sum.op.result().ty())
                == (depth, first.is_subtracted, first.op.result().ty())
        };
        let fits_stage = depth.is_power_of_two() && depth as u64 * format.element().bytes() <= DEPTH_BYTES as u64;
        let are_alike = terms.iter().flatten().all(|term| term.format == format) && sums.iter().all(is_like_first);
        (fits_stage && are_alike && sums.iter().all(|sum| sum.may_regroup)).then_some(())?;

        let matrix = |axis: Axis| {
            let lines: Vec<Vec<_>> =
                terms.iter().map(|sum| sum.iter().map(|term| term.factors[1 - axis as usize]).collect()).collect();
            let whole = Slice::of(&lines[0][..1], Some(counted.index))?;
            whole.loads().all(|load| is_unwritten(load, earlier, addresses)).then_some(())?;
            let is_stable =
                |&value: &Value<'a>| loaded(value).is_none_or(|(load, _)| is_unwritten(load, earlier, addresses));
            lines.iter().flatten().all(is_stable).then_some(())?;
            Matrix::of(axis, &lines, counted.index, addresses)
        };
        let ((columns, xs), (rows, ys)) = (matrix(Axis::X)?, matrix(Axis::Y)?);
        Some(Self {
            op,
            step,
            bounds,
            guard,
            format,
            matrices: [columns, rows],
            depth: depth as i64,
            positions: xs.into_iter().zip(ys).map(<[i64; 2]>::from).collect(),
            sum: first.op.result().scalar(),
            is_subtracted: first.is_subtracted,
            counted,
        })
    }
}

impl<'a> Matrix<'a> {
    /// The matrix whose lines are these, with the number of each. A line is one sum's factors in an iteration.
    fn of(
        axis: Axis,
        lines: &[Vec<Value<'a>>],
        index: Value<'a>,
        addresses: &Addresses<'a>,
    ) -> Option<(Self, Vec<i64>)> {
        let first = lines[0][0];
        let Some((load, _)) = loaded(first) else {
            lines.iter().all(|line| line[..] == [first]).then_some(())?;
            let matrix =
                Self { axis, count: 1, source: Source::Computed(first), slice: Slice::of(&[first], Some(index))? };
            return Some((matrix, vec![0; lines.len()]));
        };
        let base = addresses.of(load.address);
        let offset_of = |&value: &Value<'a>| {
            let (other, offset) = loaded(value)?;
            let address = Some(addresses.of(other.address)).filter(|address| address.family() == base.family())?;
            i32::try_from(address.offset.constant.wrapping_sub(base.offset.constant) as i64)
                .ok()
                .map(|it| i64::from(it) + offset)
        };
        let offsets: Vec<Vec<_>> =
            lines.iter().map(|line| line.iter().map(offset_of).collect()).collect::<Option<_>>()?;
        let mut starts: IndexSet<_> = offsets.iter().map(|line| line[0]).collect();
        starts.sort_unstable();
        let strides = [
            starts.get_index(1).map_or(0, |second| second - starts[0]),
            offsets[0].get(1).map_or(0, |second| second - offsets[0][0]),
        ];
        let numbers: Vec<_> =
            offsets.iter().filter_map(|line| starts.get_index_of(&line[0])).map(|at| at as i64).collect();
        let is_regular = |(line, number): (&Vec<i64>, &i64)| {
            (0..).zip(line).all(|(term, &offset)| offset == starts[0] + number * strides[0] + term * strides[1])
        };
        (starts.len().is_power_of_two() && starts.len() <= MAX_COUNT && offsets.iter().zip(&numbers).all(is_regular))
            .then_some(())?;
        let source = Source::Memory {
            address: load.address,
            offset: starts[0],
            strides,
            is_global: base.space == Space::Global,
        };
        Some((
            Self { axis, count: starts.len() as i64, source, slice: Slice::of(&[load.address], Some(index))? },
            numbers,
        ))
    }
}
