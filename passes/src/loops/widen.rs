//! `spmd-widen-loops`: partial loop unrolling. It unrolls a loop that walks along an array, so that the accesses of its
//! iterations can merge.
//!
//! The new loop stays only if some of its accesses would merge, given aligned parameters; `spmd-version-alignment` then tests for those outside
//! the loop.

use kopt_dialects::{
    Access, Block, Builder, Function, Kind, Loop, Op, PassContext, Result, Space, names, ops, target::MAX_ACCESS_BYTES,
};

use super::groups::{Grouping, can_group};
use crate::analysis::{address::Addresses, wide};

const MAX_ITERATIONS: u64 = 8;

/// The most operations that a new loop may hold.
const MAX_OPS: usize = 1024;

/// A general entry has several copies of each loop, and LLVM and ptxas would unroll each some sixteen times. So they
/// are told not to, and a group with up to this many operations is doubled here instead.
const MAX_DOUBLED_OPS: usize = 64;

/// Marks a widened loop until alignment versioning has run. Its remainder loop comes next, and can replace it.
const GROUPS: &str = "kopt.groups";

/// What is known of the parameters' alignment.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Alignment {
    /// No more than they state.
    AsStated,
    /// A later pass can test it at run time.
    WillBeTested,
}

pub(crate) fn run<'a>(function: Function<'a>, cx: &PassContext<'a>) -> Result<()> {
    widen_loops(function, cx, if function.is_kernel() { Alignment::WillBeTested } else { Alignment::AsStated })
}

pub(crate) fn widen_loops<'a>(function: Function<'a>, cx: &PassContext<'a>, alignment: Alignment) -> Result<()> {
    let will_test = alignment == Alignment::WillBeTested;
    let loops: Vec<_> = function.0.walk().into_iter().filter(|&op| can_group(op)).collect();
    if loops.is_empty() {
        return Ok(());
    }
    let addresses = cx.analysis::<Addresses>(function);
    let groupings: Vec<_> =
        loops.into_iter().filter_map(|op| Grouping::for_merging(op, &addresses, alignment)).collect();
    let widened = groupings.iter().map(Grouping::build).collect::<Result<Vec<_>>>()?;
    if widened.is_empty() {
        return Ok(());
    }

    let parameters = function.body().arguments().into_iter().filter(|_| will_test);
    let aligned: Vec<_> = parameters.map(|parameter| (parameter, MAX_ACCESS_BYTES.ilog2())).collect();
    let addresses = Addresses::supposing(function, cx, &aligned);
    let pays = |(grouping, new): (&Grouping<'a>, &Op<'a>)| {
        wide::savings(new.body(), &addresses)
            > grouping.iterations as usize * wide::savings(grouping.op.body(), &addresses)
    };
    let verdicts: Vec<_> = groupings.iter().zip(&widened).map(pays).collect();
    for ((grouping, new), pays) in groupings.iter().zip(widened).zip(verdicts) {
        let builder = Builder::before(new);
        if will_test && !grouping.is_exact {
            new.set_attr(names::UNROLL, builder.number_attr(1));
            new.set_attr(GROUPS, builder.unit_attr());
        }
        if pays { grouping.finish(new) } else { new.erase() }
    }
    function.eliminate_dead_code();
    Ok(())
}

/// Undoes widening in `block`: each remainder loop runs all the iterations again.
pub(crate) fn ungroup(block: Block<'_>) {
    let loops: Vec<_> = block.walk().into_iter().filter(|op| op.kind() == Kind::For).collect();
    for pair in loops.windows(2) {
        let (groups, rest) = (pair[0], pair[1]);
        if groups.attr(GROUPS).is_some() && ops::For(rest).lower_bound() == ops::For(groups).upper_bound() {
            rest.set_operands(&[&[ops::For(groups).lower_bound()], &rest.operands()[1..]].concat());
            groups.replace_with(&ops::For(groups).init_args());
        }
    }
}

/// Removes the marks that [`ungroup`] relies on, since later passes may change the loops.
pub(crate) fn forget_groups(function: Function<'_>) {
    function.0.walk().into_iter().filter(|op| op.kind() == Kind::For).for_each(|op| op.remove_attr(GROUPS));
}

impl<'a> Grouping<'a> {
    fn for_merging(op: Op<'a>, addresses: &Addresses<'a>, alignment: Alignment) -> Option<Self> {
        let counted = Loop::of(op).filter(|counted| (32..=64).contains(&counted.index.scalar().bits()))?;
        let step = counted.step.constant().filter(|step| step.is_power_of_two() && *step < MAX_ACCESS_BYTES)?;
        let &[(index, 1)] = addresses.form(counted.index).terms else { return None };
        let stride = |access: Access<'a>| {
            let &(_, coefficient) = addresses.of(access.address).offset.terms.iter().find(|term| term.0 == index)?;
            Some(coefficient.wrapping_mul(step)).filter(|bytes| bytes.is_power_of_two() && *bytes < MAX_ACCESS_BYTES)
        };
        let accesses =
            counted.body.ops().into_iter().filter_map(Access::of).filter(|access| access.space() != Space::Private);
        let iterations = (MAX_ACCESS_BYTES / accesses.filter_map(stride).min()?).min(MAX_ITERATIONS);
        let zeros = addresses.ranges.of(counted.lower).zeros.min(addresses.ranges.of(counted.upper).zeros);
        let is_exact = zeros >= (iterations * step).ilog2();
        let size = iterations as usize * op.walk().len();
        let iterations = if alignment == Alignment::WillBeTested && !is_exact && size <= MAX_DOUBLED_OPS {
            2 * iterations
        } else {
            iterations
        };
        (size <= MAX_OPS).then_some(Self { op, step, iterations, is_exact })
    }
}
