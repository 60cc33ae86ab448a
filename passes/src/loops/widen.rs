//! `spmd-widen-loops`: partial loop unrolling. It unrolls a loop that walks along an array, so that the accesses of its
//! iterations can merge.
//!
//! The new loop runs whole groups of iterations, and the old one becomes the remainder loop. The new loop stays only if
//! some of its accesses would merge, given aligned parameters; `spmd-version-alignment` then tests for those outside
//! the loop.

use kopt_dialects::{
    Access, Block, Builder, Cloner, Flags, Function, Kind, Loop, Op, PassContext, Result, Space, Translate, Types,
    Values, names, ops, target::MAX_ACCESS_BYTES,
};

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
    // With a convergent operation, lanes with different trip counts would no longer execute it together.
    let is_in_the_way = |op: &Op<'a>| matches!(op.kind(), Kind::For | Kind::While) || op.kind().is_convergent();
    let is_plain = |op: &Op<'a>| !op.walk().iter().any(is_in_the_way);
    let is_free = |op: &Op<'a>| op.kind() == Kind::For && op.attr(names::UNROLL).is_none();
    let loops: Vec<_> = function.0.walk().into_iter().filter(is_free).filter(is_plain).collect();
    if loops.is_empty() {
        return Ok(());
    }
    let addresses = cx.analysis::<Addresses>(function);
    let groupings: Vec<_> = loops.into_iter().filter_map(|op| Grouping::of(op, &addresses, alignment)).collect();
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
        let old = grouping.op;
        let builder = Builder::before(old);
        if will_test && !grouping.is_exact {
            new.set_attr(names::UNROLL, builder.number_attr(1));
            new.set_attr(GROUPS, builder.unit_attr());
        }
        match pays {
            true if grouping.is_exact => old.replace_with(&new.results()),
            true => {
                old.set_operands(
                    &[
                        &[ops::For(new).upper_bound(), ops::For(old).upper_bound(), ops::For(old).step()],
                        &new.results()[..],
                    ]
                    .concat(),
                );
                old.set_attr(names::UNROLL, builder.number_attr(1));
            }
            false => new.erase(),
        }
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

struct Grouping<'a> {
    op: Op<'a>,
    step: u64,
    iterations: u64,
    /// Whether the trip count is known to be a multiple of `iterations`.
    is_exact: bool,
}

impl<'a> Grouping<'a> {
    fn of(op: Op<'a>, addresses: &Addresses<'a>, alignment: Alignment) -> Option<Self> {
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

    /// Builds the widened loop before the old one, whose operands stay as they are.
    fn build(&self) -> Result<Op<'a>> {
        let (builder, old) = (Builder::before(self.op), Loop::of(self.op).expect("it is a for loop"));
        let span = (self.iterations * self.step) as i64;
        let upper = if self.is_exact {
            old.upper
        } else {
            let end = builder.apply(if old.unsigned { Kind::MaxUI } else { Kind::MaxSI }, &[old.upper, old.lower]);
            let whole = builder.with_constant(Kind::AndI, builder.apply(Kind::SubI, &[end, old.lower]), -span);
            builder.apply(Kind::AddI, &[old.lower, whole])
        };
        let bounds = [old.lower, upper, builder.int(upper.ty(), span)];
        let types: Types<'a> = old.initial.iter().map(|value| value.type_()).collect();
        let new = builder.op(Kind::For, &[&bounds[..], &old.initial].concat()).attrs(self.op.attrs());
        let new = new.result_types(&types).regions(1).build();

        let body = new.add_block(0);
        let first = body.add_argument(upper.type_(), builder.location());
        let mut carried: Values<'a> = types.iter().map(|&ty| body.add_argument(ty, builder.location())).collect();
        let (inside, mut cloner) = (builder.within(body), Cloner::default());
        let cannot_wrap = if old.unsigned { Flags::NUW } else { Flags::NSW };
        for iteration in 0..self.iterations {
            let later =
                || inside.flagged(Kind::AddI, &[first, inside.bits(first.ty(), iteration * self.step)], cannot_wrap);
            cloner.0.set(old.index, if iteration == 0 { first } else { later() });
            cloner.0.set_each(&old.carried, &carried);
            carried = cloner.inline(inside, old.body)?;
        }
        inside.op(Kind::Yield, &carried).build();
        Ok(new)
    }
}
