//! `spmd-merge-branches`: code hoisting and sinking. It takes out of a branch the accesses that both arms make, and
//! joins branches on one condition.
//!
//! Accesses merge within a block. So `if (c) out[i] = a; else out[i] = b;` must become one store before the stores of
//! neighbouring instances can be one.

use kopt_dialects::{Access, Block, Builder, Function, Kind, Op, PassContext, Result, Ty, Types, Value, Values};
use rustc_hash::FxHashMap;

use crate::analysis::operator::Operator;

pub(crate) fn run<'a>(function: Function<'a>, _: &PassContext<'a>) -> Result<()> {
    merge_branches(function);
    Ok(())
}

pub(crate) fn merge_branches(function: Function<'_>) {
    // Inner blocks first, so that a store leaves a chain of `else if`s one branch at a time.
    for block in function.blocks().into_iter().rev() {
        let mut previous = None;
        for mut op in block.ops() {
            if op.kind() == Kind::If {
                op = previous.and_then(|previous| join(previous, op)).unwrap_or(op);
                if let [yes, no] = op.blocks()[..] {
                    hoist(op, yes, no);
                    op = sink(op, yes, no);
                }
                previous = Some(op);
            }
        }
    }
}

#[derive(PartialEq, Eq, Hash)]
enum Work {
    Apply(Operator),
    Load(Ty, u64),
}

/// Hoists the integer arithmetic common to both arms, and the common loads that precede any side effect.
fn hoist<'a>(branch: Op<'a>, yes: Block<'a>, no: Block<'a>) {
    let movable = |arm: Block<'a>| {
        let mut is_early = true;
        let work = move |op: Op<'a>| {
            let load = Access::of(op).filter(|access| access.stored.is_none() && !access.volatile);
            is_early &= load.is_some() || op.region_count() == 0 && op.is_pure();
            let work = match load {
                Some(load) => is_early.then_some(Work::Load(load.ty, load.align)),
                None => Operator::of(op).filter(|operator| !operator.ty.is_float() && op.is_pure()).map(Work::Apply),
            };
            Some((op, work?))
        };
        arm.body().into_iter().filter_map(work)
    };
    let mut twins = FxHashMap::default();
    movable(yes).for_each(|(op, work)| _ = twins.entry((work, op.operands())).or_insert(op));
    // An operand that an operation of `no` shares with one of `yes` comes from outside, or has just been moved there.
    for (op, work) in movable(no) {
        if let Some(twin) = twins.remove(&(work, op.operands())) {
            twin.move_before(branch);
            op.replace_with(&twin.results());
        }
    }
}

/// Sinks the stores that end both arms. Returns the branch that takes this one's place.
fn sink<'a>(branch: Op<'a>, yes: Block<'a>, no: Block<'a>) -> Op<'a> {
    let last_stores = |arm: Block<'a>| {
        let effects = arm.body().into_iter().rev().filter(|op| op.region_count() > 0 || !op.is_pure());
        effects.map_while(|op| Access::of(op).filter(|access| access.stored.is_some() && !access.volatile))
    };
    let pairs = last_stores(yes).zip(last_stores(no)).take_while(|(a, b)| (a.address, a.ty) == (b.address, b.ty));
    let pairs: Vec<_> = pairs.map(<[_; 2]>::from).collect();
    if pairs.is_empty() {
        return branch;
    }
    for (side, end) in [yes, no].map(Block::terminator).into_iter().enumerate() {
        let passed: Values<'a> =
            end.operands().into_iter().chain(pairs.iter().map(|pair| pair[side].op.operand(1))).collect();
        end.set_operands(&passed);
    }
    let (builder, new) = (Builder::before(branch), rebuild(branch));
    let results = new.results();
    let (kept, chosen) = results.split_at(branch.results().len());
    for ([one, other], &value) in pairs.iter().zip(chosen).rev() {
        builder.at(one.op.location()).store(one.address, value, one.align.min(other.align), false);
        [one.op, other.op].into_iter().for_each(Op::erase);
    }
    branch.replace_with(kept);
    new
}

/// Fuses two branches on the same condition, if all that is between them is arithmetic that can be hoisted.
fn join<'a>(first: Op<'a>, second: Op<'a>) -> Option<Op<'a>> {
    // If the condition is poison, a branch on the frozen one may go either way.
    let condition = |op: Op<'a>| op.operand(0).def_of(Kind::Freeze).unwrap_or(op).operand(0);
    let (results, arms) = (first.results(), first.blocks());
    let between = std::iter::successors(first.next(), |op| op.next()).take_while(|&op| op != second);
    let can_move = |op: Op<'a>| {
        op.region_count() == 0 && op.is_pure() && op.operands().iter().all(|value| !results.contains(value))
    };
    if condition(first) != condition(second) || arms.len() != second.blocks().len() || !between.clone().all(can_move) {
        return None;
    }
    between.collect::<Vec<_>>().into_iter().for_each(|op| op.move_before(first));
    for (arm, later) in arms.into_iter().zip(second.blocks()) {
        let (end, passed) = (arm.terminator(), arm.terminator().operands());
        let own = |value: Value<'a>| if value.def() == Some(first) { passed[value.position()] } else { value };
        later
            .walk()
            .into_iter()
            .for_each(|op| op.set_operands(&op.operands().into_iter().map(own).collect::<Values<'a>>()));
        end.set_operands(&[&passed[..], &later.terminator().operands()].concat());
        later.body().into_iter().for_each(|op| op.move_before(end));
    }
    let new = rebuild(first);
    second.replace_with(&new.results()[results.len()..]);
    first.replace_with(&new.results()[..results.len()]);
    Some(new)
}

/// Moves the arms of `old`, which now yield more, to a new branch before it.
fn rebuild(old: Op<'_>) -> Op<'_> {
    let types: Types<'_> = old.body().terminator().operands().iter().map(|value| value.type_()).collect();
    let new = Builder::before(old).op(Kind::If, &old.operands()).result_types(&types).regions(2).build();
    new.take_regions(old);
    new
}
