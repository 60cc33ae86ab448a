//! `spmd-widen-loops`: unrolls a loop that walks along an array, so that the accesses of its rounds can merge.
//!
//! The new loop takes whole groups of rounds, and the old one takes the rest. The new loop stays only if some of its
//! accesses would merge, given aligned parameters; `spmd-version-alignment` then tests for those outside the loop.

use bumpalo::Bump;
use kopt_dialects::{
    Access, Block, Builder, Cloner, Flags, Function, Kind, Loop, Op, PassOptions, Result, Space, Translate, Types,
    Values, names,
};

use crate::{
    analysis::{
        address::{Addresses, with_addresses},
        known::{Globals, Known},
        wide,
    },
    plan::is_specialised,
    simplify::sweep,
};

const WIDEST_BYTES: u64 = 16;
const MOST_ROUNDS: u64 = 8;

/// The most operations that a new loop may hold.
const MOST_OPS: usize = 1024;

/// A general entry has several copies of each loop, and LLVM and ptxas would unroll each some sixteen times. So a
/// group with up to this many operations is doubled here, and they are told to leave it.
const MOST_DOUBLED_OPS: usize = 64;

/// On a loop of whole groups, until alignment is tested: the next loop could take its rounds too.
const GROUPS: &str = "kopt.groups";

pub(crate) fn run(module: Op<'_>, _: &PassOptions<'_>) -> Result<()> {
    let globals = Globals::of(module);
    let general = Function::all_spmd(module).into_iter().filter(|&function| !is_specialised(function));
    general.into_iter().try_for_each(|function| widen_loops(function, &globals, function.is_kernel()))
}

/// `will_test` says that a later pass can test the parameters' alignment.
pub(crate) fn widen_loops<'a>(function: Function<'a>, globals: &Globals<'a>, will_test: bool) -> Result<()> {
    // Lanes with different counts of rounds would no longer meet in the same round.
    let is_in_the_way = |op: &Op<'a>| matches!(op.kind(), Kind::For | Kind::While) || op.kind().is_convergent();
    let is_plain = |op: &Op<'a>| !op.walk().iter().any(is_in_the_way);
    let is_free = |op: &Op<'a>| op.kind() == Kind::For && op.attr(names::UNROLL).is_none();
    let loops: Vec<_> = function.0.walk().into_iter().filter(is_free).filter(is_plain).collect();
    if loops.is_empty() {
        return Ok(());
    }
    let groupings: Vec<_> = with_addresses(function, globals, |addresses| {
        loops.into_iter().filter_map(|op| Grouping::of(op, addresses, will_test)).collect()
    });
    let widened = groupings.iter().map(Grouping::build).collect::<Result<Vec<_>>>()?;
    if widened.is_empty() {
        return Ok(());
    }

    let parameters = function.body().arguments().into_iter().filter(|_| will_test);
    let aligned: Vec<_> = parameters.map(|parameter| (parameter, WIDEST_BYTES.ilog2())).collect();
    let (known, arena) = (Known::new(function, globals, &aligned), Bump::new());
    let addresses = Addresses::new(function, &known, &arena);
    let pays = |(grouping, new): (&Grouping<'a>, &Op<'a>)| {
        wide::savings(new.body(), &addresses) > grouping.rounds as usize * wide::savings(grouping.op.body(), &addresses)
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
                old.set_operands(&[&[new.operand(1), old.operand(1), old.operand(2)], &new.results()[..]].concat());
                old.set_attr(names::UNROLL, builder.number_attr(1));
            }
            false => new.erase(),
        }
    }
    sweep(function);
    Ok(())
}

/// Gives the rounds of each loop of groups in `block` back to the loop that takes the rest.
pub(crate) fn ungroup(block: Block<'_>) {
    let loops: Vec<_> = block.walk().into_iter().filter(|op| op.kind() == Kind::For).collect();
    for pair in loops.windows(2) {
        let (groups, rest) = (pair[0], pair[1]);
        if groups.attr(GROUPS).is_some() && rest.operand(0) == groups.operand(1) {
            rest.set_operands(&[&[groups.operand(0)], &rest.operands()[1..]].concat());
            groups.replace_with(&groups.operands()[3..]);
        }
    }
}

/// Removes the marks that [`ungroup`] goes by, since later passes may change the loops.
pub(crate) fn forget_groups(function: Function<'_>) {
    function.0.walk().into_iter().filter(|op| op.kind() == Kind::For).for_each(|op| op.remove_attr(GROUPS));
}

struct Grouping<'a> {
    op: Op<'a>,
    step: u64,
    rounds: u64,
    /// Whether the trip count is known to be a multiple of `rounds`.
    is_exact: bool,
}

impl<'a> Grouping<'a> {
    fn of(op: Op<'a>, addresses: &Addresses<'a, '_>, may_double: bool) -> Option<Self> {
        let counted = Loop::of(op).filter(|counted| (32..=64).contains(&counted.index.scalar().bits()))?;
        let step = counted.step.constant().filter(|step| step.is_power_of_two() && *step < WIDEST_BYTES)?;
        let &[(index, 1)] = addresses.form(counted.index).terms else { return None };
        let stride = |access: Access<'a>| {
            let &(_, coefficient) = addresses.of(access.address).offset.terms.iter().find(|term| term.0 == index)?;
            Some(coefficient.wrapping_mul(step)).filter(|bytes| bytes.is_power_of_two() && *bytes < WIDEST_BYTES)
        };
        let accesses =
            counted.body.ops().into_iter().filter_map(Access::of).filter(|access| access.space() != Space::Private);
        let rounds = (WIDEST_BYTES / accesses.filter_map(stride).min()?).min(MOST_ROUNDS);
        let zeros = addresses.known.of(counted.lower).zeros.min(addresses.known.of(counted.upper).zeros);
        let is_exact = zeros >= (rounds * step).ilog2();
        let size = rounds as usize * op.walk().len();
        let rounds = if may_double && !is_exact && size <= MOST_DOUBLED_OPS { 2 * rounds } else { rounds };
        (size <= MOST_OPS).then_some(Self { op, step, rounds, is_exact })
    }

    /// Puts the loop of whole groups before the old one, whose operands stay as they are.
    fn build(&self) -> Result<Op<'a>> {
        let (builder, old) = (Builder::before(self.op), Loop::of(self.op).expect("it is a for loop"));
        let span = (self.rounds * self.step) as i64;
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
        for round in 0..self.rounds {
            let later =
                || inside.flagged(Kind::AddI, &[first, inside.bits(first.ty(), round * self.step)], cannot_wrap);
            cloner.0.set(old.index, if round == 0 { first } else { later() });
            cloner.0.set_each(&old.carried, &carried);
            carried = cloner.inline(inside, old.body)?;
        }
        inside.op(Kind::Yield, &carried).build();
        Ok(new)
    }
}
